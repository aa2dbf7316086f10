package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func gemini() dialect.Dialect {
	return dialect.Dialect{
		Name: "gemini", Title: "Gemini CLI",
		Files:      []dialect.File{{Path: ".gemini/settings.json"}, {Scope: user, Path: "${GEMINI_CLI_HOME:-~}/.gemini/settings.json"}},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(agentsSkills, ".gemini/skills", "${GEMINI_CLI_HOME:-~}/.agents/skills", "${GEMINI_CLI_HOME:-~}/.gemini/skills"),
		Managed:    geminiManaged(),
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {Type: "http"}, sdk.SSE: {Type: "sse"}},
		Launch:     sdk.Launch{Withholds: withheldByGemini, Folder: sdk.InProjectFolder, Precedence: projectFirst()},
		Keys:       geminiKeys(),
		Syntax:     dialect.Syntax{Variable: "${NAME}", Bare: true, Defaults: dialect.DefaultIfUnset},
		// It reads a project's file only when it is started in the project's own folder.
		CwdFromRoot: true,
		Hooks:       dialect.Hooks{Read: readGemini, Write: writeGemini, Check: checkGemini, Env: []string{"GEMINI_CLI_TRUST_WORKSPACE"}},

		BlanketApprovals: approvesAllTools("trust", "true"),
	}
}

func geminiKeys() dialect.Keys {
	return dialect.Keys{
		Type: "type", Description: "description", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers",
		Tools: "includeTools", ExcludeTools: "excludeTools", Timeout: "timeout",
		OAuth:      dialect.OAuthKeys{ClientID: "oauth.clientId", ClientSecret: "oauth.clientSecret", Scopes: "oauth.scopes"},
		Connection: []string{"httpUrl", "tcp", "authProviderType", "targetAudience", "targetServiceAccount"},
	}
}

func readGemini(r *dialect.Reading) {
	if r.Get("httpUrl") != nil {
		r.Rename("httpUrl", "url")
		r.Server.Transport = sdk.HTTP
	}
	readGeminiFamily(r)
}

func writeGemini(w *dialect.Writing) {
	for _, name := range append(variablesIn(w.Server, sdk.FieldEnv, sdk.FieldHeaders), w.Server.Forward...) {
		w.Caveat(name, `\$[A-Za-z_{]|\\\$`, "expands env and headers twice, and will change "+name+" at its $")
	}
	w.Server.VisitValues(func(field sdk.Field, _ string, value sdk.Value) {
		isChanged := func(part sdk.Part) bool {
			return part.Kind == sdk.PartText && (strings.Contains(part.Text, "${") || strings.Contains(part.Text, `\$`))
		}
		if (field == sdk.FieldEnv || field == sdk.FieldHeaders) && slices.ContainsFunc(value, isChanged) {
			w.Gap(fmt.Sprintf("would change the literal $ in %s", field))
		}
	})
	writeGeminiFamily(w)
}

const (
	geminiCallbackStart = "http://localhost:"
	geminiCallbackEnd   = "/oauth/callback"
)

// readGeminiFamily reads what Gemini CLI and its fork Qwen Code have in common.
func readGeminiFamily(r *dialect.Reading) {
	r.Described()
	r.Server.Disabled = slices.Contains(r.Config.Top.Get("mcp", "excluded").Strings(), r.Server.Name)
	address := r.Get("oauth.redirectUri").String()
	if port, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(address, geminiCallbackStart), geminiCallbackEnd)); err == nil {
		oauthOf(r).CallbackPort = port
		r.Take("oauth.redirectUri")
	}
	if r.Server.OAuth != nil && r.Get("oauth.enabled").Bool() {
		r.Take("oauth.enabled")
	}
}

func writeGeminiFamily(w *dialect.Writing) {
	port := 0
	if oauth := ownOAuth(w); oauth != nil {
		port, oauth.CallbackPort = oauth.CallbackPort, 0
	}
	w.Described()
	if port != 0 {
		w.Set("oauth.redirectUri", geminiCallbackStart+strconv.Itoa(port)+geminiCallbackEnd)
	}
	if w.Get("oauth") != nil {
		w.Set("oauth.enabled", true)
	}
}

func checkGemini(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	diagnostics := unreadable(config, "Gemini CLI", trailingCommas, byteOrderMark)
	folder := filepath.Join(userFolder(config, "GEMINI_CLI_HOME", ""), ".gemini")
	diagnostics = append(diagnostics, switchedOffInGemini(config, folder, entries)...)
	asks := peek(filepath.Join(folder, "settings.json"), "security", "folderTrust", "enabled").String() != "false"
	if !inProject(config) || !asks || config.Settings.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" {
		return diagnostics
	}
	if rules := peek(filepath.Join(folder, "trustedFolders.json")); rules != nil {
		for _, rule := range rules.Members {
			level := rule.Value.String()
			if level == "TRUST_FOLDER" && covers(rule.Key, config) || level == "TRUST_PARENT" && covers(filepath.Dir(rule.Key), config) {
				return diagnostics
			}
		}
	}
	return append(diagnostics, untrusted(config, "Gemini CLI", "gemini"))
}
