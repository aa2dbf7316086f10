// Package pipeline takes a pipeline file through its stages:
//
//	include ─▶ load ─▶ normalize ─▶ merge ─▶ policy ─▶ [probe] ─▶ emit ─▶ skills ─▶ plan ─▶ apply
//
// Each stage returns plain data, and changes nothing that an earlier one returned.
// load.go calls the stages up to policy, and run.go the rest. A file named for a stage gathers its input.
// The package is not part of the Go API that mcpipe offers.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret/vault"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// Options say which pipeline to load, and with what.
type Options struct {
	Env
	// Path is the pipeline file's absolute path.
	Path string
	// Text, if set, stands in for the file's content, and LocalText for that of the personal layer.
	Text      []byte
	LocalText []byte
	// NoProfile loads the pipeline as if no profile were chosen. TeamOnly also leaves out the personal layer.
	NoProfile bool
	TeamOnly  bool
	// BuiltinsOnly fails each source whose plugin is not built in, so that no program of the project's runs.
	BuiltinsOnly bool
	// Unpin, if set, picks the sources that are loaded without their pins.
	Unpin func(config.Source) bool
	// UnpinInclude does the same for the includes from git, by name.
	UnpinInclude func(name string) bool

	recovered recovered
	// noFetch is [include.Options.NoFetch].
	noFetch bool
}

// Stopped is the error of a command that stopped at a mistake in the pipeline, a failed probe or changed tools.
// Its diagnostics are all that there is to report.
type Stopped struct {
	Diagnostics sdk.Diagnostics
	// Drift says that the only cause is tools that changed since they were pinned.
	Drift bool
	// Files are those that were read or looked for, if the pipeline file itself could be read.
	Files []string
}

func (e *Stopped) Error() string {
	var lines []string
	for _, diagnostic := range e.Diagnostics {
		if diagnostic.Severity == sdk.Error {
			lines = append(lines, diagnostic.Error())
		}
	}
	return strings.Join(lines, "\n")
}

// Load reads a pipeline and merges its servers. A source that fails is no
// error, only a diagnostic; a mistake in the file's syntax is a [*Stopped].
func Load(ctx context.Context, options Options) (*Loaded, error) {
	p, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	return p.load(ctx)
}

// project is a parsed pipeline with what its stages need from this machine. No stage changes it.
type project struct {
	options Options
	layers  layers
	// config is [layers.effective].
	config   *config.Pipeline
	profile  Profile
	warnings sdk.Diagnostics
	hosts    map[string]*host.Host
	store    state.Store
	last     records
	// firstWrite says that this is a run with no lock file, which will need its emitters whatever the cache holds.
	firstWrite bool
}

// open reads the project's layers and records. It fetches includes, and starts no plugin.
func open(ctx context.Context, options Options) (*project, error) {
	var parsed *config.Pipeline
	var diagnostics sdk.Diagnostics
	if options.Text != nil {
		parsed, diagnostics = config.Parse(options.Path, options.Text)
	} else {
		parsed, diagnostics = config.Read(options.Path)
	}
	if parsed == nil {
		return nil, &Stopped{Diagnostics: diagnostics}
	}
	p := &project{options: options, config: parsed, store: state.NewStore(options.Dirs.State, parsed.Path)}
	var err error
	p.last, err = p.readRecords()
	if err != nil {
		return nil, err
	}

	// Include.
	var mistakes sdk.Diagnostics
	p.layers, mistakes = readLayers(ctx, options, parsed, p.last.lock, p.store)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if len(mistakes) > 0 {
		return nil, &Stopped{Diagnostics: mistakes, Files: p.layers.files(p.store)}
	}
	p.config = p.layers.effective()
	p.hosts = newHosts(options, p.layers, p.last.owned)
	p.profile = p.layers.chosenProfile(options)
	p.warnings = slices.Concat(diagnostics, p.layers.diagnostics())
	if unknown := p.layers.checkProfiles(p.profile, p.config.Targets); len(unknown) > 0 {
		return nil, &Stopped{Diagnostics: slices.Concat(p.warnings, unknown), Files: p.layers.files(p.store)}
	}
	if options.Unpin != nil {
		p.options.Unpin = func(source config.Source) bool { return options.Unpin(source) && !p.layers.pinnedByInclude(source) }
	}
	return p, nil
}

// load runs the stages up to policy.
func (p *project) load(ctx context.Context) (*Loaded, error) {
	// Load.
	last := p.sourceRecords()
	replies := p.askSources(ctx, p.histories(last))
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	// Normalize.
	sources := p.normalizeSources(anchorReplies(replies), last)

	// Merge, policy and the gate.
	m := p.newMerger(sources)
	views := m.views()
	if m.definitions > syntax.MaxServers {
		return nil, fmt.Errorf("the pipeline has %d servers, over the limit of %d", m.definitions, syntax.MaxServers)
	}

	mine := views[p.layers.personalView(config.Target{}, p.profile.Name)]
	loaded := &Loaded{
		Config:        p.config,
		Servers:       mine.servers,
		Profile:       p.profile,
		Diagnostics:   slices.Concat(p.warnings, last.diagnostics, sources.diagnostics, m.diagnostics, m.policyDiagnostics(mine)),
		Files:         append(p.layers.files(p.store), sources.files...),
		Lock:          new(*p.last.lock),
		Store:         p.store,
		Resolver:      resolve.Resolver{Root: p.config.Root, Home: p.options.Dirs.Home, Secrets: p.options.Secrets, Vault: vault.New(p.options.Dirs.State)},
		layers:        p.layers,
		views:         views,
		refused:       mine.refused,
		machine:       *last.machine,
		owned:         p.last.owned,
		sources:       m.sources.Sources,
		packages:      sources.packages,
		configInvalid: sources.configInvalid || m.diagnostics.HasErrors() || p.cannotWrite(),
	}
	loaded.Resolver.Admit = loaded.admit
	loaded.machine.SourceFiles = sources.outsideFiles
	loaded.machine.Sources = sources.seen
	m.record(loaded, sources.locked)
	return loaded, nil
}

// records are what earlier runs left in the lock file and in this machine's state.
type records struct {
	lock        *state.Lock
	machine     *state.Machine
	owned       plan.Owned
	diagnostics sdk.Diagnostics
}

func (p *project) readRecords() (records, error) {
	// Both grow with servers times targets, so they are read side by side.
	var machine *state.Machine
	var reading errgroup.Group
	reading.Go(func() (err error) {
		machine, err = p.store.Read()
		return err
	})
	lock, err := state.ReadLock(p.config.Path, p.config.Text)
	if err := cmp.Or(err, reading.Wait()); err != nil {
		return records{}, err
	}
	lock.ID = cmp.Or(p.options.recovered.id, lock.ID)
	owned, diagnostics := plan.Ownership(p.config.Path, lock, machine)
	owned.Reclaim(p.options.recovered.entries)
	return records{lock: lock, machine: machine, owned: owned, diagnostics: diagnostics}, nil
}
