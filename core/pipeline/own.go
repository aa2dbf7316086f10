package pipeline

import (
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// ownServers returns the servers that a layer itself defines: its builtins block's, then its server blocks.
func (p *project) ownServers(layer *config.Pipeline) ([]merge.Server, sdk.Diagnostics) {
	var servers []merge.Server
	builtins, diagnostics := p.enabledBuiltins(layer)
	for _, block := range slices.Concat(builtins, layer.Servers) {
		normal, warnings, err := normalize.Server(block.Server)
		if err != nil {
			diagnostics = append(diagnostics, sdk.Failure(err))
			continue
		}
		lifecycle, ignored := block.EffectiveLifecycle()
		diagnostics = append(append(diagnostics, warnings...), ignored...)
		servers = append(servers, merge.Server{
			Server: normal, Lifecycle: lifecycle, Targets: block.Targets, Source: layer.Layer.Qualify(config.OwnSource),
		})
	}
	return servers, diagnostics
}

// enabledBuiltins returns a server for each built-in that the builtins block turns on.
func (p *project) enabledBuiltins(layer *config.Pipeline) (servers []config.Server, diagnostics sdk.Diagnostics) {
	block := layer.Builtins
	if block == nil {
		return nil, nil
	}
	for _, name := range slices.Concat(block.Enabled, block.Disabled) {
		if !slices.Contains(p.options.Builtins.Names(), name) {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Error, File: layer.Path, Line: block.Line,
				Summary: fmt.Sprintf("there is no built-in server %q", name), Remedy: suggest.Remedy(name, p.options.Builtins.Names()),
			})
		}
	}
	if diagnostics.HasErrors() {
		return nil, diagnostics // the misspelled name may be one to keep off
	}
	for _, server := range p.options.Builtins.All() {
		name := server.Name()
		enabled := slices.Contains(block.Enabled, name) || len(block.Enabled) == 0 && !builtin.NeedsOptions(server)
		hasBlock := slices.ContainsFunc(layer.Servers, func(s config.Server) bool { return s.Name == name })
		if enabled && !hasBlock && !slices.Contains(block.Disabled, name) {
			origin := sdk.Origin{File: layer.Path, Line: block.Line}
			servers = append(servers, config.Server{Server: sdk.Server{Name: name, Builtin: name, Origin: origin}})
		}
	}
	return servers, diagnostics
}
