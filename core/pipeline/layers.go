package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// layers are the files of a project.
type layers struct {
	team *include.File
	// local is nil if there is no personal layer.
	local *include.File
	// personal is this checkout's record of personal choices.
	personal state.Personal
}

// all lists the files, weakest first.
func (l layers) all() []*include.File {
	if l.local == nil {
		return l.team.All()
	}
	return append(l.team.All(), l.local.All()...)
}

// configs is [layers.all] without the includes that failed.
func (l layers) configs() (configs []*config.Pipeline) {
	for _, file := range l.all() {
		if file.Config != nil {
			configs = append(configs, file.Config)
		}
	}
	return configs
}

// readLayers is the include stage. It reads the personal layer, and all that it and the pipeline include.
// The diagnostics are mistakes that make the whole project unusable.
func readLayers(ctx context.Context, options Options, parsed *config.Pipeline, lock *state.Lock, store state.Store) (layers, sdk.Diagnostics) {
	var l layers
	var err error
	resolving := include.Options{Pins: lock.Includes, Unpin: options.UnpinInclude, CacheDir: options.Dirs.Cache, Offline: options.Offline, NoFetch: options.noFetch}
	l.team, err = include.Resolve(ctx, parsed, resolving)
	if err == nil {
		l.personal, err = store.ReadPersonal()
	}
	if err != nil {
		return l, sdk.Diagnostics{sdk.Failure(err)}
	}
	local, mistakes := readLocal(options, parsed.Root)
	if local == nil {
		return l, mistakes
	}
	resolving.Pins = l.personal.Includes
	l.local, err = include.Resolve(ctx, local, resolving)
	if err != nil {
		return l, sdk.Diagnostics{sdk.Failure(err)}
	}
	return l, nil
}

// readLocal returns nil if there is no personal layer, or if it has a mistake.
func readLocal(options Options, root string) (*config.Pipeline, sdk.Diagnostics) {
	path := config.LocalPath(options.Path)
	if options.LocalText != nil && !options.TeamOnly {
		return config.LocalLayer(root).Parse(path, options.LocalText)
	}
	if _, err := depend.Stat(path); options.TeamOnly || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return config.LocalLayer(root).Read(path)
}

// effective returns the pipeline with the sources of every layer, and with the targets that count.
func (l layers) effective() *config.Pipeline {
	pipeline := *l.team.Config
	pipeline.Sources = nil
	pipeline.Ignore = nil
	for _, layer := range l.configs() {
		pipeline.Sources = append(pipeline.Sources, layer.Sources...)
		pipeline.Ignore = append(pipeline.Ignore, layer.Ignore...)
	}
	// Included targets start mcpipe in the way that came with them.
	for _, file := range l.team.All() {
		if file.Config != nil && file.Config.Bridge != nil && (file == l.team || len(l.team.Config.Targets) == 0) {
			pipeline.Bridge = file.Config.Bridge
		}
		if file.Config != nil && file != l.team {
			pipeline.Systems = slices.Concat(pipeline.Systems, file.Config.Systems)
		}
	}
	pipeline.Targets = targetsOf(l.team)
	if l.local == nil {
		return &pipeline
	}
	for _, target := range targetsOf(l.local) {
		id := target.ID
		for n := 2; slices.Contains(targetIDs(pipeline.Targets), target.ID); n++ {
			target.ID = id + "#" + strconv.Itoa(n)
		}
		pipeline.Targets = append(pipeline.Targets, target)
	}
	return &pipeline
}

// targetsOf returns a file's own targets, or if it has none, those of its includes. Of two with one ID, the later stays.
func targetsOf(file *include.File) []config.Target {
	if file.Config == nil {
		return nil
	}
	targets := slices.Clone(file.Config.Targets)
	if len(targets) > 0 {
		return targets
	}
	for _, included := range file.Includes {
		for _, target := range targetsOf(included) {
			targets = append(slices.DeleteFunc(targets, func(t config.Target) bool { return t.ID == target.ID }), target)
		}
	}
	return targets
}

// mayLackTargets reports whether an include that failed may hold the file's targets.
func mayLackTargets(file *include.File) bool {
	return file.Config == nil || len(file.Config.Targets) == 0 && slices.ContainsFunc(file.Includes, mayLackTargets)
}

func (l layers) diagnostics() (diagnostics sdk.Diagnostics) {
	for _, file := range l.all() {
		diagnostics = append(diagnostics, file.Diagnostics...)
	}
	return diagnostics
}

// files lists those whose change could change the layers, the pipeline first.
func (l layers) files(store state.Store) []string {
	paths := LayerFiles(l.team.Path, store)
	for _, file := range l.all() {
		if file.Name != "" && file.Path != "" {
			paths = append(paths, file.Path, state.LockPath(file.Path))
		}
	}
	return paths
}

// LayerFiles lists a pipeline and the files of its personal choices, which need not exist.
func LayerFiles(path string, store state.Store) []string {
	return []string{path, config.LocalPath(path), store.PersonalPath()}
}

// outsideCache turns a line of a file from git into that of the include block which brings the file in.
func (l layers) outsideCache(at config.Position) config.Position {
	for _, file := range l.all() { // a file comes before the one that includes it
		if file.Path == at.File && file.Layer.Checkout != "" {
			at = file.Block.Position
		}
	}
	return at
}
