package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// normalized is what the sources gave together.
type normalized struct {
	plan.Sources
	// servers are in order of precedence, lowest first.
	servers     []merge.Server
	packages    []skills.Package
	diagnostics sdk.Diagnostics
	// files are those that the loaders read or looked for.
	files []string
	// failed and invalid are for the gate.
	failed  []failedSource
	invalid []lostDefinition
	// locked is the lock file's new record of each source. seen and outsideFiles are this machine's.
	seen          map[string]state.SeenSource
	locked        map[string]state.Source
	outsideFiles  map[string][]string
	configInvalid bool
}

// normalizeSources is the normalize stage for the sources. A failed source gives no servers, and keeps its records.
func (p *project) normalizeSources(replies []reply, last records) normalized {
	n := normalized{
		Sources:      plan.Sources{Entries: map[string]map[string]bool{}, Faults: map[string]sdk.Severity{}},
		locked:       map[string]state.Source{},
		seen:         map[string]state.SeenSource{},
		outsideFiles: map[string][]string{},
	}
	for _, reply := range replies {
		source := reply.source
		n.IDs = append(n.IDs, source.ID)
		n.files = append(n.files, reply.Files...)
		n.configInvalid = n.configInvalid || reply.configInvalid

		diagnostics := reply.Diagnostics
		if !diagnostics.HasErrors() {
			diagnostics = slices.Concat(diagnostics, p.missingFiles(reply))
		}
		n.addDiagnostics(source, diagnostics)

		if diagnostics.HasErrors() {
			n.addFailed(reply, replies)
			continue
		}
		for _, pkg := range reply.Packages {
			n.packages = append(n.packages, skills.Package{Package: pkg, Source: source})
		}
		before := len(n.invalid)
		n.addSkipped(reply, last.owned)
		servers := n.addServers(source, n.addEntries(reply, last, p.config.Path), normalize.Project{Root: p.config.Root, InCache: p.options.InCache})
		seen := state.SeenSource{Request: hashRequest(source), Pins: hashPins(reply.Pins)}
		for _, server := range servers {
			seen.Servers = append(seen.Servers, server.Name)
		}
		for _, lost := range n.invalid[before:] {
			seen.Servers = append(seen.Servers, lost.Server)
		}
		inProject, outside := p.originFiles(source, servers)
		n.record(source, state.Source{Pins: reply.Pins, Files: inProject}, &seen, outside)
	}
	n.IDs = append(n.IDs, config.OwnSource)
	return n
}

func (n *normalized) record(source config.Source, locked state.Source, seen *state.SeenSource, outsideFiles []string) {
	if len(locked.Pins)+len(locked.Files) > 0 {
		n.locked[source.ID] = locked
	}
	if seen != nil {
		n.seen[source.ID] = *seen
	}
	if len(outsideFiles) > 0 {
		n.outsideFiles[source.ID] = outsideFiles
	}
}

// addFailed keeps a failed source's records. It cannot say which pins are its own, so it keeps all that no other source took.
func (n *normalized) addFailed(failed reply, all []reply) {
	n.Failed = append(n.Failed, failed.source.ID)
	n.failed = append(n.failed, failedSource{Source: failed.source, history: failed.history})
	locked := failed.history.locked
	locked.Pins = maps.Clone(failed.offered)
	maps.DeleteFunc(locked.Pins, func(key, _ string) bool {
		takes := func(other reply) bool {
			return other.Pins[key] != "" || other.Diagnostics.HasErrors() && other.history.locked.Pins[key] != ""
		}
		return failed.history.locked.Pins[key] == "" && slices.ContainsFunc(all, takes)
	})
	n.record(failed.source, locked, failed.history.seen, failed.history.outsideFiles)
}

// addSkipped notes the servers that a loader warned of and left out.
func (n *normalized) addSkipped(reply reply, owned plan.Owned) {
	gave := map[string]bool{}
	for _, server := range reply.Servers {
		gave[server.Name] = true
	}
	for _, d := range reply.Diagnostics {
		if d.Severity == sdk.Warning && d.Server != "" && !gave[d.Server] && reply.source.Admits(d.Server) && !owned.Names(d.File)[d.Server] {
			n.addInvalid(reply.source, reply.source.Prefix+d.Server, atBlock(reply.source.Block, d))
		}
	}
}

func (n *normalized) addInvalid(source config.Source, server string, cause sdk.Diagnostic) {
	n.invalid = append(n.invalid, lostDefinition{Refusal{Server: server, Reason: "its definition is invalid", Cause: cause}, source.ID})
}

// addDiagnostics adds a source's diagnostics, and notes the files that it could not read in full.
func (n *normalized) addDiagnostics(source config.Source, diagnostics sdk.Diagnostics) {
	for _, diagnostic := range diagnostics {
		if diagnostic.Server != "" {
			diagnostic.Server = source.Prefix + diagnostic.Server
		}
		n.diagnostics = append(n.diagnostics, atBlock(source.Block, diagnostic))
		path := cmp.Or(diagnostic.File, source.Path)
		if path == "" || diagnostic.Severity == sdk.Note {
			continue
		}
		path = safefile.Real(path)
		if n.Faults[path] != sdk.Error {
			n.Faults[path] = diagnostic.Severity
		}
	}
}

