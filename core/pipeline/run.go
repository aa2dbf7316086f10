package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// A run starts over when a client rewrites its file meanwhile, up to this many times.
const maxAttempts = 8

// RunOptions are the options of [Plan] and [Run].
type RunOptions struct {
	// Path is the pipeline file's absolute path.
	Path string
	// Targets, if any, are the only ones written.
	Targets []string
	// Force replaces entries that are not mcpipe's.
	Force bool
	// Eject writes entries that work without mcpipe, and gives them up. It probes nothing.
	Eject bool
	// Probe has [Run] probe the servers even if the pipeline has no probe block.
	Probe         bool
	ProbeProgress func(waiting []string, total int)
	// Expect, if set, is the [Result.Digest] of the only plan that [Run] may apply.
	Expect string
	// Step is for [plan.Writer].
	Step func(name string)
}

// Result is a pipeline after plan.
type Result struct {
	*Loaded
	// Diagnostics are those of every stage, beginning with those of Loaded.
	Diagnostics sdk.Diagnostics
	// Targets are the selected ones.
	Targets []*emit.Target
	Skills  skills.Result
	// Plan is nil in a result that comes with an error.
	Plan *plan.Plan
	// Missed holds the personal choices that do not reach a target's client.
	Missed map[*emit.Target][]Miss

	// resolved is the plan for the merge conflicts alone, if there are any.
	resolved *plan.Plan
	// personal is the personal record as it should be after the run.
	personal state.Personal
	// toIgnore holds the personal files in the project that git must be told of before they are made.
	toIgnore []string
}

// Plan works out what a run would change. It writes nothing and starts no server.
// After an error it may still return a result, with what was loaded.
func Plan(ctx context.Context, env Env, options RunOptions) (*Result, error) {
	r := runner{env: env, options: options, probed: &Probed{}}
	defer r.close()
	result, err := r.plan(ctx)
	if err == nil && !options.Eject && result.resolved == nil { // no loader reads a file with conflict marks
		result.Diagnostics = slices.Concat(result.Diagnostics, result.checkForeignEntries(ctx, env))
	}
	return result, err
}

// Run writes every target. Like [Plan], it may return a result with an error.
func Run(ctx context.Context, env Env, options RunOptions) (*Result, error) {
	if _, err := depend.Stat(options.Path); err != nil {
		return Plan(ctx, env, options) // which says what is wrong, and leaves no state behind
	}
	store := state.NewStore(env.Dirs.State, options.Path)
	release, err := store.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	r := runner{env: env, options: options, writes: true}
	defer r.close()
	writer := plan.Writer{Store: store, Step: options.Step}
	for attempt := 1; ; attempt++ {
		result, err := r.plan(ctx)
		if err == nil {
			err = r.checkExpected(ctx, result)
		}
		if err == nil && result.resolved != nil && attempt < maxAttempts {
			err = r.resolveConflicts(ctx, &writer, result)
			if err == nil || errors.Is(err, plan.ErrChanged) {
				continue
			}
		}
		if err != nil {
			return result, err
		}

		// Apply.
		err = result.savePersonal(ctx)
		if err == nil {
			err = writer.Apply(ctx, result.Plan)
		}
		if errors.Is(err, plan.ErrChanged) && attempt < maxAttempts {
			env.Logger.Debug("starting over", "cause", err)
			continue
		}
		if err != nil {
			return &Result{Loaded: result.Loaded, Diagnostics: result.Diagnostics}, err
		}
		if result.Plan.Changed() && !options.Eject {
			r.project.refreshCache(ctx)
		}
		r.showResolved(result)
		result.Diagnostics = slices.Concat(result.Diagnostics, result.makePluginData())
		if !options.Eject {
			result.Diagnostics = slices.Concat(result.Diagnostics, result.checkForeignEntries(ctx, env)) // with their lines as they are now
			result.Diagnostics = slices.Concat(result.Diagnostics, result.advice(ctx, env))
		}
		return result, nil
	}
}

// runner holds what the attempts of one run share.
type runner struct {
	env     Env
	options RunOptions
	writes  bool
	// probed is set once the probe stage is done, so that a run probes at most once.
	probed *Probed
	// resolved holds the applied plans that ended merge conflicts.
	resolved  []*plan.Plan
	recovered recovered
	// project and emitters are those of the last attempt.
	project  *project
	emitters emitters
}

// close ends the emitters, which stay until the files are written so that they can refresh the cache.
func (r *runner) close() {
	var closing sync.WaitGroup
	for _, emitter := range r.emitters {
		if emitter.plugin != nil {
			closing.Go(emitter.plugin.Close)
		}
	}
	closing.Wait()
}

