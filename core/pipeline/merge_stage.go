package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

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

// maskSecrets has the servers' literal secrets masked in all later output.
func (p *project) maskSecrets(servers []merge.Server) {
	p.options.Secrets.Publish(p.config.Root)
	for _, server := range servers {
		p.options.Secrets.Publish(server.Name)
		for _, definition := range append([]merge.Server{server}, server.Replaced...) {
			p.options.Secrets.Learn(definition.Server)
		}
	}
}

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
