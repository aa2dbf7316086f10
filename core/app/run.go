package app

import (
	"context"
	"errors"

	"github.com/mcpipe/mcpipe/core/authoring/importer"
	"github.com/mcpipe/mcpipe/core/pipeline"
)

// Check returns what a run would change, with diffs. It writes nothing and starts no server.
func Check(ctx context.Context, env Env, options pipeline.RunOptions) (Changes, error) {
	return unlessUnchanged(env, options, "check", func() (Changes, error) {
		result, err := pipeline.Plan(ctx, env, options)
		if err != nil {
			return Changes{}, runFailure(result, err)
		}
		return changesOf(result, true), nil
	})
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
	return unlessUnchanged(env, options, "run", func() (Changes, error) { return runOutcome(pipeline.Run(ctx, env, options)) })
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
