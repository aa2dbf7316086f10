package importer

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// Surveyed is what the clients' files and plugins hold.
type Surveyed struct {
	Files []string
	// Servers has every definition, even one that its client passes over for another of that name.
	Servers []sdk.Server
	// Doubtful are those that mcpipe would not start, though their client may: malformed, or not surely switched off.
	Doubtful  []sdk.Server
	Approvals []dialect.Approved
	// Unreadable has an error for each file that could not be read, and Skipped a message for each such entry.
	Unreadable, Skipped sdk.Diagnostics
}

// Survey reads all that [Init] would look at from a folder, in options.Scope, and writes nothing.
// The user's scope brings the clients' personal settings for that folder with it.
func Survey(ctx context.Context, options Options, root string) Surveyed {
	im := &importer{Options: options, root: root}
	var found Surveyed
	var results []sdk.LoadResult
	for _, d := range im.Clients {
		for _, result := range im.loadPlugins(ctx, d, im.pluginCandidates(d)) {
			for _, server := range result.Servers {
				found.Files = append(found.Files, server.Origin.File)
			}
			results = append(results, result)
		}
	}

	ofPlugins := slices.Clone(found.Files)
	ofClients := make([][]sdk.LoadResult, len(im.Clients))
	var reading sync.WaitGroup
	for i, d := range im.Clients {
		blocks := slices.DeleteFunc(im.presentFiles(d), func(block sdk.Settings) bool { return slices.Contains(ofPlugins, block.Path) })
		for _, block := range blocks {
			found.Files = append(found.Files, block.Path)
		}
		if len(blocks) > 0 {
			reading.Go(func() { ofClients[i] = im.load(ctx, d.Name, blocks...) })
		}
		approved, files, failures := d.ApprovedInSettings(im.searchSettings())
		found.Approvals = append(found.Approvals, approved...)
		found.Files = append(found.Files, files...)
		found.Unreadable = append(found.Unreadable, failures...)
	}
	reading.Wait()
	found.add(append(results, slices.Concat(ofClients...)...), root)
	return found
}

// presentFiles gives each of a client's files a block of its own, so that no file hides another, or stops its loader.
func (im *importer) presentFiles(d dialect.Dialect) (blocks []sdk.Settings) {
	d.Files = slices.Clone(d.Files)
	for i := range d.Files {
		d.Files[i].HidesRest = false
	}
	scopes := []string{im.Scope}
	if im.Scope == sdk.ScopeUser && d.PersonalScope != "" {
		scopes = append(scopes, d.PersonalScope)
	}
	for _, scope := range scopes {
		settings := im.searchSettings()
		settings.Scope = scope
		for _, path := range slices.DeleteFunc(d.Paths(settings), func(path string) bool { return !exists(path) }) {
			block := im.settings()
			block.Scope = scope
			block.Path = filepath.Clean(path)
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// add takes each entry as the first client that can read it has it: several may share a file.
func (s *Surveyed) add(results []sdk.LoadResult, root string) {
	type entry struct {
		name, file string
		line       int
	}
	mayRun := map[entry]bool{}
	for _, result := range results {
		for _, d := range result.Diagnostics {
			if d.Code == sdk.DoubtfulSwitch {
				mayRun[entry{d.Server, d.File, d.Line}] = true
			}
		}
	}
	seen := map[entry]bool{}
	for _, result := range results {
		for _, server := range result.Servers {
			key := entry{server.Name, server.Origin.File, server.Origin.Line}
			if seen[key] {
				continue
			}
			seen[key] = true
			server.Disabled = server.Disabled && !mayRun[key]
			switch normal, _, err := normalize.Imported(server, normalize.Project{Root: root}); {
			case err != nil:
				s.Skipped = append(s.Skipped, sdk.Failure(err))
				s.Doubtful = append(s.Doubtful, server)
			case mayRun[key]:
				s.Doubtful = append(s.Doubtful, normal)
			default:
				s.Servers = append(s.Servers, normal)
			}
		}
	}
	for _, result := range results {
		for _, d := range result.Diagnostics {
			key := entry{d.Server, d.File, d.Line}
			switch {
			case seen[key], isPlaceholder(d):
				continue
			case d.Severity == sdk.Error:
				s.Unreadable = append(s.Unreadable, d)
			case d.Severity == sdk.Warning && d.Server != "":
				s.Skipped = append(s.Skipped, d)
			default:
				continue
			}
			seen[key] = true
		}
	}
}

// isPlaceholder knows the entry with which a plugin only names a service that the user may connect. Nothing runs for it.
func isPlaceholder(d sdk.Diagnostic) bool { return strings.HasSuffix(d.Summary, "its url is empty") }
