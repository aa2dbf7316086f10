package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Unmanaged holds the entries of a target's file that are neither mcpipe's nor a source's: people added them by hand.
type Unmanaged struct {
	Target  *emit.Target
	Servers []sdk.Server
	// Diagnostics are about the whole file, our entries included.
	Diagnostics sdk.Diagnostics
}

// Unmanaged reads each target's file with the loader of the same name, if there is one. Of targets that share a file, the first counts.
func (r *Result) Unmanaged(ctx context.Context, env Env) []Unmanaged {
	var all []Unmanaged
	var files []string
	for i, target := range r.Targets {
		carriesChoices := i > 0 && r.Targets[i-1].ID == target.ID // it follows the target whose block it shares
		if carriesChoices || target.Failed() || len(target.Documents) == 0 {
			continue
		}
		path := target.Documents[0].Path
		file := safefile.Real(path) + "\x00" + target.Settings.Scope // one file may hold several scopes
		if _, err := os.Stat(path); err == nil && !slices.Contains(files, file) {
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
				return // many emitters have no loader
			}
			defer loader.Close()
			// An entry that the pipeline does not take is not ours to copy.
			loader.MayCache = r.knownEntries(target.Documents[0].Path)
			request := sdk.LoadRequest{Settings: target.Settings, Offline: true, CacheDir: filepath.Join(env.Dirs.Cache, filepath.Base(target.Type))}
			request.Options = nil // they are the emitter's
			loaded, err := loader.Load(ctx, request)
			if err != nil {
				loaded.Diagnostics = append(loaded.Diagnostics, sdk.Failure(err))
			}
			all[i].Servers = r.handAdded(target.Documents[0].Path, loaded.Servers)
			all[i].Diagnostics = loaded.Diagnostics
		})
	}
	reading.Wait()
	return all
}

// Owns reports whether an entry of a file is this pipeline's.
func (r *Result) Owns(path, entry string) bool { return r.owned.Names(path)[entry] }

func (r *Result) handAdded(path string, servers []sdk.Server) []sdk.Server {
	isKnown := r.knownEntries(path)
	return slices.DeleteFunc(servers, func(server sdk.Server) bool { return server.Origin.File != path || isKnown(server) })
}

// knownEntries returns the test for the entries of a file that are mcpipe's or a source's.
func (r *Result) knownEntries(path string) func(sdk.Server) bool {
	ours := r.owned.Names(path)
	ofSources := r.sources.Entries[safefile.Real(path)]
	return func(server sdk.Server) bool {
		return server.Origin.File == path && (ours[server.Name] || ofSources[server.Name])
	}
}
