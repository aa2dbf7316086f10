package pipeline

import (
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// Each loader is a process, and a pipeline may name hundreds of Claude plugins.
const maxLoadersAtOnce = 16

// reply is what a source's loader returned.
type reply struct {
	sdk.LoadResult
	source  config.Source
	history history
	// offered are the pins that the loader was to be given.
	offered map[string]string
	// configInvalid says that the source block is wrong.
	configInvalid bool
}

// askSources is the load stage. It asks the sources side by side, and returns their replies in file order.
func (p *project) askSources(ctx context.Context, histories []history) []reply {
	replies := make([]reply, len(p.config.Sources))
	var group errgroup.Group
	group.SetLimit(maxLoadersAtOnce)
	for i, source := range p.config.Sources {
		group.Go(func() error {
			replies[i] = p.ask(ctx, source, histories[i])
			return nil
		})
	}
	_ = group.Wait() // a failure is a diagnostic in its reply
	return replies
}

func (p *project) ask(ctx context.Context, source config.Source, past history) reply {
	answer := reply{source: source, history: past, offered: past.locked.Pins}
	loader := p.start(ctx, sdk.KindLoader, source.Block)
	if loader.plugin == nil {
		answer.Diagnostics = loader.diagnostics
		answer.configInvalid = loader.configInvalid
		return answer
	}
	defer loader.plugin.Close()
	request := sdk.LoadRequest{
		Settings: loader.settings, Offline: p.options.Offline, CacheDir: filepath.Join(p.options.Dirs.Cache, filepath.Base(source.Type)),
	}
	answer.offered = past.pins(loader.plugin.Builtin)
	if p.options.Unpin == nil || !p.options.Unpin(source) {
		request.Pins = answer.offered
	}
	result, err := loader.plugin.Load(ctx, request)
	if err != nil {
		result.Diagnostics = append(result.Diagnostics, sdk.Failure(err))
	}
	if len(result.Servers) > syntax.MaxServers {
		result.Diagnostics = append(result.Diagnostics, sdk.Failure(fmt.Errorf("the source has more than the limit of %d servers", syntax.MaxServers)))
	}
	answer.LoadResult = result
	return answer
}
