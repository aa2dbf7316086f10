package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
		Launch:     sdk.Launch{Withholds: withheldByGemini, Folder: sdk.InProjectFolder},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers", Disabled: "disabled",
			Tools: "includeTools", ExcludeTools: "excludeTools",
		},
		Syntax: dialect.Syntax{Variable: "${NAME}", Bare: true, Defaults: dialect.DefaultIfUnset},
		// It reads a project's file only when it is started in the project's own folder.
		CwdFromRoot: true,
		Hooks:       dialect.Hooks{Check: checkQoder},
	}
}

// checkQoder follows Qoder's source for an interactive session. `qodercli mcp list` starts a server without approval.
func checkQoder(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	if !inProject(config) {
		return nil
	}
	settings := peek(filepath.Join(config.Settings.Home, ".qoder", "settings.json"), "mcp")
	isHeld := func(entry sdk.Entry) bool {
		isIn := func(list string) bool {
			return slices.ContainsFunc(settings.Get(list).Strings(), func(name string) bool { return strings.EqualFold(name, entry.Key.Name) })
		}
		return isIn("disabledProjectMcpServers") || !settings.Get("enableAllProjectMcpServers").Bool() && !isIn("enabledProjectMcpServers")
	}
	if !slices.ContainsFunc(entries, isHeld) {
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Note, File: config.Path, Obstacle: sdk.ObstacleTrust,
		Summary: "Qoder CLI starts a project's server only once you approve it",
		Remedy:  "Start `qodercli` here and answer its question.",
	}}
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
