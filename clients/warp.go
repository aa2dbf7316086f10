package clients

import (
	"bytes"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func warp() dialect.Dialect {
	return dialect.Dialect{
		Name: "warp", Title: "Warp",
		Files:      []dialect.File{{Path: ".warp/.mcp.json"}, {Scope: user, Path: "~/.warp/.mcp.json"}},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(agentsSkills, userAgentsSkills),
		Transports: untyped(sdk.Stdio, sdk.HTTP, sdk.SSE),
		Keys:       dialect.Keys{Command: "command", Args: "args", Env: "env", Cwd: "working_directory", Headers: "headers"},
		// It expands ${NAME}, but starts none of a file's servers if one such variable is unset. So those are read, and never written.
		Syntax: dialect.Syntax{Other: `\$\{[^}]+\}`, ReadOther: func(match string) (sdk.Value, bool) {
			name := match[2 : len(match)-1]
			return sdk.Variable(name), envvar.IsName(name)
		}},
		PassesEnv: true,
		Launch: sdk.Launch{
			Environment: sdk.FromLoginShell,
			Approval:    "Switch each of them on under Settings > Agents > MCP servers, after every start of Warp.",
		},
		Hooks: dialect.Hooks{Write: writeWarp},
	}
}

func writeWarp(w *dialect.Writing) {
	for _, name := range slices.Sorted(maps.Keys(w.Server.Env)) {
		if w.Server.Env[name].String() == "" {
			w.Gap("leaves out the empty variable " + name)
		}
	}
	alwaysArgs(w)
	hasReference := func(key string) bool { return w.Get(key) != nil && bytes.Contains(w.Get(key).JSON(), []byte("${")) }
	if slices.ContainsFunc([]string{"command", "args", "env", "working_directory", "url", "headers"}, hasReference) {
		w.Refuse("starts none of a file's servers if one ${NAME} in it is unset")
	}
}
