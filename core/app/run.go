package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mcpipe/mcpipe/core/authoring/importer"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/watch"
	"github.com/mcpipe/mcpipe/sdk"
)

// Changes is what a run changed, or would change.
type Changes struct {
	Envelope
	Changed bool         `json:"changed"`
	Files   []FileChange `json:"files"`
	Bridged []Bridged    `json:"bridged"`
}

// FileChange is what happens to one file. Only a generated file and a skill have a Diff of their own.
type FileChange struct {
	Path    string        `json:"path"`
	Action  plan.Action   `json:"action"`
	Targets []string      `json:"targets,omitempty"`
	Entries []EntryChange `json:"entries,omitempty"`
	Diff    []string      `json:"diff,omitempty"`
	// Skill marks a path that is a skill's whole folder.
	Skill   bool `json:"skill,omitempty"`
	Changed bool `json:"-"`
	IsLock  bool `json:"-"`
}

// EntryChange is what happens to one entry of a file.
type EntryChange struct {
	Name   string      `json:"name"`
	Server string      `json:"server"`
	Action plan.Action `json:"action"`
	Diff   []string    `json:"diff,omitempty"`
}

// Bridged says why a target reaches a server through a bridge.
type Bridged struct {
	Target  string   `json:"target"`
	Server  string   `json:"server"`
	Reasons []string `json:"reasons"`
}

// Check returns what a run would change, with diffs. It writes nothing and starts no server.
func Check(ctx context.Context, env Env, options pipeline.RunOptions) (Changes, error) {
	result, err := pipeline.Plan(ctx, env, options)
	if err != nil {
		return Changes{}, runFailure(result, err)
	}
	// Hooks and CI run this, where nobody is about to open a client and trust the folder.
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d sdk.Diagnostic) bool {
		return d.Severity == sdk.Note && d.Obstacle == sdk.ObstacleTrust
	})
	return changesOf(result, true), nil
}

// Plan is [Check] with a note of the entries that [Import] could take, for which it reads the targets' files once more.
func Plan(ctx context.Context, env Env, options pipeline.RunOptions) (Changes, error) {
	result, err := pipeline.Plan(ctx, env, options)
	if err != nil {
		return Changes{}, runFailure(result, err)
	}
	result.Diagnostics = append(result.Diagnostics, importer.Mention(ctx, result, env)...)
	return changesOf(result, true), nil
}

// Run writes every target's files, and returns what changed, without diffs.
func Run(ctx context.Context, env Env, options pipeline.RunOptions) (Changes, error) {
	return runOutcome(pipeline.Run(ctx, env, options))
}

func runOutcome(result *pipeline.Result, err error) (Changes, error) {
	if err != nil {
		return Changes{}, runFailure(result, err)
	}
	return changesOf(result, false), nil
}

func runFailure(result *pipeline.Result, err error) error {
	if result == nil || errors.As(err, new(*pipeline.Stopped)) || errors.Is(err, pipeline.ErrStale) {
		return err
	}
	return failAfter(result.Diagnostics, err)
}

func changesOf(result *pipeline.Result, withDiffs bool) Changes {
	changes := Changes{Envelope: NewEnvelope(result.Diagnostics), Changed: result.Plan.Changed(), Bridged: []Bridged{}}
	for _, file := range result.Plan.Files {
		shown := FileChange{Path: file.Path, Action: file.Action, Targets: file.Targets, Changed: file.Changed(), IsLock: file.IsLock, Skill: file.IsSkill()}
		if withDiffs {
			shown.Diff = file.WholeDiff(result.Resolver.Secrets)
		}
		for _, change := range file.Changes {
			entry := EntryChange{Name: change.Key.Name, Server: change.Server, Action: change.Action}
			switch key := change.Key; {
			case key.NameField == edit.ItemIsName:
				entry.Name = "off:" + entry.Name
			case key.NameField == sdk.ItemIsValue && len(key.Parent) > 0:
				entry.Name = key.Parent[len(key.Parent)-1] + ":" + cmp.Or(change.Server, "rule")
			}
			if withDiffs {
				entry.Diff = file.Diff(change, result.Resolver.Secrets)
			}
			shown.Entries = append(shown.Entries, entry)
		}
		changes.Files = append(changes.Files, shown)
	}
	for _, target := range result.Targets {
		for _, server := range result.Servers {
			if reasons := target.Bridged[server.Name]; reasons != nil {
				changes.Bridged = append(changes.Bridged, Bridged{Target: target.ID, Server: server.Name, Reasons: reasons})
			}
		}
	}
	return changes
}

// Undone lists the files that [Undo] put back.
type Undone struct {
	Envelope
	Files []plan.Restored `json:"files"`
}

// Undo puts back the files of the pipeline's last run, unless they changed since.
func Undo(ctx context.Context, env Env, path string) (Undone, error) {
	restored, diagnostics, err := plan.Undo(ctx, state.NewStore(env.Dirs.State, path))
	return Undone{NewEnvelope(diagnostics), append([]plan.Restored{}, restored...)}, err
}

// Watch runs now and after each change of an input, until ctx ends. It gives each run's outcome to ran,
// and then calls waiting. A failed run does not end it, as the next change may mend the fault.
func Watch(ctx context.Context, env Env, options pipeline.RunOptions, ran func(Changes, error), waiting func()) error {
	return watch.Loop(ctx, func() (read, written []string) {
		var result *pipeline.Result
		_, err := config.Find(options.Path) // it may have gone since the last run
		if err == nil {
			result, err = pipeline.Run(ctx, env, options)
		}
		if err != nil && ctx.Err() != nil {
			return nil, nil
		}
		changes, err := runOutcome(result, err)
		ran(changes, err)
		if result == nil {
			return filesOfFailure(env, options.Path, err), nil
		}
		for _, file := range changes.Files {
			if file.Changed {
				written = append(written, file.Path)
			}
		}
		// Only runs write to the cache, so it needs no watching. The lock file does: `update` moves its pins.
		read = slices.DeleteFunc(slices.Concat(result.Files, result.Skills.Read), env.InCache)
		return append(read, state.LockPath(options.Path)), written
	}, waiting)
}

// filesOfFailure lists the files whose change could mend a pipeline that does not load.
func filesOfFailure(env Env, path string, err error) []string {
	files := append(pipeline.LayerFiles(path, state.NewStore(env.Dirs.State, path)), state.LockPath(path))
	if stopped, ok := errors.AsType[*pipeline.Stopped](err); ok {
		files = append(files, stopped.Files...)
	}
	return files
}
