// Package clients describes the AI clients that mcpipe reads and writes, one in
// each file. It is not part of the Go API that mcpipe offers.
package clients

import (
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// All returns every client.
func All() []dialect.Dialect {
	return []dialect.Dialect{
		claudeCode(), cursor(), factory(), vscode(), codex(), gemini(), copilot(), opencode(), claudeDesktop(), windsurf(),
		zed(), cline(), roo(), kiro(), amazonQ(), junie(), amp(), goose(), continueDev(), qwen(),
		kilo(), qoder(), kimi(), crush(),
		antigravity(), visualStudio(), copilotJetBrains(), jetBrainsAI(), trae(), warp(), lmStudio(), vibe(),
		vscodeInsiders(), vscodeRemote(), copilotCloud(),
	}
}

// ProjectVariables lists the variables in which clients tell a stdio server which folders they have open.
func ProjectVariables() []string { return []string{claudeProjectVariable, cursorProjectVariable} }

const user = sdk.ScopeUser

// typed is the commonest set of transports: each named by its own word.
func typed() map[sdk.Transport]dialect.Form {
	return map[sdk.Transport]dialect.Form{sdk.Stdio: {Type: "stdio"}, sdk.HTTP: {Type: "http"}, sdk.SSE: {Type: "sse"}}
}

// untyped is for a client that tells a local server from a remote one by its fields.
func untyped(transports ...sdk.Transport) map[sdk.Transport]dialect.Form {
	forms := map[sdk.Transport]dialect.Form{}
	for _, transport := range transports {
		forms[transport] = dialect.Form{}
	}
	return forms
}

// Plugins returns a loader and an emitter for every client.
func Plugins() []sdk.Plugin {
	var plugins []sdk.Plugin
	for _, client := range All() {
		client.Cacheable = true // the linter holds this package to it
		plugins = append(plugins, client.Loader(), client.Emitter())
	}
	return plugins
}
