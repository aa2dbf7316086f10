// Package claudesdk writes servers and tool options for the Claude Agent SDK, as a
// TypeScript module or as JSON. It is not part of the Go API that mcpipe offers.
package claudesdk

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
)

const (
	targetName  = "claude-sdk"
	defaultPath = "mcp-servers.ts"
)

// Emitter is the target "claude-sdk".
type Emitter struct{}

// Describe implements [sdk.Plugin].
func (Emitter) Describe() sdk.Description {
	return sdk.Description{
		Name:      targetName,
		Summary:   "The Claude Agent SDK: a TypeScript module, or JSON when the path ends in .json",
		Timeouts:  &sdk.Timeouts{Supported: true, Min: time.Second},
		Cacheable: true,
		Options: []sdk.Option{
			{Name: "reserved", Type: sdk.OptionList, Description: "Server names to keep free for the program's own servers"},
		},
	}
}

// Emit implements [sdk.Emitter].
func (Emitter) Emit(_ context.Context, request sdk.EmitRequest) (sdk.EmitResult, error) {
	var options struct{ Reserved []string }
	if err := request.DecodeOptions(&options); err != nil {
		return sdk.EmitResult{}, err
	}
	path := cmp.Or(request.Path, filepath.Join(request.ProjectRoot, defaultPath))
	var syntax syntax
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".mts":
		syntax = &module{path: path, projectRoot: request.ProjectRoot}
	case ".json":
		syntax = jsonFile{}
	default:
		return sdk.EmitResult{}, sdk.Diagnostic{
			Summary: fmt.Sprintf("%s cannot tell the format of %s", targetName, filepath.Base(path)),
			Remedy:  "Give a path that ends in .ts, .mts or .json.",
		}
	}

	var result sdk.EmitResult
	servers := slices.DeleteFunc(slices.Clone(request.Servers), func(s sdk.Server) bool { return s.Disabled })
	keys, renamings := assignKeys(servers, options.Reserved)
	result.Diagnostics = renamings
	var entries []entry
	for _, server := range servers {
		found := &findings{server: server.Name}
		server = dropUnsupported(server, found)
		writable := checkServer(server, found)
		syntax.check(server, found)
		result.Gaps = append(result.Gaps, found.gaps...)
		result.Caveats = append(result.Caveats, found.caveats...)
		if !writable {
			continue
		}
		config, err := configOf(server)
		if err != nil {
			return sdk.EmitResult{}, err
		}
		entries = append(entries, entry{key: keys[server.Name], server: server, config: config})
	}
	content, err := syntax.write(entries)
	result.Files = []sdk.GeneratedFile{{Path: path, Content: content}}
	return result, err
}

// syntax is one of the two kinds of file.
type syntax interface {
	// check reports the gaps that only this kind of file has.
	check(server sdk.Server, found *findings)
	write(entries []entry) ([]byte, error)
}

// entry is one member of mcpServers.
type entry struct {
	key    string
	server sdk.Server
	config object
}
