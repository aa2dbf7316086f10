package app

import (
	"context"

	"github.com/mcpipe/mcpipe/core/pipeline"
)

// Reviewed is a plan that someone may look at for a while before they apply it.
type Reviewed struct {
	Changes
	// Digest is for [pipeline.RunOptions.Expect], with which [Run] applies this plan or none.
	Digest string `json:"digest"`
}

// Review is [Check] with the plan's digest.
func Review(ctx context.Context, env Env, options pipeline.RunOptions) (Reviewed, error) {
	result, err := pipeline.Plan(ctx, env, options)
	if err != nil {
		return Reviewed{}, runFailure(result, err)
	}
	return Reviewed{changesOf(result, true), result.Digest()}, nil
}
