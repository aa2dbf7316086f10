package install

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
)

// SwitchTools is [Set] for some tools of a server. It reads the filter under the lock, so it keeps what others have changed in it.
func SwitchTools(ctx context.Context, options pipeline.Options, local bool, name string, tools []string, enabled bool) (Changed, error) {
	file, err := Open(ctx, options, local)
	if err != nil {
		return Changed{}, err
	}
	defer file.Close()
	loaded, err := file.Load(ctx, file.Before)
	if err != nil {
		return Changed{}, err
	}
	server, err := file.server(loaded, name)
	if err != nil {
		return Changed{}, err
	}
	allowed := slices.Clone(server.Tools)
	excluded := slices.Clone(server.ExcludeTools)
	for _, tool := range tools {
		switch {
		case allowed != nil && enabled:
			allowed = including(allowed, tool)
			excluded = excluding(excluded, tool)
		case allowed != nil:
			allowed = excluding(allowed, tool)
		case enabled:
			excluded = excluding(excluded, tool)
		default:
			excluded = including(excluded, tool)
		}
	}
	return file.set(ctx, []Setting{Tools(name, allowed), ExcludeTools(name, excluded)})
}

func including(tools []string, tool string) []string {
	if slices.Contains(tools, tool) {
		return tools
	}
	return append(tools, tool)
}

func excluding(tools []string, tool string) []string {
	return slices.DeleteFunc(tools, func(other string) bool { return other == tool })
}
