source "vscode" { path = "servers.json" }
server "db" { command = "db-mcp" }
target "claude-code" {}
target "claude-sdk" { path = "sdk.json" }
target "codex" { scope = "user" }
