package app

import (
	"context"

	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
)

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
