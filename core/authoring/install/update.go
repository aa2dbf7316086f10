package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// Move is one pin that changed. From or To is empty for a pin that was added or removed.
type Move struct {
	// Name is the include's, the source's or the server's.
	Name string `json:"name"`
	Pin  string `json:"pin"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// UpdateOptions are the options of [Update].
type UpdateOptions struct {
	// Name, if set, is the only include, source or server to update.
	Name string
	// Timeout limits the wait for a package manager.
	Timeout time.Duration
	// DryRun saves nothing.
	DryRun bool
	// Force takes an include's new commit even if the pinned one is not in its history.
	Force bool
}

// MovedInclude holds an include's old and new record.
type MovedInclude struct {
	Name          string
	Before, After state.Include
}

// Updated is what [Update] did.
type Updated struct {
	// Before is nil if the pipeline no longer loads with its old pins.
	Before, After *pipeline.Loaded
	// Lines holds the lock file's old line for each server of an include from git.
	Lines map[string]string
	Moves []Move
	// Includes are those from git whose commits moved.
	Includes []MovedInclude
	// Sources are the IDs of the sources whose pins moved.
	Sources     []string
	Diagnostics sdk.Diagnostics
}

// Update moves pins to the latest version or commit.
func Update(ctx context.Context, options pipeline.Options, update UpdateOptions) (*Updated, error) {
	parsed, release, err := lockPipeline(ctx, options)
	if err != nil {
		return nil, err
	}
	defer release()
	d, err := newDraft(parsed)
	if err != nil {
		return nil, err
	}
	options.NoProfile = true
	options.Text = parsed.Text
	u := &Updated{Lines: map[string]string{}}
	u.Before, err = loadPinned(ctx, options)
	if err != nil {
		return nil, err
	}
	chosen := selection{name: update.Name}
	for i, block := range ofType(d.blocks, "source") {
		if hasName(block, update.Name) {
			chosen.sources = append(chosen.sources, parsed.Sources[i].ID)
		}
	}
	if err := chosen.find(u.Before); err != nil {
		return nil, err
	}

	followed, failures := d.updatePackages(ctx, update.Name, Checker{Dir: parsed.Root, Timeout: update.Timeout})
	changed, err := d.pipeline()
	if err != nil {
		return nil, err
	}
	options.Text = changed.Text
	options.Unpin = chosen.hasSource
	options.UnpinInclude = chosen.hasInclude
	u.After, err = pipeline.Load(ctx, options)
	if err != nil {
		return nil, err
	}
	// New pins must not break a pipeline that works.
	if err := u.After.Unusable(); err != nil && u.Before != nil && u.Before.Unusable() == nil {
		return nil, err
	}
	if violations := u.newViolations(); len(violations) > 0 && !update.DryRun {
		return nil, &pipeline.Stopped{Diagnostics: violations}
	}
	rewritten := rewrittenRefs(u.After, update)
	if rewritten.HasErrors() {
		return nil, &pipeline.Stopped{Diagnostics: rewritten}
	}
	u.Diagnostics = slices.Concat(failures, u.After.Diagnostics, rewritten)
	err = u.savePins(parsed, changed, chosen, update.DryRun)
	u.Moves = append(u.Moves, followed...)
	return u, err
}

// newViolations reports the servers that the new pins would lose to a policy. If the policy itself is new, it has to be taken.
func (u *Updated) newViolations() (violations sdk.Diagnostics) {
	if u.Before == nil || u.Before.PolicyLine() != u.After.PolicyLine() {
		return nil
	}
	for _, refusal := range u.After.Refusals() {
		if _, err := u.Before.Server(refusal.Server); err == nil && refusal.Forbidden != nil {
			violations = append(violations, asRefusal(refusal.Cause, "No pin was moved; `mcpipe update NAME` moves one alone."))
		}
	}
	return violations
}

// rewrittenRefs reports the includes whose refs no longer lead to their pinned commits. Each is an error, unless it is forced or only shown.
func rewrittenRefs(loaded *pipeline.Loaded, update UpdateOptions) (diagnostics sdk.Diagnostics) {
	for _, file := range loaded.RewrittenIncludes() {
		summary := fmt.Sprintf("the ref of include %q was rewritten: the pinned commit is not in the history of %.12s", file.Name, file.Pin.Commit)
		found := file.Block.Diagnostic(sdk.Error, summary, "No pin was moved. `mcpipe update --dry-run` shows what would change, and `mcpipe update --force` takes it.")
		if update.DryRun || update.Force {
			found.Severity = sdk.Warning
			found.Remedy = ""
		}
		if update.DryRun && !update.Force {
			found.Remedy = "Only `mcpipe update --force` takes it."
		}
		diagnostics = append(diagnostics, found)
	}
	return diagnostics
}

// loadPinned loads the pipeline with its old pins. It returns nil if that is not possible, which an update may mend.
func loadPinned(ctx context.Context, options pipeline.Options) (*pipeline.Loaded, error) {
	// The old servers of a source are only for comparing, so they are not worth a download.
	options.Offline = true
	loaded, err := pipeline.Load(ctx, options)
	if err != nil || len(loaded.FailedIncludes()) > 0 {
		options.Offline = false
		loaded, err = pipeline.Load(ctx, options)
	}
	if errors.As(err, new(*pipeline.Stopped)) {
		return nil, nil
	}
	return loaded, err
}

// selection is what an update's name stands for. With no name, it is everything.
type selection struct {
	name string
	// sources holds the IDs of those that the name picks, and server is the server of that name, if there is one.
	sources []string
	server  merge.Server
}

// find returns an error if nothing has the name.
func (s *selection) find(loaded *pipeline.Loaded) (err error) {
	if s.name == "" || loaded == nil {
		return nil
	}
	s.server, err = loaded.Definition(s.name)
	if slices.ContainsFunc(loaded.Config.Sources, s.hasSource) || slices.Contains(loaded.Includes(), s.name) {
		return nil
	}
	return err
}

func (s selection) hasSource(source config.Source) bool {
	return s.name == "" || source.Is(s.name) || source.ID == s.server.Source || slices.Contains(s.sources, source.ID) || within(source.Layer.Include, s.name)
}

func (s selection) hasInclude(name string) bool {
	return s.name == "" || within(name, s.name) || within(s.server.Layer.Include, name)
}

// within reports whether an include is another, or is nested in it.
func within(include, outer string) bool { return strings.HasPrefix(include+"/", outer+"/") }

// savePins puts the new pins in the lock file, and those of the personal layer in the personal record.
func (u *Updated) savePins(before, after *config.Pipeline, chosen selection, dryRun bool) error {
	lock, err := state.ReadLock(after.Path, after.Text)
	if err != nil {
		return err
	}
	personal, err := u.After.Store.ReadPersonal()
	if err != nil {
		return err
	}
	u.noteCommits(lock.Includes, u.After.Lock.Includes)
	u.noteCommits(personal.Includes, u.After.Personal.Includes)
	personal.Includes = u.After.Personal.Includes
	var moved bool
	for _, source := range u.After.Config.Sources {
		switch {
		case !chosen.hasSource(source):
		case source.Layer.Personal:
			u.notePins(source, personal.Sources, u.After.Personal.Sources)
		case u.notePins(source, lock.Sources, u.After.Lock.Sources):
			moved = true
		}
	}
	personal.Sources = u.After.Personal.Sources
	if dryRun {
		return nil
	}
	err = save(before, after, func(lock *state.Lock) {
		lock.Includes = u.After.Lock.Includes
		// If blocks have moved since the last run, a new pin may take another's place.
		if moved {
			lock.Sources = u.After.Lock.Sources
		}
	})
	if err != nil {
		return err
	}
	return u.After.Store.SavePersonal(personal)
}

func (u *Updated) noteCommits(before, after map[string]state.Include) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name].Commit != after[name].Commit {
			u.Moves = append(u.Moves, Move{Name: name, Pin: after[name].Git, From: before[name].Commit, To: after[name].Commit})
			u.Includes = append(u.Includes, MovedInclude{name, before[name], after[name]})
			maps.Copy(u.Lines, before[name].Servers)
		}
	}
}

// notePins notes the pins of a source that moved, and reports whether any did.
func (u *Updated) notePins(source config.Source, old, now map[string]state.Source) bool {
	before, after := old[source.ID].Pins, now[source.ID].Pins
	pins := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, pin := range slices.Compact(slices.Sorted(slices.Values(pins))) {
		if before[pin] != after[pin] {
			u.Moves = append(u.Moves, Move{Name: source.Name(), Pin: pin, From: before[pin], To: after[pin]})
			u.Sources = append(u.Sources, source.ID)
		}
	}
	return !maps.Equal(before, after)
}
