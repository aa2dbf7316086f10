server "db" {
  command = "db-mcp"
  args    = [input("key")]
}
server "time" {
  builtin = "example"
  targets = []
}
server "docs" { url = "http://127.0.0.1:9/sse" }
server "late" { command = "late-mcp" }
target "vscode" {}
