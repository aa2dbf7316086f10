package clients

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func copilot() dialect.Dialect {
	return dialect.Dialect{
		Name: "copilot", Title: "Copilot CLI",
		Files: []dialect.File{
			{Path: ".mcp.json", HidesRest: true},
			{Path: ".github/mcp.json"},
			{Scope: user, Path: "${COPILOT_HOME:-~/.copilot}/mcp-config.json"},
		},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(agentsSkills, ".github/skills", claudeSkills, userAgentsSkills, "${COPILOT_HOME:-~/.copilot}/skills"),
		Managed:    copilotManaged(),
		Transports: typed(),
		Launch:     sdk.Launch{Withholds: exactly(keptFromServersByCopilot()), Folder: sdk.InWorkingFolder, Precedence: projectFirst()},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers",
			Disabled: "disabled", Tools: "tools", ExcludeTools: "excludeTools", Timeout: "timeout",
			OAuth:      copilotOAuth(),
			Connection: []string{"oauth", "oauthClientId", "oauthScopes", "oauthPublicClient", "auth"},
		},
		Syntax: dialect.Syntax{
			Variable: "${NAME}", Bare: true, Defaults: dialect.DefaultIfUnset,
			Fields: []sdk.Field{sdk.FieldCommand, sdk.FieldArgs, sdk.FieldEnv, sdk.FieldCwd, sdk.FieldURL, sdk.FieldHeaders},
		},
		PassesEnv:      true,
		SharesFileWith: []string{"claude-code"},
		Hooks:          dialect.Hooks{ForFile: copilotFile, Read: readCopilot, Write: writeCopilot, Check: checkCopilot, DisabledList: copilotDisabled},
	}
}

func copilotDisabled(config dialect.Config) sdk.DisabledList {
	top := cmp.Or(gitrepo.Top(config.Workspace), config.Workspace)
	return sdk.DisabledList{Path: filepath.Join(top, ".github", "copilot", "settings.local.json"), Keys: []string{"disabledMcpServers"}}
}

func copilotOAuth() dialect.OAuthKeys {
	return dialect.OAuthKeys{ClientID: "oauthClientId", Scopes: "oauthScopes", CallbackPort: "auth.redirectPort"}
}

func copilotFile(d *dialect.Dialect, config *dialect.Config) {
	if isSharedFile(*config) {
		// Copilot calls Claude Code's nested spelling deprecated, but reads it.
		d.ReservedNames = claudeReservedNames()
		d.Keys.OAuth = claudeOAuth()
		d.Keys.OAuth.ServerMetadataURL = ""
		return
	}
	if top := config.Top; inProject(*config) && top != nil && top.Get("mcpServers") == nil {
		for _, member := range top.Members {
			if member.Value.Get("command") != nil || member.Value.Get("url") != nil {
				d.Root = nil // .github/mcp.json may go without the wrapper
			}
		}
	}
}

func readCopilot(r *dialect.Reading) {
	r.Keys.OAuth = copilotOAuth()
	if r.Get("oauthScopes") != nil {
		r.Take("oauth.scopes")
	}
	r.Rename("oauth.clientId", "oauthClientId")
	r.Rename("oauth.callbackPort", "auth.redirectPort")
}

func writeCopilot(w *dialect.Writing) {
	server := &w.Server
	if server.Disabled && isSharedFile(w.Config) {
		w.Skip() // Claude Code would start it
		return
	}
	for _, name := range append(variablesIn(*server), server.Forward...) {
		if withheldByCopilot(name) {
			w.Gap("keeps " + name + " from every server, so use a variable of another name")
		}
	}
	server.VisitValues(func(field sdk.Field, key string, value sdk.Value) {
		if text, isLiteral := value.Literal(); field == sdk.FieldEnv && isLiteral {
			guardAgainstLookup(w, key, text)
		}
	})
	if oauth := server.OAuth; oauth != nil && len(oauth.Scopes) > 0 && len(oauth.ClientID) == 0 {
		ownOAuth(w).Scopes = nil
		w.Gap("takes OAuth scopes only with a client ID")
	}
	writeShared(w, "copilot", "claude-code")
	if address := w.Get("url"); address != nil && !parsesUnexpanded(address.Text) {
		w.Gap("needs a URL that parses before its variables are expanded")
	}
}

// withheldByCopilot reports whether it neither expands the variable nor lets a server inherit it.
func withheldByCopilot(name string) bool {
	return slices.Contains(keptFromServersByCopilot(), name)
}

// guardAgainstLookup covers Copilot's habit of replacing an env value that is the name of a set variable.
func guardAgainstLookup(w *dialect.Writing, key, text string) {
	clause := "replaces the value of " + key + " with the variable of that name"
	switch {
	case slices.Contains([]string{"HOME", "PATH", "USER", "SHELL", "PWD", "LANG", "TERM"}, text):
		w.Gap(clause)
	case envvar.IsName(text):
		w.Caveat(text, "^", clause)
	}
}

func checkCopilot(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	if !inProject(config) {
		settings := filepath.Join(userFolder(config, "COPILOT_HOME", ".copilot"), "settings.json")
		return append(unreadable(config, "Copilot CLI"), listedAsOff(settings, entries, "disabledMcpServers")...)
	}
	diagnostics := unreadable(config, "Copilot CLI", comments, trailingCommas, byteOrderMark)
	trusted := peek(filepath.Join(userFolder(config, "COPILOT_HOME", ".copilot"), "config.json"), "trustedFolders").Strings()
	if !slices.ContainsFunc(trusted, func(folder string) bool { return covers(folder, config) }) {
		diagnostics = append(diagnostics, untrusted(config, "Copilot CLI", "copilot"))
	}
	return diagnostics
}
