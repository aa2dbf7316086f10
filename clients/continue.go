package clients

import (
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func continueDev() dialect.Dialect {
	const folder = ".continue/mcpServers/"
	return dialect.Dialect{
		Name: "continue", Title: "Continue",
		Files: []dialect.File{
			{Path: folder + "mcpipe.yaml"},
			{Path: folder + "*.yaml"},
			{Path: folder + "*.yml"},
			{Path: folder + "*.json"},
			{Scope: user, Path: "${CONTINUE_GLOBAL_DIR:-~/.continue}/config.yaml"},
		},
		Format: sdk.YAML,
		Seed:   "name: MCP servers\nversion: 0.0.1\nschema: v1\n",
		Root:   []string{"mcpServers"}, List: true,
		Skills:     skillsIn(".continue/skills", "~/.continue/skills"),
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {Type: "streamable-http"}, sdk.SSE: {Type: "sse"}},
		Launch:     sdk.Launch{Environment: sdk.FromLoginShell},
		Keys: dialect.Keys{
			Name: "name", Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "requestOptions.headers",
			Connection: []string{"apiKey"},
		},
		Syntax: dialect.Syntax{Variable: "${{ secrets.NAME }}", Other: `\$\{\{[^}]*\}\}`},
		Hooks:  dialect.Hooks{ForFile: continueFile, Write: writeContinue, Check: checkContinue},
	}
}

func continueFile(d *dialect.Dialect, config *dialect.Config) {
	if filepath.Ext(config.Path) == ".json" { // these have Claude's shape
		d.Seed = ""
		d.List = false
		d.Transports = typed()
		d.Keys = dialect.Keys{Type: "type", Command: "command", Args: "args", Env: "env", Headers: "headers"}
		d.Syntax = dialect.Syntax{Variable: "${NAME}", Fields: []sdk.Field{sdk.FieldEnv}}
	}
}

// writeContinue names only the variables that the server needs, since Continue does not start
// one whose entry names an unset variable. The command line passes the others on by itself.
func writeContinue(w *dialect.Writing) {
	var required []string
	if w.Server.Bridge != nil {
		required = w.Server.Bridge.Required
	}
	for _, name := range w.Server.Forward {
		if !slices.Contains(required, name) {
			w.Caveat(name, ".", "passes the optional variable "+name+" on in its command line, but not in its extension")
		}
	}
	w.Server.Forward = required
}

func checkContinue(config dialect.Config, _ []sdk.Entry) sdk.Diagnostics {
	if !inProject(config) {
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Note, File: config.Path,
		Summary: "Continue reads a project's servers in its extension, but not in its command line",
		Remedy:  "For `cn`, set scope = \"user\" on the target.",
	}}
}
