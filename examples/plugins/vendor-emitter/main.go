// Command mcpipe-emitter-quill writes the TOML settings of Quill, an editor made up for this example.
package main

import (
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func main() { sdk.Serve(quill().Emitter()) }

// quill has no SSE, no defaults for variables and no deny-list, so mcpipe bridges servers that need them.
func quill() dialect.Dialect {
	return dialect.Dialect{
		Name:    "quill",
		Title:   "Quill",
		Version: "1.0.0",
		// It has no hook that reads a file, so mcpipe may reuse its replies.
		Cacheable: true,
		Files: []dialect.File{
			{Scope: sdk.ScopeProject, Path: ".quill/settings.toml"},
			{Scope: sdk.ScopeUser, Path: "${QUILL_HOME:-~/.quill}/settings.toml"},
		},
		Root: []string{"assistant", "servers"},
		Transports: map[sdk.Transport]dialect.Form{
			sdk.Stdio: {Type: "local"},
			sdk.HTTP:  {Type: "remote", URL: "endpoint"},
		},
		Keys: dialect.Keys{
			Type:    "kind",
			Command: "run", // With no Args key, this is one list of the program and its arguments.
			Env:     "variables",
			Cwd:     "folder",
			Headers: "headers",
			Enabled: "active",
			Tools:   "only_tools",
			Timeout: "timeout_seconds",
		},
		Syntax:        dialect.Syntax{Variable: "{{env.NAME}}", ProjectRoot: "{{project}}"},
		Timeouts:      dialect.Timeouts{Unit: time.Second},
		PassesEnv:     true,
		IllegalInName: `[^A-Za-z0-9_-]`,
	}
}
