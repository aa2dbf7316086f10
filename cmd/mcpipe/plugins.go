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
	return append(clients.Plugins(),
		claudeplugin.Loader{},
		github.Loader{},
		registry.Loader{},
		storybook.Loader{},
		claudesdk.Emitter{},
	)
}
