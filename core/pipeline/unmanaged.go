package pipeline

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Unmanaged holds the entries of a target's file that are neither mcpipe's nor a source's: people added them by hand.
type Unmanaged struct {
	Target  *emit.Target
	Servers []sdk.Server
	// OfSources holds the entries that a source reads there. The client runs them whatever the pipeline makes of them.
	OfSources []sdk.Server
	// Skipped holds the name and the place of each entry that the loader could make no server of, or is not sure of.
	Skipped []sdk.Server
	// Diagnostics are about the whole file, our entries included.
	Diagnostics sdk.Diagnostics
	// Unread says why no loader could be started, if none could.
	Unread error
}

// Unmanaged reads each target's file with the loader of the same name, if there is one. Of targets that share a file, the first counts.
func (r *Result) Unmanaged(ctx context.Context, env Env) []Unmanaged {
	var all []Unmanaged
	var files []string
	for i, target := range r.Targets {
		carriesChoices := i > 0 && r.Targets[i-1].ID == target.ID // it follows the target whose block it shares
		if carriesChoices || target.Failed() || len(target.Documents) == 0 || holdsOnlyLists(target) {
			continue
		}
		path := target.Documents[0].Path
		file := safefile.Real(path) + "\x00" + target.Settings.Scope // one file may hold several scopes
		if _, err := depend.Stat(path); err == nil && !slices.Contains(files, file) {
			files = append(files, file)
			all = append(all, Unmanaged{Target: target})
		}
	}
	host := newCachingHost(env, r.Config, r.owned)
	var reading sync.WaitGroup
	for i := range all {
		reading.Go(func() {
			target := all[i].Target
			loader, err := host.Start(ctx, sdk.KindLoader, target.Type)
			if err != nil {
				all[i].Unread = err // many emitters have no loader
				return
			}
			defer loader.Close()
			// An entry that the pipeline does not take is not ours to copy.
			loader.MayCache = r.knownEntries(target.Documents[0].Path)
			request := sdk.LoadRequest{Settings: target.Settings, Offline: true, CacheDir: filepath.Join(env.Dirs.Cache, filepath.Base(target.Type))}
			request.Options = nil // they are the emitter's
			if target.IsManaged() {
				request.Scope = "" // no loader has that scope, and its path is a folder
				request.Path = target.Documents[0].Path
			}
			loaded, err := loader.Load(ctx, request)
			if err != nil {
				loaded.Diagnostics = append(loaded.Diagnostics, sdk.Failure(err))
			}
			all[i].Servers, all[i].OfSources = r.notOurs(target.Documents[0].Path, loaded.Servers)
			handAdded, ofSources := r.notOurs(target.Documents[0].Path, skippedEntries(loaded))
			all[i].Skipped = slices.Concat(handAdded, ofSources)
			all[i].Diagnostics = loaded.Diagnostics
		})
	}
	reading.Wait()
	return all
}

// holdsOnlyLists reports whether a target is in managed scope, and has no file of servers. That file would come first.
func holdsOnlyLists(target *emit.Target) bool {
	return target.IsManaged() && slices.ContainsFunc(target.Documents[0].Entries, func(entry sdk.Entry) bool { return entry.Auxiliary })
}

// skippedEntries goes by the warnings about servers that are ambiguous, or not in the result.
func skippedEntries(loaded sdk.LoadResult) (skipped []sdk.Server) {
	for _, d := range loaded.Diagnostics {
		isNamed := func(server sdk.Server) bool { return server.Name == d.Server }
		isMissing := d.Server != "" && d.Severity != sdk.Note && !slices.ContainsFunc(loaded.Servers, isNamed)
		if (isMissing || d.Code == sdk.AmbiguousEntry) && !slices.ContainsFunc(skipped, isNamed) {
			skipped = append(skipped, sdk.Server{Name: d.Server, Origin: sdk.Origin{File: d.File, Line: d.Line}})
		}
	}
	return skipped
}

// Owns reports whether an entry of a file is this pipeline's.
func (r *Result) Owns(path, entry string) bool { return r.owned.Names(path)[entry] }

// knownEntries returns the test for the entries of a file that are mcpipe's or a source's.
func (r *Result) knownEntries(path string) func(sdk.Server) bool {
	ours := r.owned.Names(path)
	ofSources := r.sources.Entries[safefile.Real(path)]
	return func(server sdk.Server) bool {
		return server.Origin.File == path && (ours[server.Name] || ofSources[server.Name])
	}
}

func (r *Result) notOurs(path string, servers []sdk.Server) (handAdded, ofSources []sdk.Server) {
	ours := r.owned.Names(path)
	read := r.sources.Entries[safefile.Real(path)]
	for _, server := range servers {
		switch {
		case server.Origin.File != path || ours[server.Name]:
		case read[server.Name]:
			ofSources = append(ofSources, server)
		default:
			handAdded = append(handAdded, server)
		}
	}
	return handAdded, ofSources
}
