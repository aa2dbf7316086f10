server "db" {
  command = "db-server"
}

server "docs" {
  url = "https://docs.example.com/mcp"
}

profile "minimal" {
  servers = ["db"]
}

policy {
  deny = ["npm:left-pad"]
}
