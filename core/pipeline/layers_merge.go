package pipeline

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// sourceRecords adds to the project's records what the sources of the other layers need.
// An included project's pins hold here too, and the entries that it wrote are not loaded back.
func (p *project) sourceRecords() records {
	last := p.last
	lock := *last.lock
	lock.Sources = map[string]state.Source{}
	maps.Copy(lock.Sources, last.lock.Sources)
	maps.Copy(lock.Sources, p.layers.personal.Sources)
	last.lock = &lock
	last.owned = plan.Owned{}
	for _, file := range p.layers.all() {
		if file.Lock == nil {
			continue
		}
		for id, theirs := range file.Lock.Sources {
			id = file.SourceID(id)
			lock.Sources[id] = state.Source{Pins: theirs.Pins, Files: lock.Sources[id].Files}
		}
		machine, _ := state.NewStore(p.options.Dirs.State, file.Path).Read() // that project's own runs report a damaged record
		owned, _ := plan.Ownership(file.Path, file.Lock, machine)
		maps.Copy(last.owned, owned)
	}
	maps.Copy(last.owned, p.last.owned)
	return last
}

// histories keeps the team's records apart from the personal layer's, so that no pin passes from one to the other.
func (p *project) histories(last records) []history {
	team, personal := splitRecords(last.lock.Sources)
	// The team's sources come first.
	count := len(slices.DeleteFunc(slices.Clone(p.config.Sources), func(s config.Source) bool { return s.Layer.Personal }))
	return slices.Concat(
		histories(p.config.Sources[:count], &state.Lock{Sources: team}, last.machine),
		histories(p.config.Sources[count:], &state.Lock{Sources: personal}, last.machine),
	)
}

// pinnedByInclude reports whether a source's pins are those of an included project, which only that project moves.
func (l layers) pinnedByInclude(source config.Source) bool {
	for _, file := range l.all() {
		if file.Lock == nil {
			continue
		}
		for id, theirs := range file.Lock.Sources {
			if file.SourceID(id) == source.ID && len(theirs.Pins) > 0 {
				return true
			}
		}
	}
	return false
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
			inFolder := reply.source.Path == "" && emit.Inside(dir, server.Origin.File)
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

// merger is the merge stage: it merges one layer after another, weakest first.
type merger struct {
	*project
	// loaded holds the servers of each source.
	loaded map[string][]merge.Server
	// all is what the sources of every layer gave. sources holds the order and the faults of those merged so far.
	all, sources normalized
	// brought holds the servers that each include gave.
	brought     map[*include.File][]merge.Server
	refusals    []Refusal
	definitions int
	diagnostics sdk.Diagnostics
	// violations are apart from the other errors, since they do not stop a run.
	violations sdk.Diagnostics
}

func (p *project) newMerger(sources normalized) *merger {
	m := &merger{project: p, all: sources, loaded: map[string][]merge.Server{}, brought: map[*include.File][]merge.Server{}}
	m.sources.Entries = sources.Entries
	m.sources.Faults = sources.Faults
	for _, server := range sources.servers {
		m.loaded[server.Source] = append(m.loaded[server.Source], server)
	}
	return m
}

// merge returns the servers of a file and its includes, over those of the weaker layers.
func (m *merger) merge(file *include.File, weaker []merge.Server) []merge.Server {
	if file.Config == nil {
		m.holdEntries(file)
		return nil
	}
	definitions := slices.Clone(weaker)
	for _, included := range file.Includes {
		m.noteLost(included, definitions)
		definitions = append(definitions, m.include(included)...)
	}
	own := len(definitions)
	for _, source := range file.Config.Sources {
		definitions = append(definitions, m.loaded[source.ID]...)
		m.addSource(source.ID)
	}
	blocks, aboutBlocks := m.ownServers(file.Config)
	definitions = append(definitions, blocks...)
	m.sources.IDs = append(m.sources.IDs, file.Layer.Qualify(config.OwnSource))
	for i := own; i < len(definitions); i++ {
		definitions[i].Layer = file.Layer
		m.definitions++
	}
	servers, aboutMerge := merge.Merge(definitions, file.Config, len(m.sources.Failed) > 0)
	m.diagnostics = slices.Concat(m.diagnostics, aboutBlocks, aboutMerge)
	m.refusals = slices.Concat(m.refusals, refusalsOf(aboutBlocks, "its definition is invalid"), refusalsOf(aboutMerge, "its override failed"))
	return servers
}

func (m *merger) addSource(id string) {
	m.sources.IDs = append(m.sources.IDs, id)
	for _, failed := range m.all.failed {
		if failed.ID == id {
			m.sources.Failed = append(m.sources.Failed, id)
			m.sources.failed = append(m.sources.failed, failed)
		}
	}
	for _, lost := range m.all.invalid {
		if lost.source == id {
			m.sources.invalid = append(m.sources.invalid, lost)
		}
	}
}

// include returns the servers that an include brings.
func (m *merger) include(file *include.File) []merge.Server {
	servers := slices.DeleteFunc(m.merge(file, nil), func(s merge.Server) bool { return config.MatchesAny(file.Block.Exclude, s.Name) })
	for i, server := range servers {
		if len(server.Command) > 0 && len(server.Cwd) == 0 && server.Layer.ID == file.Layer.ID && runsFrom(server.Server, filepath.Dir(file.Path)) {
			servers[i].Cwd = file.Layer.Folder
		}
	}
	m.brought[file] = servers
	return servers
}

// runsFrom reports whether a command line has a path that starts at a folder.
// A program or script counts even if it is not there, as one machine may have built it and another not.
func runsFrom(server sdk.Server, dir string) bool {
	inSubfolder := func(value sdk.Value) bool {
		word, _ := value.Literal()
		return strings.Contains(word, "/") && filepath.IsLocal(word) && !strings.ContainsAny(word, ":@=~ ")
	}
	isScript := func(arg sdk.Value) bool {
		return inSubfolder(arg) && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".jar", ".dll"}, filepath.Ext(arg.String()))
	}
	return inSubfolder(server.Command) || slices.ContainsFunc(server.Args, isScript) || emit.HasRelativePath(server, dir)
}

