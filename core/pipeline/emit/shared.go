package emit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// writer is one of several targets that write the same file.
type writer struct {
	*job
	document sdk.Document
	// entries holds each server's own entry in that file, from the last reply.
	entries map[string]sdk.Entry
}

// writes reports whether the server will be in the file. A new bridge may have no entry yet.
func (w writer) writes(server string) bool {
	_, hasEntry := w.entries[server]
	return w.adapted[server] != nil && (hasEntry || w.Bridged[server] != nil)
}

// guessSharedExtras lends extra fields before any file is known, so that a right guess saves a call.
func guessSharedExtras(jobs []*job) {
	for _, j := range jobs {
		j.borrowExtras(slices.DeleteFunc(slices.Clone(jobs), func(other *job) bool {
			return other.Settings.Scope != j.Settings.Scope || !slices.Contains(j.Description.SharesFileWith, other.Description.Name)
		}))
	}
}

// reconcile makes targets that write the same entries agree on each of them.
func reconcile(ctx context.Context, jobs []*job) {
	lenders := map[*job][]*job{}
	for _, group := range sharedFiles(jobs) {
		for _, one := range group {
			for _, other := range group {
				if one.readsExtrasOf(other.job) {
					lenders[one.job] = append(lenders[one.job], other.job)
				}
			}
		}
	}
	inParallel(ctx, jobs, func(j *job, ctx context.Context) {
		if j.borrowExtras(lenders[j]) {
			j.call(ctx) // entries can be compared only once they have the same extra fields
		}
	})
	for _, group := range sharedFiles(jobs) {
		gaps, leftOut := disagreements(group)
		for _, w := range group {
			w.drop(func(server *merge.Server) bool { return leftOut[server.Name] })
			if !w.run.Native {
				w.applyUnsupported(gaps)
			}
		}
	}
}

// readsExtrasOf is true of any neighbour for a plugin that names none, since it may be older than that field.
func (j *job) readsExtrasOf(other *job) bool {
	named := j.Description.SharesFileWith
	return slices.Contains(named, other.Description.Name) || len(named) == 0 && !j.builtin
}

// borrowExtras leaves each server with its own extra fields and those of the lenders, and reports whether it gained any.
func (j *job) borrowExtras(lenders []*job) (gained bool) {
	for name, server := range j.adapted {
		before := len(server.Extra)
		maps.DeleteFunc(server.Extra, func(client string, _ json.RawMessage) bool {
			return client != j.Description.Name && !slices.ContainsFunc(lenders, func(l *job) bool { return l.ownExtra[name] != nil && l.Description.Name == client })
		})
		j.stale = j.stale || len(server.Extra) < before
		for _, lender := range lenders {
			client := lender.Description.Name
			if lender.ownExtra[name] == nil || server.Extra[client] != nil {
				continue
			}
			if server.Extra == nil {
				server.Extra = map[string]json.RawMessage{}
			}
			server.Extra[client] = lender.ownExtra[name]
			gained = true
		}
	}
	return gained
}

// sharedFiles groups the targets that write the same file.
func sharedFiles(jobs []*job) [][]writer {
	byPath := map[string][]writer{}
	for _, j := range jobs {
		if j.failed() || j.Gateway {
			continue
		}
		for _, document := range j.Documents {
			path := safefile.Real(document.Path)
			byPath[path] = append(byPath[path], writer{job: j, document: document})
		}
	}
	var groups [][]writer
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		group := byPath[path]
		if len(group) < 2 {
			continue
		}
		for i := range group {
			group[i].entries = entriesByServer(group[i].document)
		}
		groups = append(groups, group)
	}
	return groups
}

func entriesByServer(document sdk.Document) map[string]sdk.Entry {
	entries := map[string]sdk.Entry{}
	for _, entry := range document.Entries {
		if !entry.Auxiliary {
			entries[entry.Server] = entry
		}
	}
	return entries
}

// disagreements finds the servers that need a bridge to suit every client of a
// file, and the disabled ones that some client would run.
func disagreements(group []writer) (gaps []sdk.Gap, leftOut map[string]bool) {
	leftOut = map[string]bool{}
	for _, one := range group {
		for _, other := range group {
			if one.job == other.job {
				continue
			}
			var unwanted []string
			for _, server := range one.wanted {
				name := server.Name
				mine, theirs := one.entries[name], other.entries[name]
				inBoth := other.writes(name)
				apart := inBoth && mine.Value != nil && theirs.Value != nil && !slices.Equal(mine.Key.Parent, theirs.Key.Parent)
				bridged := one.Bridged[name] != nil || other.Bridged[name] != nil
				switch {
				case !one.writes(name) || apart:
				case !inBoth && server.Disabled:
					leftOut[name] = true
				case !inBoth && one.Type != other.Type:
					unwanted = append(unwanted, name)
					one.AlsoReadBy[name] = append(one.AlsoReadBy[name], other.ID)
				case inBoth && (bridged || !jsonobject.Equal(mine.Value, theirs.Value)):
					reason := fmt.Sprintf("%s and %s share the file, and no native entry suits both", min(one.ID, other.ID), max(one.ID, other.ID))
					gaps = append(gaps, sdk.Gap{Server: name, Reason: reason})
				}
			}
			if len(unwanted) > 0 {
				one.report(sdk.Warning, only(unwanted), fmt.Sprintf("%s in a file that %s reads too", Subject(unwanted), other.ID),
					"Both clients will have it. Give one of the targets another scope to keep them apart.")
			}
		}
	}
	return gaps, leftOut
}
