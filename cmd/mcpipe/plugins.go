package main

import (
	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/emitters/claudesdk"
	"github.com/mcpipe/mcpipe/loaders/claudeplugin"
	"github.com/mcpipe/mcpipe/loaders/github"
	"github.com/mcpipe/mcpipe/loaders/registry"
	"github.com/mcpipe/mcpipe/loaders/storybook"
	"github.com/mcpipe/mcpipe/sdk"
)

// builtinPlugins lists the loaders and emitters in this program. Each runs as a process of its own.
func builtinPlugins() []sdk.Plugin {
	plugins := []sdk.Plugin{
		claudeplugin.Loader{},
		github.Loader{},
		registry.Loader{},
		storybook.Loader{},
		claudesdk.Emitter{},
	}
	for _, client := range clients.All() {
		plugins = append(plugins, client.Loader(), client.Emitter())
	}
	return plugins
}
