package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file finds misspelled names and keys, which could otherwise cost a server its entries and their approvals.

// emptiedFileError is for a file that gave servers last time, and now only a warning, as after a typo in its top key.
func emptiedFileError(reply reply, path string) sdk.Diagnostics {
	aboutTheFile := func(d sdk.Diagnostic) bool {
		return d.Severity == sdk.Warning && d.File == path && d.Line == 0 && d.Server == ""
	}
	if len(reply.Servers) > 0 || !slices.ContainsFunc(reply.Diagnostics, aboutTheFile) {
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Error, File: path, Summary: fmt.Sprintf("this file has no server any more, and gave source %q its servers last time", reply.source.Name()),
		Remedy: "Correct it. If those servers should go, remove the source block or leave an empty file.",
	}}
}

// misdirected names the team's enabled servers that name a target which the pipeline does not have.
func (l *Loaded) misdirected() []string {
	var names []string
	for _, server := range l.TeamServers() {
		if !server.Disabled && l.namesUnknownTarget(server) {
			names = append(names, server.Name)
		}
	}
	return names
}

func (l *Loaded) namesUnknownTarget(server merge.Server) bool {
	return !targetsAreIncluded(server) && slices.ContainsFunc(server.Targets, func(name string) bool {
		return !slices.ContainsFunc(l.Config.Targets, func(target config.Target) bool { return target.Is(name) && !target.Layer.Personal })
	})
}

// targetsAreIncluded reports whether an included file set a server's targets.
// That file serves many projects, and may name the targets of any of them.
func targetsAreIncluded(server merge.Server) bool {
	return server.Layer.Include != "" && !slices.ContainsFunc(server.Overrides, func(override config.Override) bool {
		return override.Sets("targets") && !strings.Contains(override.Layer, "include:")
	})
}

// checkNames reports the built-ins, targets and target types that a server names and that do not exist.
func (p *project) checkNames(servers []merge.Server) sdk.Diagnostics {
	var diagnostics sdk.Diagnostics
	for _, server := range servers {
		report := func(severity sdk.Severity, summary, remedy string) {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: severity, Summary: summary, Remedy: remedy, File: server.Origin.File, Line: server.Origin.Line, Server: server.Name,
			})
		}
		if server.Builtin != "" && !slices.Contains(p.options.Builtins.Names(), server.Builtin) {
			report(sdk.Error, fmt.Sprintf("there is no built-in server %q", server.Builtin), suggest.Remedy(server.Builtin, p.options.Builtins.Names()))
		}
		for _, name := range server.Targets {
			if _, err := findTargets(p.config, name); err != nil && !targetsAreIncluded(server) {
				report(sdk.Warning, fmt.Sprintf("server %q names the target %q, which the pipeline does not have", server.Name, name), sdk.Failure(err).Remedy)
			}
		}
		if !config.IsOwn(server.Source) && len(server.Overrides) == 0 {
			continue // its extra fields come from a loader, so the user cannot have misspelled them
		}
		for _, name := range slices.Sorted(maps.Keys(server.Extra)) {
			if types := p.targetTypes(); !slices.Contains(types, name) {
				report(sdk.Warning, fmt.Sprintf("server %q has extra fields for %q, which is no type of target", server.Name, name), suggest.Remedy(name, types))
			}
		}
	}
	return diagnostics
}

// targetTypes lists the built-in types of target and those that the pipeline uses.
func (p *project) targetTypes() []string {
	var types []string
	for _, target := range p.config.Targets {
		types = append(types, target.Type)
	}
	for _, plugin := range p.options.Plugins {
		if _, emits := plugin.(sdk.Emitter); emits {
			types = append(types, plugin.Describe().Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(types)))
}
