package app

import (
	"context"

	"github.com/mcpipe/mcpipe/core/authoring/install"
)

// FormatOptions are the options of [Format].
type FormatOptions struct {
	Path string
	// Check changes nothing.
	Check bool
}

// Formatted lists the files whose layout changed, or would change.
type Formatted struct {
	Envelope
	Changed bool     `json:"changed"`
	Files   []string `json:"files"`
}

// Format lays out a pipeline and its personal layer in the standard way.
func Format(ctx context.Context, env Env, options FormatOptions) (Formatted, error) {
	files, err := install.Format(ctx, env.Pipeline(options.Path), !options.Check)
	return Formatted{NewEnvelope(nil), len(files) > 0, append([]string{}, files...)}, err
}
