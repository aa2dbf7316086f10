package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"sync"

	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// trials maps all that goes into a start to its [probe.Result]. Most clients start a server alike, so it is started once for them.
type trials struct {
	results sync.Map
	// repeated holds the keys of the starts that had their second chance.
	repeated sync.Map
}

// try starts a server with these variables in this folder. With nil and "" it starts it as `mcpipe probe` does.
func (d *Doctor) try(ctx context.Context, s *server, environment *resolve.Environment, folder string) probe.Result {
	key := d.trialKey(s, environment, folder)
	if known, found := d.trials.results.Load(key); found {
		return known.(probe.Result)
	}
	definition := s.Server
	definition.Lazy = false // or its listings would be remembered
	if folder != "" && folder != d.Planned.Config.Root {
		definition.Cwd = sdk.Text(folder)
	}
	options := d.Probe
	options.Environment = unlessOurs(environment)
	results, _ := d.Env.Probe(ctx, d.Planned.Loaded, []merge.Server{definition}, options) // the error is that of ctx
	d.trials.results.Store(key, results[0])
	return results[0]
}

// tryAgain is try, but forgets the first result of such a start.
func (d *Doctor) tryAgain(ctx context.Context, s *server, environment *resolve.Environment, folder string) probe.Result {
	key := d.trialKey(s, environment, folder)
	if _, repeated := d.trials.repeated.LoadOrStore(key, true); !repeated {
		d.trials.results.Delete(key)
	}
	return d.try(ctx, s, environment, folder)
}

func (d *Doctor) trialKey(s *server, environment *resolve.Environment, folder string) string {
	return fmt.Sprintf("%q %q %q %q", s.Name, s.part.Profile, cmp.Or(folder, d.Planned.Config.Root), unlessOurs(environment))
}

// unlessOurs returns nil for an environment that is this process's own.
func unlessOurs(environment *resolve.Environment) *resolve.Environment {
	own := resolve.ParseVariables(os.Environ())
	if environment != nil && maps.Equal(environment.Inherited, own) && maps.Equal(environment.Referable, own) {
		return nil
	}
	return environment
}
