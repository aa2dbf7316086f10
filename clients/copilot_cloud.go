package clients

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// cloudPrefix begins the name of each secret that Copilot's cloud agent lets a server use.
const cloudPrefix = "COPILOT_MCP_"

// copilotCloud writes a file that nothing reads: its text is pasted into the repository's settings.
func copilotCloud() dialect.Dialect {
	return dialect.Dialect{
		Name: "copilot-cloud", Title: "Copilot cloud agent",
		Files:      []dialect.File{{Path: ".github/copilot-cloud-mcp.json"}},
		Root:       []string{"mcpServers"},
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {Type: "local"}, sdk.HTTP: {Type: "http"}, sdk.SSE: {Type: "sse"}},
		Keys:       dialect.Keys{Type: "type", Command: "command", Args: "args", Env: "env", Headers: "headers", Tools: "tools"},
		Syntax:     dialect.Syntax{Variable: "${NAME}", Bare: true, Defaults: dialect.DefaultIfUnset},
		Launch:     sdk.Launch{Environment: sdk.FromRemote},
		Import:     dialect.Import{Folder: "."}, // .github shows nothing
		Hooks:      dialect.Hooks{Read: readCopilotCloud, Write: writeCopilotCloud, Check: checkCopilotCloud},
	}
}

func renameVariables(server sdk.Server, rename func(string) string) sdk.Server {
	return server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			if part.Kind == sdk.PartVariable {
				value[i].Text = rename(part.Text)
			}
		}
		return value
	})
}

// namesSecret finds the older spelling of a secret in env: its bare name.
func namesSecret(value sdk.Value) bool {
	text, isLiteral := value.Literal()
	return isLiteral && strings.HasPrefix(text, cloudPrefix) && envvar.IsName(text)
}

func readCopilotCloud(r *dialect.Reading) {
	r.Described()
	for name, value := range r.Server.Env {
		if namesSecret(value) {
			r.Server.Env[name] = sdk.Variable(value.String())
		}
	}
	r.Server = renameVariables(r.Server, func(name string) string { return strings.TrimPrefix(name, cloudPrefix) })
}

func writeCopilotCloud(w *dialect.Writing) {
	refuseEmptyToolList(w)
	for _, name := range w.Server.Forward {
		if w.Server.Env == nil {
			w.Server.Env = map[string]sdk.Value{}
		}
		if _, set := w.Server.Env[name]; !set {
			w.Server.Env[name] = sdk.VariableOr(name, "")
		}
	}
	w.Server.Forward = nil
	for _, value := range w.Server.Env {
		if namesSecret(value) {
			w.Gap("would take literal text in env for the name of a secret")
		}
	}
	w.Server = renameVariables(w.Server, func(name string) string { return cloudPrefix + strings.TrimPrefix(name, cloudPrefix) })
	alwaysArgs(w)
	if w.Get("tools") == nil {
		w.Set("tools", []string{"*"})
	}
}

// checkCopilotCloud says what to do with the file, whenever its entries change.
func checkCopilotCloud(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	changed := false
	var secrets []string
	reference := regexp.MustCompile(`\$\{(` + cloudPrefix + `\w+)`)
	for _, entry := range entries {
		present := config.Top.Get("mcpServers", entry.Key.Name)
		changed = changed || present == nil || entry.SameAs == nil && !jsonobject.Equal(present.JSON(), entry.Value)
		for _, match := range reference.FindAllSubmatch(entry.Value, -1) {
			secrets = append(secrets, string(match[1]))
		}
	}
	if !changed && len(config.Top.Get("mcpServers").Members) == len(entries) {
		return nil
	}
	remedy := "Paste it into the repository's MCP configuration, under Settings > Copilot. For a bridged server, install mcpipe in copilot-setup-steps.yml."
	if len(secrets) > 0 {
		slices.Sort(secrets)
		remedy += "\nGive Copilot these secrets or variables: " + strings.Join(slices.Compact(secrets), ", ") + "."
	}
	return sdk.Diagnostics{{Severity: sdk.Note, File: config.Path, Summary: "Copilot cloud agent does not read this file", Remedy: remedy}}
}
