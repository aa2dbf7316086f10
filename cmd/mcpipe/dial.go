package main

import (
	"context"

	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/mcpclient"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// clientOptions is how every command reaches servers: with references
// resolved, stored logins and the built-ins. inventory is nil where there is no pipeline.
func (a *app) clientOptions(resolver resolve.Resolver, inventory builtin.Inventory) mcpclient.Options {
	process := a.builtinProcess(resolver, inventory)
	return mcpclient.Options{
		Resolver: resolver, Logger: a.logger, Version: process.Version,
		Authorize: a.logins.Authorize,
		Builtin: func(ctx context.Context, definition sdk.Server) (*server.MCPServer, error) {
			return builtinServers().Start(ctx, definition, process)
		},
	}
}

func (a *app) builtinProcess(resolver resolve.Resolver, inventory builtin.Inventory) builtin.Process {
	return builtin.Process{Version: version(), Logger: a.logger, Resolver: resolver, Logins: a.logins, CacheDir: a.dirs.Cache, Inventory: inventory}
}
