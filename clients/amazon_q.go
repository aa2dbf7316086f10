package clients

import (
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func amazonQ() dialect.Dialect {
	return dialect.Dialect{
		Name: "amazon-q", Title: "Amazon Q",
		// default.json is a whole agent, which the IDE creates. Both the IDE and the CLI read mcp.json by default.
		Files: []dialect.File{
			{Path: ".amazonq/default.json", IfPresent: true},
			{Path: ".amazonq/mcp.json"},
			{Scope: user, Path: "~/.aws/amazonq/default.json", IfPresent: true},
			{Scope: user, Path: "~/.aws/amazonq/mcp.json"},
		},
		Root:       []string{"mcpServers"},
		Transports: map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {Type: "http"}},
		Keys: dialect.Keys{
			Type: "type", Command: "command", Args: "args", Env: "env", Headers: "headers", Disabled: "disabled", Timeout: "timeout",
			OAuth: dialect.OAuthKeys{Scopes: "oauthScopes"},
		},
		Syntax: dialect.Syntax{Variable: "${env:NAME}", Fields: []sdk.Field{sdk.FieldEnv, sdk.FieldHeaders}},
	}
}