// addEntries notes which entries of its files are a source's own, and returns their servers.
// The other entries are those that mcpipe wrote there.
func (n *normalized) addEntries(reply reply, last records, pipelinePath string) (servers []sdk.Server) {
	type file struct{ ours, theirs map[string]bool }
	files := map[string]file{}
	for _, server := range reply.Servers {
		if server.Origin.File == "" {
			block := reply.source.Diagnostic(sdk.Note, "", "")
			server.Origin.File, server.Origin.Line = block.File, block.Line
		}
		from, known := files[server.Origin.File]
		if !known {
			realPath := safefile.Real(server.Origin.File)
			if n.Entries[realPath] == nil {
				n.Entries[realPath] = map[string]bool{}
			}
			from = file{ours: last.owned.Names(realPath), theirs: n.Entries[realPath]}
			files[server.Origin.File] = from
		}
		// A bridge to this pipeline is ours even if the record of it is lost.
		bridged, _ := emit.BridgedPipeline(server)
		if !from.ours[server.Name] && bridged != last.lock.ID && bridged != pipelinePath {
			from.theirs[server.Name] = true
			servers = append(servers, server)
		}
	}
	return servers
}

// missingFiles fails a source if a file that gave servers last time is gone or misread, and the source still looks for it.
func (p *project) missingFiles(reply reply) (failures sdk.Diagnostics) {
	source := reply.source
	gave := slices.Clone(reply.history.outsideFiles)
	for _, name := range reply.history.locked.Files {
		gave = append(gave, filepath.Join(p.config.Root, filepath.FromSlash(name)))
	}
	if slices.ContainsFunc(reply.Servers, func(s sdk.Server) bool { return !slices.Contains(gave, s.Origin.File) }) {
		return nil // a new file gives servers, so they have moved there
	}
	for _, path := range gave {
		failures = append(failures, emptiedFileError(reply, path)...)
		if _, err := depend.Stat(path); errors.Is(err, fs.ErrNotExist) && slices.Contains(reply.Files, path) {
			failures = append(failures, sdk.Diagnostic{
				Severity: sdk.Error, File: path, Summary: fmt.Sprintf("this file is missing, and gave source %q its servers last time", source.Name()),
				Remedy: "Restore it. If those servers should go, remove the source block or leave an empty file.",
			})
		}
	}
	return failures
}

// originFiles lists the files that gave servers: those in the project by their relative paths, and the others.
func (p *project) originFiles(source config.Source, servers []merge.Server) (inProject, others []string) {
	files := map[string]bool{}
	for _, server := range servers {
		files[server.Origin.File] = true
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		relative, _ := filepath.Rel(p.config.Root, path)
		switch {
		case path == p.config.Path: // the loader named no file
		case relpath.Below(p.config.Root, path) && source.Scope != sdk.ScopeUser && !p.options.InCache(path):
			inProject = append(inProject, filepath.ToSlash(relative))
		default:
			others = append(others, path)
		}
	}
	return inProject, others
}

// addServers applies a source block's filters and prefix, and returns what it added. A server that cannot be used is skipped with a warning.
func (n *normalized) addServers(source config.Source, loaded []sdk.Server, project normalize.Project) []merge.Server {
	servers := make([]merge.Server, 0, len(loaded))
	for _, server := range loaded {
		if !source.Admits(server.Name) {
			continue
		}
		server.Name = source.Prefix + server.Name
		if _, isBridge := emit.BridgedPipeline(server); isBridge {
			n.diagnostics = append(n.diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, File: server.Origin.File, Line: server.Origin.Line, Server: server.Name,
				Summary: fmt.Sprintf("server %q is a bridge to another pipeline, and is skipped", server.Name),
				Remedy:  "Include that pipeline to have its server, or add the name to this source's exclude.",
			})
			continue
		}
		normal, warnings, err := normalize.Imported(server, project)
		if err != nil {
			skipped := sdk.Failure(err)
			skipped.Severity = sdk.Warning
			skipped.Summary += ", and is skipped"
			n.diagnostics = append(n.diagnostics, skipped)
			n.addInvalid(source, server.Name, skipped)
			continue
		}
		n.diagnostics = append(n.diagnostics, warnings...)
		servers = append(servers, merge.Server{Server: normal, Source: source.ID})
	}
	n.servers = append(n.servers, servers...)
	return servers
}

// anchorReplies starts the relative paths in an included source's servers at the folder of its file.
func anchorReplies(replies []reply) []reply {
	for i, reply := range replies {
		folder := reply.source.Layer.Folder
		if folder == nil {
			continue
		}
		dir := filepath.Dir(reply.source.Diagnostic("", "", "").File)
		replies[i].Servers = make([]sdk.Server, len(reply.Servers))
		for at, server := range reply.Servers {
			// To a client's file that lies beside the included one, the project is that folder.
			inFolder := reply.source.Path == "" && relpath.Below(dir, server.Origin.File)
			replies[i].Servers[at] = server.MapValues(func(field sdk.Field, _ string, value sdk.Value) sdk.Value {
				if inFolder {
					value = value.MapParts(func(part sdk.Part) sdk.Value {
						if part.Kind == sdk.PartProjectRoot {
							return folder
						}
						return sdk.Value{part}
					})
				}
				if field == sdk.FieldCwd || field == sdk.FieldEnvFile {
					return normalize.Anchor(value, folder)
				}
				return value
			})
		}
	}
	return replies
}
