package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// claudeProjectVariable holds the folder that Claude Code was started in.
const claudeProjectVariable = "CLAUDE_PROJECT_DIR"

// scopeLocal is Claude Code's third scope: one project's servers, kept in the user's file.
const scopeLocal = "local"

func claudeCode() dialect.Dialect {
	return dialect.Dialect{
		Name: "claude-code", Title: "Claude Code",
		Files: []dialect.File{
			{Path: ".mcp.json"},
			{Scope: user, Path: "${CLAUDE_CONFIG_DIR:-~}/.claude.json"},
			{Scope: scopeLocal, Path: "${CLAUDE_CONFIG_DIR:-~}/.claude.json"},
		},
		Root:       []string{"mcpServers"},
		RootOnly:   true, // ~/.claude.json also holds the history of every project
		Skills:     skillsIn(claudeSkills, "${CLAUDE_CONFIG_DIR:-~/.claude}/skills"),
		Managed:    claudeManaged(),
		Transports: typed(),
		Launch:     sdk.Launch{Folder: sdk.InWorkingFolder, Precedence: []string{scopeLocal, sdk.ScopeProject, user}, NoBatchFiles: true},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Headers: "headers", HeadersHelper: "headersHelper", Timeout: "timeout",
			OAuth: claudeOAuth(), Connection: []string{"oauthClientId", "oauthScopes"},
		},
		Syntax: dialect.Syntax{
			Variable: "${NAME}", Defaults: dialect.DefaultIfUnset,
			Fields: []sdk.Field{sdk.FieldCommand, sdk.FieldArgs, sdk.FieldEnv, sdk.FieldURL, sdk.FieldHeaders},
		},
		Timeouts:       dialect.Timeouts{Min: time.Second},
		PassesEnv:      true,
		ReservedNames:  claudeReservedNames(),
		SharesFileWith: []string{"copilot"},
		PersonalScope:  scopeLocal,
		Import:         dialect.Import{Default: true, Folder: ".claude", PluginLoader: "claude-plugin", PluginManifest: ".claude-plugin/plugin.json"},

		BlanketApprovals: claudeApprovals(),
		Hooks: dialect.Hooks{
			ForFile: func(d *dialect.Dialect, config *dialect.Config) {
				if config.Settings.Scope == scopeLocal {
					d.Root = []string{"projects", claudeProject(*config), "mcpServers"}
				}
			},
			Read: readClaude, Write: writeClaude, Check: checkClaude, Installed: claudePlugins,
			DisabledList: func(config dialect.Config) sdk.DisabledList {
				return sdk.DisabledList{Path: claudeUserFile(config), Keys: []string{"projects", claudeProject(config), "disabledMcpServers"}}
			},
		},
	}
}

func claudeUserFile(config dialect.Config) string {
	return filepath.Join(userFolder(config, "CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

// claudeProject is a project's key in the user's file. All folders and worktrees of a repository share one.
func claudeProject(config dialect.Config) string {
	key := filepath.ToSlash(cmp.Or(gitrepo.MainTop(config.Workspace), config.Workspace))
	drive := filepath.VolumeName(key)
	if len(drive) != len("C:") {
		return key
	}
	// The key has the drive's letter as Claude Code was given it, and VS Code gives it in lower case.
	lower := strings.ToLower(drive) + key[len(drive):]
	if peek(claudeUserFile(config), "projects", key) == nil && peek(claudeUserFile(config), "projects", lower) != nil {
		return lower
	}
	return key
}

func claudeOAuth() dialect.OAuthKeys {
	return dialect.OAuthKeys{
		ClientID: "oauth.clientId", ScopeText: "oauth.scopes", CallbackPort: "oauth.callbackPort", ServerMetadataURL: "oauth.authServerMetadataUrl",
	}
}

func claudeReservedNames() []string { return []string{"workspace", "computer-use", "claude-in-chrome"} }

// readClaude also reads two fields that Claude Code ignores, and whose meaning is plain.
func readClaude(r *dialect.Reading) {
	r.Keys.Description, r.Keys.Cwd = "description", "cwd"
	if r.Get("oauth.clientId") != nil { // these repeat it for Copilot CLI
		r.Take("oauthClientId")
		r.Take("oauthScopes")
	}
}

func writeClaude(w *dialect.Writing) {
	for _, name := range variablesIn(w.Server, sdk.FieldURL, sdk.FieldHeaders) {
		if BlankedByClaude(name) {
			w.Gap("blanks " + name + " in a URL or header")
		}
	}
	for _, name := range variablesIn(w.Server, sdk.FieldHeaders) {
		w.Caveat(name, `\$\{`, "expands headers twice, and will change the ${...} inside "+name)
	}
	writeShared(w, "claude-code", "copilot")
}

// BlankedByClaude reports whether Claude Code expands the variable to nothing in a URL or header.
func BlankedByClaude(name string) bool {
	return slices.Contains([]string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "NPM_TOKEN"}, name)
}

func checkClaude(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	diagnostics := unreadable(config, "Claude Code", comments, trailingCommas)
	if !inProject(config) {
		return diagnostics
	}
	diagnostics = append(diagnostics, rejectedInClaude(config, entries)...)
	var decided []string
	for _, settings := range []*document.Node{
		peek(filepath.Join(userFolder(config, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json")),
		peek(filepath.Join(config.Workspace, ".claude", "settings.json")),
		peek(filepath.Join(config.Workspace, ".claude", "settings.local.json")),
		peek(claudeUserFile(config), "projects", claudeProject(config)),
	} {
		if settings.Get("enableAllProjectMcpServers").Bool() {
			return diagnostics
		}
		decided = slices.Concat(decided, settings.Get("enabledMcpjsonServers").Strings(), settings.Get("disabledMcpjsonServers").Strings())
	}
	if !slices.ContainsFunc(entries, func(entry sdk.Entry) bool { return !slices.Contains(decided, entry.Key.Name) }) {
		return diagnostics
	}
	return append(diagnostics, sdk.Diagnostic{
		Severity: sdk.Note, File: config.Path, Obstacle: sdk.ObstacleTrust,
		Summary: "Claude Code loads a project's servers only once you trust the folder and approve them",
		Remedy:  "Start `claude` here and answer its questions.",
	})
}
