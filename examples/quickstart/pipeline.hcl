source "claude-plugin" "notes" { path = "plugins/notes" }
source "vscode" {}
source "github" {
  toolsets = ["repos", "issues"]
  readonly = true
}

server "hello" { builtin = "example" }

target "claude-code" {}
target "cursor" {}
target "codex" {}
target "gemini" {}
