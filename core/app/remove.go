package app

import (
	"context"

	"github.com/mcpipe/mcpipe/core/authoring/install"
)

// Removed names the block that [Remove] took out.
type Removed struct {
	Envelope
	Name string `json:"removed"`
}

// Remove takes the named server or source block out of the pipeline at path, or with local out of its personal layer.
func Remove(ctx context.Context, env Env, path, name string, local bool) (Removed, error) {
	file, err := install.Open(ctx, env.Pipeline(path), local)
	if err != nil {
		return Removed{}, err
	}
	defer file.Close()
	notes, err := file.Remove(ctx, name)
	return Removed{NewEnvelope(notes), name}, err
}
