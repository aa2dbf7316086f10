include "company" {
  git = "https://git.example.com/platform/mcp.git"
}

target "claude-code" {}
