package clients

import (
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func roo() dialect.Dialect {
	return dialect.Dialect{
		Name: "roo", Title: "Roo Code",
		Files: []dialect.File{
			{Path: ".roo/mcp.json"},
			{Scope: user, Path: "<config>/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"},
		},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(".roo/skills", "~/.roo/skills"),
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {Type: "stdio"}, sdk.HTTP: {Type: "streamable-http"}, sdk.SSE: {Type: "sse"}},
		Launch:     sdk.Launch{Environment: sdk.FromLoginShell, Precedence: projectFirst()},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Cwd: "cwd", Headers: "headers",
			Disabled: "disabled", ExcludeTools: "disabledTools", Timeout: "timeout",
		},
		Syntax:   dialect.Syntax{Variable: "${env:NAME}", ProjectRoot: "${workspaceFolder}"},
		Import:   dialect.Import{Approvals: []string{"alwaysAllow"}},
		Timeouts: dialect.Timeouts{Unit: time.Second, Min: time.Second, Max: time.Hour},
		Hooks:    dialect.Hooks{Write: requireParsableURL, Check: rejects("Roo Code", comments, trailingCommas, byteOrderMark)},

		BlanketApprovals: approvesAllTools("alwaysAllow", `\*`),
	}
}
