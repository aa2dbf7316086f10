package clients

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/track"
)

func kimi() dialect.Dialect {
	return dialect.Dialect{
		Name: "kimi", Title: "Kimi Code",
		Files:      []dialect.File{{Path: ".kimi-code/mcp.json"}, {Scope: user, Path: "${KIMI_CODE_HOME:-~/.kimi-code}/mcp.json"}},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(agentsSkills, userAgentsSkills),
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {}, sdk.SSE: {Type: "sse"}},
		Launch:     sdk.Launch{Folder: sdk.InProjectFolder},
		Keys: dialect.Keys{
			Type: "transport", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers",
			Enabled: "enabled", Tools: "enabledTools", ExcludeTools: "disabledTools", Timeout: "toolTimeoutMs",
			Connection: []string{kimiToken},
		},
		Timeouts:  dialect.Timeouts{Max: math.MaxInt32 * time.Millisecond},
		PassesEnv: true,
		// It reads a project's file only when it is started in the project's own folder.
		CwdFromRoot: true,
		Hooks:       dialect.Hooks{Read: readKimi, Write: writeKimi, Check: checkKimi},
	}
}

const kimiToken = "bearerTokenEnvVar"

func readKimi(r *dialect.Reading) {
	r.Described()
	if name := r.Take(kimiToken).String(); name != "" && len(r.Server.URL) > 0 {
		if r.Server.Headers == nil {
			r.Server.Headers = map[string]sdk.Value{}
		}
		r.Server.Headers["Authorization"] = sdk.Join(sdk.Text("Bearer "), sdk.Variable(name))
	}
}

func writeKimi(w *dialect.Writing) {
	name, isToken := wholeVariable(w.Server.Headers["Authorization"], "Bearer ")
	if isToken {
		delete(w.Server.Headers, "Authorization")
	}
	requireParsableURL(w)
	if isToken {
		w.Set(kimiToken, name)
	}
}

func checkKimi(config dialect.Config, _ []sdk.Entry) sdk.Diagnostics {
	diagnostics := unreadable(config, "Kimi Code", comments, trailingCommas)
	folder := filepath.Join(userFolder(config, "KIMI_CODE_HOME", ".kimi-code"), "workspace-trust")
	records, _ := track.ReadDir(folder) // without it, nothing is trusted
	trusts := func(record os.DirEntry) bool {
		return filepath.Clean(peek(filepath.Join(folder, record.Name()), "root").String()) == config.Workspace
	}
	if inProject(config) && !slices.ContainsFunc(records, trusts) {
		diagnostics = append(diagnostics, untrusted(config, "Kimi Code", "kimi"))
	}
	return diagnostics
}