// plan runs every stage but apply.
func (r *runner) plan(ctx context.Context) (*Result, error) {
	options := r.env.Pipeline(r.options.Path)
	options.recovered = r.recovered
	p, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	selected, err := p.selectTargets(r.options.Targets)
	if err != nil {
		return nil, err
	}

	// Load, normalize and merge.
	r.close()
	emitters := make(emitters, len(p.config.Targets))
	p.firstWrite = r.writes && p.last.lock.Missing
	r.project = p
	r.emitters = emitters
	waitForEmitters := p.startEmitters(ctx, emitters, selected.has)
	loaded, err := p.load(ctx)
	waitForEmitters()
	if err != nil {
		return nil, err
	}
	if mistakes := emitters.configErrors(); loaded.configInvalid || len(mistakes) > 0 {
		return nil, &Stopped{Diagnostics: slices.Concat(loaded.Diagnostics, mistakes), Files: loaded.Files}
	}

	// Probe.
	probed, err := r.probe(ctx, loaded, selected.servers(loaded))
	result := &Result{Loaded: loaded, Diagnostics: slices.Concat(loaded.Diagnostics, probed.Diagnostics)}
	if err != nil {
		return result, err
	}

	// Emit.
	selected.findNeighbours(ctx, p, loaded, emitters)
	emitted, err := emitStage(ctx, loaded, emitters.inputs(loaded.Config.Targets, selected.emits), selected, probed, r.options.Eject)
	if err != nil {
		return result, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.recoverID(loaded, emitted.team) {
		return r.plan(ctx)
	}
	result.Missed = emitted.missed
	result.toIgnore = emitted.toIgnore
	for _, target := range emitted.targets {
		if selected.has(target.Target) {
			result.Targets = append(result.Targets, target)
		}
		if selected.has(target.Target) || target.Failed() { // a failed neighbour holds the shared file back
			result.Diagnostics = append(result.Diagnostics, target.Diagnostics...)
		}
	}

	// Skills.
	result.Skills = skillsStage(ctx, loaded, result.Targets, r.env.Dirs.Cache)
	result.Diagnostics = append(result.Diagnostics, result.Skills.Diagnostics...)

	// Plan.
	result.personal = loaded.personalRecord(probed)
	input := r.planInput(result, selected, probed, emitted)
	input.Resolved, err = result.planConflicts(input)
	if err != nil {
		return nil, err
	}
	result.Plan = plan.Make(ctx, input)
	if len(result.Plan.Reclaimed) > 0 && r.recovered.entries == nil {
		r.recovered.entries = result.Plan.Reclaimed
		return r.plan(ctx) // without them among the sources' servers
	}
	result.Diagnostics = slices.Concat(result.Diagnostics, emitted.run.Notes(result.Targets, result.Plan.ChangedServers()), result.missedWarnings(), result.Plan.Diagnostics)
	if r.options.Eject {
		return result, result.release()
	}
	return result, nil
}

// makePluginData creates the data folder of each plugin server that a client starts by itself. For a bridged one, `connect` does it.
func (r *Result) makePluginData() (warnings sdk.Diagnostics) {
	for _, server := range r.Servers {
		starts := func(t *emit.Target) bool {
			return !t.Failed() && !t.Gateway && server.GoesTo(t.Target) && t.Bridged[server.Name] == nil
		}
		if server.Disabled || !slices.ContainsFunc(r.Targets, starts) {
			continue
		}
		if err := r.Resolver.MakePluginData(server.Server); err != nil {
			warnings = append(warnings, sdk.Diagnostic{Severity: sdk.Warning, Summary: fmt.Sprintf("server %q: %v", server.Name, err), Server: server.Name})
		}
	}
	return warnings
}

// planInput gathers what the earlier stages returned for the plan stage.
func (r *runner) planInput(result *Result, selected *selection, probed Probed, emitted emitted) plan.Input {
	loaded := result.Loaded
	refused, refusedPersonally := loaded.refusedNames()
	sources := loaded.teamSources()
	lock := *loaded.Lock
	lock.Transports = recordTransports(loaded, loaded.TeamServers(), lock.Transports, probed.Transports, len(sources.Failed)+len(refused) > 0)
	return plan.Input{
		Pipeline: loaded.Config.Path,
		Owned:    loaded.owned,
		Targets:  emitted.targets,
		Team:     emitted.team,
		Selected: selected.ids,
		Kept:     selected.kept,
		Skipped:  slices.Concat(probed.Skip, refused, loaded.misdirected()),
		Sources:  sources,
		Personal: plan.PersonalFaults{Skipped: slices.Concat(probed.SkipPersonal, refusedPersonally), FailedSources: loaded.sources.Failed},
		Skills:   result.Skills,
		Force:    r.options.Force,
		Lock:     lock,
		Machine:  loaded.machine,
		Store:    loaded.Store,
		Servers:  emitted.run.Servers,
		Resolver: loaded.Resolver,
	}
}
