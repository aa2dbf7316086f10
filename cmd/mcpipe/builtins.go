package main

import "github.com/mcpipe/mcpipe/core/builtin"

// builtinServers lists the MCP servers that run inside this program.
func builtinServers() *builtin.Registry {
	return builtin.Default()
}
