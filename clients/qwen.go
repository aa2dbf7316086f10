package clients

import (
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

func qwen() dialect.Dialect {
	return dialect.Dialect{
		Name: "qwen", Title: "Qwen Code",
		Files:       []dialect.File{{Path: ".qwen/settings.json"}, {Scope: user, Path: "${QWEN_HOME:-~/.qwen}/settings.json"}},
		Root:        []string{"mcpServers"},
		Transports:  map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {URL: "httpUrl"}, sdk.SSE: {URL: "url"}},
		Keys:        geminiKeys(),
		Syntax:      dialect.Syntax{Variable: "${NAME}", Bare: true},
		PassesEnv:   true,
		CwdFromRoot: true, // like Gemini CLI, of which it is a fork
		Hooks:       dialect.Hooks{Read: readGeminiFamily, Write: writeGeminiFamily},
	}
}
