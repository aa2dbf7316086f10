package clients

import "github.com/mcpipe/mcpipe/sdk/dialect"

// approvesAllTools is a field of an entry, and the RE2 expression for its value.
func approvesAllTools(key, value string) []dialect.BlanketApproval {
	return []dialect.BlanketApproval{{Key: key, Value: value}}
}

func claudeApprovals() []dialect.BlanketApproval {
	settings := []dialect.File{
		{Path: ".claude/settings.json"},
		{Path: ".claude/settings.local.json"},
		{Scope: user, Path: "${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json"},
	}
	return []dialect.BlanketApproval{
		{Files: settings, Key: "enableAllProjectMcpServers", Value: "true"},
		// mcp__SERVER and mcp__SERVER__* allow all of a server's tools; mcp__SERVER__TOOL allows one.
		{Files: settings, Key: "permissions.allow", Value: `mcp__([^_*]+(?:_[^_*]+)*)(?:__\*)?`},
	}
}
