package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// Server returns the merged server of that name. For a refused one, the error is the cause.
func (l *Loaded) Server(name string) (merge.Server, error) {
	if refusal, refused := l.refused[name]; refused {
		return merge.Server{}, refusal.Cause
	}
	if server, found := l.find(name); found {
		return server, nil
	}
	names := make([]string, len(l.Servers))
	for i, server := range l.Servers {
		names[i] = server.Name
	}
	return merge.Server{}, sdk.Diagnostic{Severity: sdk.Error, Summary: fmt.Sprintf("the pipeline has no server %q", name), Remedy: suggest.Remedy(name, names)}
}

// Definition is [Loaded.Server] for an edit, which may mend a server that a policy refuses. Never start what it returns.
func (l *Loaded) Definition(name string) (merge.Server, error) {
	if forbidden := l.refused[name].Forbidden; forbidden != nil {
		return *forbidden, nil
	}
	return l.Server(name)
}

// TeamDefinition is [Loaded.Definition] without the personal layer and the profile.
func (l *Loaded) TeamDefinition(name string) (server merge.Server, known bool) {
	if forbidden := l.views[view{}].refused[name].Forbidden; forbidden != nil {
		return *forbidden, true
	}
	return findServer(l.TeamServers(), name)
}

func (l *Loaded) find(name string) (merge.Server, bool) { return findServer(l.Servers, name) }

func findServer(sorted []merge.Server, name string) (merge.Server, bool) {
	at, found := slices.BinarySearchFunc(sorted, name, func(s merge.Server, name string) int { return strings.Compare(s.Name, name) })
	if !found {
		return merge.Server{}, false
	}
	return sorted[at], true
}

// findTargets returns the targets of that type or label, the one whose ID it is first.
func findTargets(parsed *config.Pipeline, name string) ([]config.Target, error) {
	targets := slices.DeleteFunc(slices.Clone(parsed.Targets), func(t config.Target) bool { return !t.Is(name) })
	if len(targets) == 0 {
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, Summary: fmt.Sprintf("the pipeline has no target %q", name), Remedy: suggest.Remedy(name, targetIDs(parsed.Targets)),
		}
	}
	if at := slices.Index(targetIDs(targets), name); at >= 0 {
		targets[0], targets[at] = targets[at], targets[0]
	}
	return targets, nil
}

func targetIDs(targets []config.Target) []string {
	ids := make([]string, len(targets))
	for i, target := range targets {
		ids[i] = target.ID
	}
	return ids
}
