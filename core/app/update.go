package app

import (
	"context"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// Updated lists the pins that moved, and the servers that changed with them.
type Updated struct {
	Envelope
	DryRun  bool           `json:"dry_run,omitempty"`
	Pins    []install.Move `json:"pins"`
	Servers []ServerChange `json:"servers"`
	// Includes holds what changed in their profiles, targets and bridge blocks.
	Includes []IncludeChange `json:"includes,omitempty"`
}

// IncludeChange lists the settings that an include's new commit changes.
type IncludeChange struct {
	Name   string        `json:"name"`
	Fields []FieldChange `json:"fields"`
}

// ServerChange has no Before for a server that is new, and no After for one that is gone.
type ServerChange struct {
	Name   string        `json:"name"`
	Before *ServerView   `json:"before,omitempty"`
	After  *ServerView   `json:"after,omitempty"`
	Fields []FieldChange `json:"fields"`
}

// FieldChange has no From for a field that is new, and no To for one that is gone. Secrets are masked.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// Update moves pinned versions and commits to the latest: all, or those of the named include, source or server.
func Update(ctx context.Context, env Env, path string, options install.UpdateOptions) (Updated, error) {
	if env.Offline {
		return Updated{}, sdk.Diagnostic{Summary: "nothing can be updated while mcpipe is offline", Remedy: "Leave out --offline."}
	}
	saved, err := install.Update(ctx, env.Pipeline(path), options)
	if err != nil {
		return Updated{}, err
	}
	updated := Updated{Envelope: NewEnvelope(saved.Diagnostics), DryRun: options.DryRun, Pins: append([]install.Move{}, saved.Moves...), Servers: []ServerChange{}}
	if len(saved.Moves) > 0 {
		updated.Servers = serverChanges(saved)
		updated.Includes = includeChanges(saved.Includes)
	}
	return updated, nil
}

func includeChanges(moved []install.MovedInclude) (changes []IncludeChange) {
	for _, include := range moved {
		old := include.Before.Settings
		now := include.After.Settings
		change := IncludeChange{Name: include.Name}
		names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if old[name] != now[name] {
				change.Fields = append(change.Fields, FieldChange{Field: name, From: old[name], To: now[name]})
			}
		}
		if len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

func serverChanges(saved *install.Updated) []ServerChange {
	before, after := serversToCompare(saved.Before), serversToCompare(saved.After)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(saved.Lines)))
	changes := []ServerChange{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		old, now := before[name], after[name]
		change := ServerChange{Name: name, Before: changedView(saved.Before, old), After: changedView(saved.After, now)}
		line, hadLine := saved.Lines[name]
		switch {
		case now == nil && old != nil && saved.After.SourceFailed(old.Source):
			continue // it only seems to be gone
		case old == nil && hadLine && (saved.Before == nil || len(saved.Before.FailedIncludes()) > 0):
			// The old commit is out of reach, and the lock file's line is all that is left of it.
			if now == nil {
				change.Fields = []FieldChange{{Field: "definition", From: line}}
			} else if now.Line() != line {
				change.Fields = []FieldChange{{Field: "definition", From: line, To: now.Line()}}
			}
		case old == nil && now != nil && unmovedAndUnknown(saved, now.Source):
			continue // it only seems to be new
		default:
			change.Fields = fieldChanges(old, now)
		}
		if len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

// unmovedAndUnknown reports whether a source kept its pins, and did not load before the update, as it was not in the cache.
func unmovedAndUnknown(saved *install.Updated, source string) bool {
	return saved.Before != nil && len(saved.Before.FailedIncludes()) == 0 && saved.Before.SourceFailed(source) && !slices.Contains(saved.Sources, source)
}

// serversToCompare returns the team's servers, so that no personal override hides a change, and this person's own.
func serversToCompare(loaded *pipeline.Loaded) map[string]*merge.Server {
	servers := map[string]*merge.Server{}
	if loaded == nil {
		return servers
	}
	for _, server := range slices.Concat(loaded.Servers, loaded.TeamServers()) {
		servers[server.Name] = &server
	}
	return servers
}

func changedView(loaded *pipeline.Loaded, server *merge.Server) *ServerView {
	if server == nil {
		return nil
	}
	view := maskedView(loaded, *server)
	view.Source = SourceView{Name: view.Source.Name, Layer: view.Source.Layer} // its file in the cache moves with every pin
	return &view
}

// fieldChanges compares real values and shows masked ones, so that a changed secret shows as a change.
func fieldChanges(before, after *merge.Server) (changes []FieldChange) {
	var names []string
	texts := func(server *merge.Server) (plain, masked map[string]string) {
		plain, masked = map[string]string{}, map[string]string{}
		if server == nil {
			return plain, masked
		}
		for _, field := range server.Fields() {
			plain[field.Name] = field.Text
			if !slices.Contains(names, field.Name) {
				names = append(names, field.Name)
			}
		}
		for _, field := range server.MaskedFields() {
			masked[field.Name] = field.Text
		}
		return plain, masked
	}
	now, nowMasked := texts(after)
	old, oldMasked := texts(before)
	for _, name := range names {
		if old[name] != now[name] {
			changes = append(changes, FieldChange{Field: name, From: oldMasked[name], To: nowMasked[name]})
		}
	}
	return changes
}
