package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
)

// Names are what a user may type after a command. A list may repeat a name.
type Names struct {
	Servers  []string
	Targets  []string
	Profiles []string
	Includes []string
	// Blocks are the server and source blocks of the pipeline and its personal layer.
	Blocks []string
}

// KnownNames reads a project's names from its layers and from the records of earlier runs. It leaves out what it cannot read.
// Pressing Tab in a stranger's checkout must not run its plugins, so it starts none, and fetches nothing.
func KnownNames(ctx context.Context, options Options) Names {
	parsed, _ := config.Read(options.Path)
	if parsed == nil {
		return Names{}
	}
	lock, err := state.ReadLock(options.Path, nil)
	if err != nil {
		lock = &state.Lock{}
	}
	store := state.NewStore(options.Dirs.State, parsed.Path)
	machine, _ := store.Read()
	options.noFetch = true
	layers, _ := readLayers(ctx, options, parsed, lock, store)

	names := Names{
		Servers:  recordedServers(lock, machine),
		Profiles: slices.Collect(maps.Keys(layers.profiles(true))),
	}
	for _, file := range layers.all() {
		if file.Name != "" {
			names.Includes = append(names.Includes, file.Name)
		}
		if file.Config == nil {
			continue
		}
		for _, server := range file.Config.Servers {
			if !config.MatchesAny(file.Block.Exclude, server.Name) {
				names.Servers = append(names.Servers, server.Name)
			}
		}
		if file.Name == "" {
			names.Blocks = append(names.Blocks, blockNames(file.Config)...)
		}
	}
	for _, target := range layers.effective().Targets {
		names.Targets = append(names.Targets, target.Type, cmp.Or(target.Label, target.ID))
	}
	return names
}

func blockNames(file *config.Pipeline) (names []string) {
	for _, server := range file.Servers {
		names = append(names, server.Name)
	}
	for _, source := range file.Sources {
		names = append(names, source.Name())
	}
	return names
}

// recordedServers lists the servers that sources and includes gave in earlier runs.
func recordedServers(lock *state.Lock, machine *state.Machine) (names []string) {
	for _, included := range lock.Includes {
		names = slices.AppendSeq(names, maps.Keys(included.Servers))
	}
	for _, file := range lock.Files {
		for _, entry := range file.Entries {
			names = append(names, entry.Server)
		}
	}
	for _, source := range machine.Sources {
		names = append(names, source.Servers...)
	}
	return names
}
