package pipeline_test

import (
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const secretSource = `{
  "inputs": [{"id": "k", "type": "promptString", "password": true, "default": "canary-input-default"}],
  "servers": {
    "env":      {"command": "x", "env": {"API_TOKEN": "canary-env", "DB": "postgres://me:canary-dsn@127.0.0.1/db"}},
    "args":     {"command": "x", "args": ["--api-key", "canary-flag", "--password=canary-joined", "--header", "Authorization: Bearer canary-argheader"]},
    "shaped":   {"command": "x", "args": ["ghp_canary0123456789abcdefghij"], "env": {"CONFIG": "{\"apiKey\": \"canary-json\"}"}},
    "header":   {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer canary-header"}},
    "url":      {"type": "http", "url": "http://me:canary-userinfo@127.0.0.1:1/mcp?api_key=canary-query"},
    "prompted": {"command": "x", "env": {"A": "${input:k}"}},
    "vendor":   {"command": "x", "sessionToken": "canary-extra"},
    "replaced": {"command": "x", "env": {"SECRET": "canary-loser"}}
  }
}`

const secretPipeline = `
source "vscode" { path = "source.json" }
source "github" { host = "https://127.0.0.1:1" }
server "replaced" {
  command  = "x"
  env      = { A = env.TOK, B = env("B_TOKEN", "canary-default"), C = secret_command("cat", "vault.txt") }
  env_file = "private.env"
}
server "oauth" {
  url = "http://127.0.0.1:1/mcp"
  oauth {
    client_id     = "id"
    client_secret = "canary-client"
  }
}
target "vscode" {}
target "claude-sdk" {}
target "gemini" { unsupported = "warn" }
target "codex" { scope = "user" }
` + claude + cursor

func TestNoSecretReachesOutputOrFiles(t *testing.T) {
	inputs := files{
		"source.json": secretSource, "vault.txt": "canary-command\n", "private.env": "D_TOKEN=canary-file\n",
		".cursor/mcp.json": `{"mcpServers": {"neighbour": {"command": "x", "args": ["canary-neighbour"]}}}`,
	}
	p := project(t, secretPipeline, inputs)
	p.Env = append(p.Env, "TOK=canary-variable", "GITHUB_TOKEN=canary-github")
	commands := [][]string{{"plan"}, {"list"}, {"run"}, {"check"}}
	for _, name := range []string{"env", "args", "shaped", "header", "url", "prompted", "vendor", "replaced", "oauth"} {
		commands = append(commands, []string{"explain", name})
	}
	for _, command := range commands {
		for _, format := range []string{"--json=false", "--json"} {
			result := p.Run(0, append(command, format, "--log-level", "trace")...)
			testkit.Lacks(t, result.Stdout+result.Stderr, "canary")
		}
	}
	probed := p.Run(1, "probe", "--log-level", "trace", "header", "url", "args", "replaced", "oauth")
	testkit.Lacks(t, probed.Stdout+probed.Stderr, "canary")

	for name, content := range testkit.Tree(t, p.Dir) {
		if _, isInput := inputs[name]; !isInput && name != "pipeline.hcl" {
			testkit.Lacks(t, content, "canary")
		}
	}
	for name, content := range testkit.Tree(t, p.Home) {
		if !strings.Contains(name, "/undo/") {
			testkit.Lacks(t, content, "canary")
		}
	}
	testkit.Equal(t, strings.Count(p.Read(".cursor/mcp.json"), "canary"), 1)
	testkit.Contains(t, p.Run(0, "list", "--json", "--resolve").Stdout, "canary-env", "canary-variable", "canary-command", "canary-file")
}

func TestOrdinaryValuesAreNotTakenForSecrets(t *testing.T) {
	p := project(t, `server "s" {
  command = "x"
  args    = ["--max-tokens", "4096", "--auth", "none", "--key-file", "id.pem", "https://example.com/a?page=1234"]
  env     = { TOKEN_URL = "https://example.com/token", API_KEY = "<your key>", AUTH_ENABLED = "true" }
}
target "claude-code" { unsupported = "error" }`, nil)
	p.Run(0, "run")
	testkit.Lacks(t, p.Run(0, "list", "--json").Stdout, "****")
}

func TestPasswordSpelledLikeItsServerLeavesTheNameReadable(t *testing.T) {
	p := project(t, `server "postgres" {
  command = "postgres-mcp"
  args    = ["postgres://me:postgres@127.0.0.1/db"]
  env     = { PASSWORD = "postgres" }
}`, nil)
	server := list(t, p)["postgres"]
	testkit.Equal(t, server.Command, "postgres-mcp")
	testkit.Equal(t, server.Args, []string{"postgres://me:****@127.0.0.1/db"})
	testkit.Equal(t, server.Env["PASSWORD"], "****")
}
