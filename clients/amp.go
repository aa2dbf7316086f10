package clients

import (
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func amp() dialect.Dialect {
	return dialect.Dialect{
		Name: "amp", Title: "Amp",
		Files:      []dialect.File{{Path: ".amp/settings.json"}, {Scope: user, Path: "~/.config/amp/settings.json"}},
		Root:       []string{"amp.mcpServers"},
		Transports: untyped(sdk.Stdio, sdk.HTTP),
		Keys:       dialect.Keys{Command: "command", Args: "args", Env: "env", Headers: "headers"},
		Syntax:     dialect.Syntax{Variable: "${NAME}", Fields: []sdk.Field{sdk.FieldURL, sdk.FieldHeaders}},
	}
}
