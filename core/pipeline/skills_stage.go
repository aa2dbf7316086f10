package pipeline

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
)

// skillsStage works out the copies of the skills, from the folders that the targets' emitters named.
func skillsStage(ctx context.Context, loaded *Loaded, targets []*emit.Target, cacheDir string) skills.Result {
	in := skills.Input{
		Root: loaded.Config.Root, Cache: cacheDir, Layers: loaded.layers.configs(), Packages: loaded.packages,
		Locked:   plan.RecordedSkills(loaded.Config.Path, loaded.Lock, &state.Machine{}),
		Recorded: plan.RecordedSkills(loaded.Config.Path, loaded.Lock, &loaded.machine),
		Committable: func(path string) bool {
			committable, err := gitrepo.Committable(ctx, path)
			return committable || err != nil
		},
	}
	for _, block := range loaded.Config.Targets {
		if block.IsManaged() {
			continue
		}
		// A target's first result is the one in its own scope.
		at := slices.IndexFunc(targets, func(t *emit.Target) bool { return t.ID == block.ID })
		if at >= 0 && !targets[at].Failed() {
			in.Targets = append(in.Targets, targets[at])
		} else if !block.Layer.Personal {
			in.Partial = true
		}
	}
	placed := skills.Place(in)
	// An include that failed may hold the skills block or a target, so no copy may go.
	if slices.ContainsFunc(loaded.layers.team.All(), func(file *include.File) bool { return file.Config == nil }) {
		placed.Partial = true
		placed.Folders = nil
	}
	return placed
}
