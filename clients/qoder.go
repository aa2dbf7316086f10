package clients

import (
	"regexp"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func qoder() dialect.Dialect {
	return dialect.Dialect{
		Name: "qoder", Title: "Qoder CLI",
		// It reads .mcp.json too, which is Claude Code's to write. See suitQoder.
		Files:      []dialect.File{{Path: ".qoder/settings.json"}, {Scope: user, Path: "~/.qoder/settings.json"}},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(".qoder/skills", "~/.qoder/skills"),
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {Type: "http"}, sdk.SSE: {Type: "sse"}},
		Launch: sdk.Launch{
			Withholds: withheldByGemini, Folder: sdk.InProjectFolder,
			Approval: "Start `qodercli` here, and approve each server that it asks about.",
		},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers", Disabled: "disabled",
			Tools: "includeTools", ExcludeTools: "excludeTools",
		},
		Syntax: dialect.Syntax{Variable: "${NAME}", Bare: true, Defaults: dialect.DefaultIfUnset},
		// It reads a project's file only when it is started in the project's own folder.
		CwdFromRoot: true,
	}
}

// suitQoder adjusts an entry of .mcp.json, which in Qoder beats the entry of its own file.
func suitQoder(w *dialect.Writing) {
	if len(variablesIn(w.Server, sdk.FieldCommand, sdk.FieldArgs)) > 0 {
		w.Gap("shares its file with Qoder CLI, which expands no variable in args there")
	}
	if hasText(w.Server, regexp.MustCompile(`\$\w`)) {
		w.Gap("shares its file with Qoder CLI, which would take a literal $ for a reference")
	}
	// It withholds a variable that looks secret, unless the entry names it.
	for _, name := range w.Server.Forward {
		if _, set := w.Server.Env[name]; set {
			continue
		}
		value := sdk.VariableOr(name, "")
		if w.Server.Bridge != nil && slices.Contains(w.Server.Bridge.Required, name) {
			value = sdk.Variable(name)
		}
		setEnv(w, name, value)
	}
}
