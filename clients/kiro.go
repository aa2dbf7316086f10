package clients

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func kiro() dialect.Dialect {
	return dialect.Dialect{
		Name: "kiro", Title: "Kiro",
		Files:      []dialect.File{{Path: ".kiro/settings/mcp.json"}, {Scope: user, Path: "~/.kiro/settings/mcp.json"}},
		Root:       []string{"mcpServers"},
		Skills:     skillsIn(".kiro/skills", "~/.kiro/skills"),
		Transports: untyped(sdk.Stdio, sdk.HTTP),
		Launch:     sdk.Launch{Environment: sdk.FromLoginShell, Precedence: projectFirst(), Approval: "Approve each variable that an entry refers to when Kiro asks."},
		Keys: dialect.Keys{
			Command: "command", Args: "args", Env: "env", Headers: "headers", Disabled: "disabled", ExcludeTools: "disabledTools",
			OAuth: dialect.OAuthKeys{ClientID: "oauth.clientId", Scopes: "oauthScopes"},
		},
		Syntax: dialect.Syntax{Variable: "${NAME}", Fields: []sdk.Field{sdk.FieldEnv, sdk.FieldHeaders}},
		Hooks: dialect.Hooks{
			Read:   func(r *dialect.Reading) { r.Rename("oauth.oauthScopes", "oauthScopes") },
			Unread: notePowers,
			Write: func(w *dialect.Writing) {
				address, err := url.Parse(w.Server.URL.String())
				if err == nil && address.Scheme == "http" && !slices.Contains([]string{"localhost", "127.0.0.1"}, address.Hostname()) {
					w.Gap("allows plain http only on localhost")
				}
			},
		},

		BlanketApprovals: approvesAllTools("autoApprove", `\*`),
	}
}

// notePowers names the servers of Kiro's powers. They are not loaded, since a kiro target
// would then write each a second time, under mcpServers.
func notePowers(config dialect.Config) sdk.Diagnostics {
	servers := config.Top.Get("powers", "mcpServers")
	if servers == nil || len(servers.Members) == 0 {
		return nil
	}
	var names []string
	for _, member := range servers.Members {
		names = append(names, strconv.Quote(member.Key))
	}
	return sdk.Diagnostics{{
		Severity: sdk.Note, File: config.Path, Line: servers.Line,
		Summary: fmt.Sprintf("the servers of Kiro's powers are not loaded: %s", strings.Join(names, ", ")),
		Remedy:  `To use one in other clients, add a source "kiro" whose path is that power's mcp.json, under ~/.kiro/powers/installed.`,
	}}
}
