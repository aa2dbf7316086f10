package app

import (
	"context"
	"errors"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/watch"
)

// Watch runs now and after each change of an input, until ctx ends. It gives each run's outcome to ran,
// and then calls waiting. A failed run does not end it, as the next change may mend the fault.
func Watch(ctx context.Context, env Env, options pipeline.RunOptions, ran func(Changes, error), waiting func()) error {
	return watch.Loop(ctx, ownFiles(env, options.Path), func() (read, written []string) {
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
			return filesOfFailure(err), nil
		}
		for _, file := range changes.Files {
			if file.Changed {
				written = append(written, file.Path)
			}
		}
		// Only runs write to the cache, so it needs no watching.
		return slices.DeleteFunc(slices.Concat(result.Files, result.Skills.Read), env.InCache), written
	}, waiting)
}

// ownFiles lists the files that every load of a pipeline reads or looks for. The lock file is one: `update` moves its pins.
func ownFiles(env Env, path string) []string {
	return append(pipeline.LayerFiles(path, state.NewStore(env.Dirs.State, path)), state.LockPath(path))
}

// filesOfFailure lists the files, beside [ownFiles], whose change could mend a pipeline that does not load.
func filesOfFailure(err error) []string {
	if stopped, ok := errors.AsType[*pipeline.Stopped](err); ok {
		return stopped.Files
	}
	return nil
}

func filesToWatch(loaded *pipeline.Loaded) []string {
	files := append(slices.Clone(loaded.Files), state.LockPath(loaded.Config.Path))
	for _, server := range loaded.Enabled() {
		if path := loaded.Resolver.EnvFilePath(server.Server); path != "" {
			files = append(files, path)
		}
	}
	return files
}