// holdEntries counts a failed include as a failed source, so that the entries of its servers stay.
func (m *merger) holdEntries(file *include.File) {
	ids := []string{file.Layer.Qualify(config.OwnSource)}
	for _, entry := range m.entriesOf(file) {
		ids = append(ids, entry.Source)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	m.sources.IDs = append(m.sources.IDs, ids...)
	m.sources.Failed = append(m.sources.Failed, ids...)
}

func (p *project) entriesOf(file *include.File) (entries []state.Entry) {
	for _, record := range p.last.owned {
		for _, entry := range record.Entries {
			if strings.HasPrefix(entry.Source, file.Layer.ID+"/") {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// noteLost tells the gate of the servers that a failed include gave, so that no weaker definition stands in.
// Where nothing is known of that include, it may have replaced any of them.
func (m *merger) noteLost(included *include.File, weaker []merge.Server) {
	for _, file := range included.All() {
		if file.Config != nil {
			continue
		}
		names, known := m.lastBrought(file)
		if !known {
			for _, server := range weaker {
				names = append(names, server.Name)
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if config.MatchesAny(included.Block.Exclude, name) {
				continue
			}
			cause := file.Block.Diagnostic(sdk.Error, fmt.Sprintf("server %q is not offered while include %q fails", name, file.Name), "Mend that include, or remove its block.")
			refusal := Refusal{Server: name, Reason: "its include failed", Cause: cause}
			m.sources.invalid = append(m.sources.invalid, lostDefinition{refusal, file.Layer.Qualify(config.OwnSource)})
		}
	}
}

// lastBrought names the servers that an include gave when it last loaded, if that is known.
func (p *project) lastBrought(file *include.File) (names []string, known bool) {
	names, known = p.last.machine.Includes[file.Layer.ID]
	names = slices.Clone(names)
	if record, pinned := p.includeRecords(file)[file.Name]; pinned {
		names = slices.AppendSeq(names, maps.Keys(record.Servers))
		known = true
	}
	for _, entry := range p.entriesOf(file) {
		names = append(names, entry.Server)
		known = true
	}
	return names, known
}

// includeRecords returns the old records among which an include's belongs.
func (p *project) includeRecords(file *include.File) map[string]state.Include {
	if file.Layer.Personal {
		return p.layers.personal.Includes
	}
	return p.last.lock.Includes
}

// cannotWrite reports whether so little is known of a failed include that a run must write nothing.
func (p *project) cannotWrite() bool {
	for _, file := range p.layers.all() {
		if file.Config != nil {
			continue
		}
		if _, known := p.lastBrought(file); !known {
			return true
		}
	}
	return mayLackTargets(p.layers.team) || p.layers.local != nil && mayLackTargets(p.layers.local)
}
