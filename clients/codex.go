package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

const (
	codexBearer     = "bearer_token_env_var"
	codexEnvHeaders = "env_http_headers"
)

func codex() dialect.Dialect {
	return dialect.Dialect{
		Name: "codex", Title: "Codex",
		Files:      []dialect.File{{Path: ".codex/config.toml"}, {Scope: user, Path: "${CODEX_HOME:-~/.codex}/config.toml"}},
		Format:     sdk.TOML,
		Root:       []string{"mcp_servers"},
		Skills:     skillsIn(agentsSkills, ".codex/skills", userAgentsSkills, "${CODEX_HOME:-~/.codex}/skills"),
		Managed:    codexManaged(),
		Transports: untyped(sdk.Stdio, sdk.HTTP),
		Launch:     sdk.Launch{Keeps: keptByCodex(), Folder: sdk.InWorkingFolder, Precedence: projectFirst()},
		Keys: dialect.Keys{
			Command: "command", Args: "args", Env: "env", Forward: "env_vars", Cwd: "cwd", Headers: "http_headers",
			Enabled: "enabled", Tools: "enabled_tools", ExcludeTools: "disabled_tools", Timeout: "tool_timeout_sec",
			OAuth:      dialect.OAuthKeys{ClientID: "oauth.client_id", Scopes: "scopes", CallbackPort: "oauth.callback_port"},
			Connection: []string{codexBearer, codexEnvHeaders, "bearer_token", "oauth_resource"},
		},
		Timeouts:       dialect.Timeouts{Unit: time.Second, Fractions: true},
		IllegalInName:  `[^A-Za-z0-9_:@/.-]`,
		ForwardsUnset:  true,
		ListsToolsOnce: true,
		// Where "tools" is a table, it holds each tool's approval mode.
		Import: dialect.Import{ApprovalTables: []string{"tools"}},
		Hooks:  dialect.Hooks{Read: readCodex, Write: writeCodex, Check: checkCodex, Installed: codexPlugins},

		BlanketApprovals: approvesAllTools("default_tools_approval_mode", "approve"),
	}
}

func readCodex(r *dialect.Reading) {
	r.Server.Transport = sdk.HTTP // unless it has a command
	r.Described()
	if r.Server.Transport != sdk.HTTP {
		return
	}
	set := func(header string, value sdk.Value) {
		if r.Server.Headers == nil {
			r.Server.Headers = map[string]sdk.Value{}
		}
		r.Server.Headers[header] = value
	}
	if headers := r.Take(codexEnvHeaders); headers != nil {
		for _, header := range headers.Members {
			set(header.Key, sdk.Variable(header.Value.String()))
		}
	}
	if name := r.Take(codexBearer).String(); name != "" {
		set("Authorization", sdk.Join(sdk.Text("Bearer "), sdk.Variable(name)))
	}
}

// writeCodex spells the only references that Codex has in headers: a bearer token, and a whole value.
func writeCodex(w *dialect.Writing) {
	bearer, whole := "", map[string]string{}
	for header, value := range w.Server.Headers {
		if name, ok := wholeVariable(value, "Bearer "); ok && strings.EqualFold(header, "Authorization") {
			bearer = name
			delete(w.Server.Headers, header)
		} else if name, ok := wholeVariable(value, ""); ok {
			whole[header] = name
			delete(w.Server.Headers, header)
		}
	}
	w.Described()
	if bearer != "" {
		w.Set(codexBearer, bearer)
	}
	if len(whole) > 0 {
		w.Set(codexEnvHeaders, whole)
	}
}

func checkCodex(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	otherFile := filepath.Join(userFolder(config, "CODEX_HOME", ".codex"), "config.toml")
	if !inProject(config) {
		otherFile = filepath.Join(config.Workspace, ".codex", "config.toml")
	}
	if otherFile == config.Path {
		return nil // the project is the home folder
	}
	var diagnostics sdk.Diagnostics
	other := peek(otherFile)
	for _, entry := range entries {
		theirs := other.Get("mcp_servers", entry.Key.Name)
		if theirs == nil {
			continue
		}
		ours, _ := document.Parse("", entry.Value, sdk.JSON) // the emitter has just encoded it
		inUser, project := theirs, ours
		if !inProject(config) {
			inUser, project = ours, theirs
		}
		if effect := mergeEffect(inUser, project); effect != "" {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, File: otherFile, Line: theirs.Line, Server: entry.Server, Obstacle: sdk.ObstacleScope,
				Summary: fmt.Sprintf("Codex merges the user's and the project's server %q field by field, so %s", entry.Key.Name, effect),
				Remedy:  "Rename or remove one of the two.",
			})
		}
	}
	isTrusted := func(project document.Member) bool {
		return covers(project.Key, config) && project.Value.Get("trust_level").String() == "trusted"
	}
	if projects := other.Get("projects"); inProject(config) && (projects == nil || !slices.ContainsFunc(projects.Members, isTrusted)) {
		diagnostics = append(diagnostics, untrusted(config, "Codex", "codex"))
	}
	return diagnostics
}

// mergeEffect says what goes wrong when a project's entry is laid over the user's, if anything does.
func mergeEffect(inUser, project *document.Node) string {
	has := func(key string) bool { return inUser.Get(key) != nil || project.Get(key) != nil }
	if has("command") && has("url") {
		return "it finds a command beside a url, and refuses to start at all"
	}
	if project.Get("command") == nil && project.Get("url") == nil {
		return "" // the project only adjusts the user's server
	}
	isApproval := func(key string) bool { return key == "tools" || strings.HasPrefix(key, "tools.") }
	if inherited := slices.DeleteFunc(missingKeys(inUser, project, ""), isApproval); len(inherited) > 0 {
		return "the project's inherits " + strings.Join(inherited, ", ")
	}
	return ""
}

func missingKeys(from, in *document.Node, prefix string) []string {
	var keys []string
	for _, member := range from.Members {
		if found := in.Get(member.Key); found == nil {
			keys = append(keys, prefix+member.Key)
		} else {
			keys = append(keys, missingKeys(member.Value, found, prefix+member.Key+".")...)
		}
	}
	return keys
}
