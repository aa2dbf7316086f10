package pipeline_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const withCwd = "server \"db\" {\ncommand = \"db-mcp\"\ncwd = \"services/db\"\nenv = { URL = env.DATABASE_URL }\n}\n"

func TestUnsupportedPolicies(t *testing.T) {
	p := project(t, withCwd+claude+codex, nil)
	testkit.Contains(t, p.Run(0, "run").Stderr, `server "db" is bridged in claude-code, codex`, "DATABASE_URL, which is not set")
	testkit.Contains(t, at(t, p, ".mcp.json", "mcpServers", "db"), `"command":"mcpipe","args":["connect","db","--pipeline",`+at(t, p, "pipeline.lock.json", "id"))
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "db", "env_vars"), `["DATABASE_URL",`+movedFolders+`]`)

	p.Write("pipeline.hcl", withCwd+`target "claude-code" { unsupported = "warn" }`)
	testkit.Contains(t, p.Run(0, "run").Stderr, "will not behave as declared")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "db", "command"), `"db-mcp"`)

	before := p.Read(".mcp.json")
	p.Write("pipeline.hcl", withCwd+`target "claude-code" { unsupported = "error" }`)
	testkit.Contains(t, p.Run(1, "run").Stderr, "pipeline.hcl:6", "cannot be written as it is")
	p.Write("pipeline.hcl", "server \"f\" {\ncommand = \"f\"\ntools = [\"x\"]\n}\n"+`target "claude-code" { unsupported = "warn" }`)
	testkit.Contains(t, p.Run(1, "run").Stderr, "cannot be written as it is")
	testkit.Equal(t, p.Read(".mcp.json"), before)
}

func TestAbsolutePathsNeedNoBridge(t *testing.T) {
	p := project(t, withCwd+"target \"gemini\" { paths = \"absolute\" }\n"+`target "claude-code" { scope = "user" }`, nil)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".gemini/settings.json", "mcpServers", "db", "cwd"), strconv.Quote(p.Path("services/db")))
	testkit.Contains(t, at(t, p, "~/.claude.json", "mcpServers", "db"),
		strconv.Quote(testkit.Build(t, "./cmd/mcpipe")), `"-f",`+strconv.Quote(p.Path("pipeline.hcl")))
}

func TestRelativePathInUserScopeStartsAtTheProject(t *testing.T) {
	p := project(t, "server \"s\" {\ncommand = \"node\"\nargs = [\"tools/s.js\"]\n}\n"+serverA+`target "codex" { scope = "user" }`, files{"tools/s.js": ""})
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, "~/.codex/config.toml", "mcp_servers", "s", "cwd"), strconv.Quote(p.Dir))
	testkit.Equal(t, at(t, p, "~/.codex/config.toml", "mcp_servers", "a", "cwd"), "")
}

func TestPromptedInputs(t *testing.T) {
	p := project(t, `source "vscode" { path = "other.json" }`+"\ntarget \"vscode\" {}\n"+claude, files{"other.json": `{
		"inputs": [{"id": "api-key", "type": "promptString", "password": true}],
		"servers": {"db": {"command": "db", "env": {"KEY": "${input:api-key}"}}}}`})
	testkit.Contains(t, p.Run(0, "run").Stderr, `the input "api-key" of server "db" is the variable DB_API_KEY`)
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "db", "env"), `{"KEY":"${DB_API_KEY}"}`)
	testkit.Equal(t, at(t, p, ".vscode/mcp.json", "servers", "db", "env"), `{"KEY":"${input:api-key}"}`)
	testkit.Contains(t, at(t, p, ".vscode/mcp.json", "inputs"), `"id":"api-key"`, `"password":true`)
	settled(t, p)
}

func TestTheUsersOwnPromptIsUsedButNeverRemoved(t *testing.T) {
	const theirs = `{"inputs": [{"id": "k", "type": "promptString"}], "servers": {"mine": {"command": "x", "args": ["${input:k}"]}}}`
	p := project(t, "source \"vscode\" { path = \"other.json\" }\ntarget \"vscode\" {}",
		files{".vscode/mcp.json": theirs, "other.json": strings.Replace(theirs, "mine", "ours", 1)})
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".vscode/mcp.json"), `"ours"`)
	p.Write("pipeline.hcl", "")
	p.Run(0, "run")
	testkit.Equal(t, p.Read(".vscode/mcp.json"), theirs)
}

func TestTwoSourcesNeverShareAPrompt(t *testing.T) {
	uses := func(name string) string {
		return `{"inputs": [{"id": "token", "type": "promptString"}], "servers": {"` + name + `": {"command": "x", "args": ["${input:token}"]}}}`
	}
	p := project(t, "source \"vscode\" { path = \"1.json\" }\nsource \"vscode\" { path = \"2.json\" }\ntarget \"vscode\" {}",
		files{"1.json": uses("one"), "2.json": uses("two")})
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".vscode/mcp.json"), "${input:one-token}", "${input:two-token}")
}

func TestSharedFileSuitsBothClients(t *testing.T) {
	p := project(t, serverA+`
server "off" {
  command = "x"
  enabled = false
}
server "filtered" {
  command = "x"
  tools   = ["one"]
}
target "copilot" {}
`+claude, nil)
	p.Run(0, "run", "--target", "copilot")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "a", "command"), `"a-mcp"`)
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "filtered", "command"), `"mcpipe"`)
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "off"), "")
	settled(t, p)
}

func TestGatewayTargetGetsOneEntry(t *testing.T) {
	p := project(t, withCwd+serverA+`target "codex" { gateway = true }`, nil)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers"),
		`{"mcpipe":{"command":"mcpipe","args":["serve","--pipeline",`+at(t, p, "pipeline.lock.json", "id")+`,"--target","codex"],"env_vars":["DATABASE_URL",`+movedFolders+`]}}`)
}

func TestQuirkIsReportedOnlyForTodaysValue(t *testing.T) {
	p := project(t, "server \"s\" {\ncommand = \"s\"\nenv = { WORD = env.WORD }\n}\ntarget \"gemini\" {}", nil)
	p.Env = append(p.Env, "WORD=plain")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "variable WORD")
	p.Env = append(p.Env, "WORD=pa$word")
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, "variable WORD")
	testkit.Lacks(t, said, "pa$word")
}

func TestInlineSecrets(t *testing.T) {
	testkit.NeedGit(t)
	p := project(t, "server \"s\" {\ncommand = \"s\"\nargs = [env.PLAIN]\n}\n"+`target "cursor" { secrets = "inline" }`, nil)
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = p.Dir, p.Env
		testkit.Must(t, cmd.Run())
	}
	git("init")
	testkit.Contains(t, p.Run(1, "run").Stderr, "PLAIN is not set")
	p.Env = append(p.Env, "PLAIN=canary-one")
	testkit.Contains(t, p.Run(1, "run").Stderr, "git tracks or would add")
	testkit.Absent(t, p, ".cursor")

	p.Write(".gitignore", ".cursor/\n")
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "canary-one")
	testkit.WantPrivate(t, p.Path(".cursor/mcp.json"))

	p.Env = append(p.Env, "PLAIN=canary-two")
	testkit.Lacks(t, p.Run(0, "plan").Stdout+p.Run(0, "explain", "s").Stdout+p.Read("pipeline.lock.json"), "canary")
	git("add", "--force", ".cursor/mcp.json")
	testkit.Contains(t, p.Run(1, "run").Stderr, "git tracks or would add")

	p.Write("pipeline.hcl", strings.Replace(p.Read("pipeline.hcl"), "inline", "reference", 1))
	testkit.Lacks(t, p.Run(0, "plan").Stdout, "canary")
	p.Run(0, "run")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "canary")
}

func TestEnvFileSparesAUserScopeBridgeItsVariables(t *testing.T) {
	p := project(t, "server \"s\" {\ncommand = \"s\"\nargs = [env.WORD]\nenv_file = \".env\"\n}\ntarget \"claude-desktop\" {}", files{".env": "WORD=x"})
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, "is bridged")
	testkit.Lacks(t, said, "can be exact")
}

func TestBridgeHasATimeoutOnlyWhereTheClientTakesOne(t *testing.T) {
	p := project(t, "server \"s\" {\nbuiltin = \"example\"\ntimeout = \"90s\"\n}\n"+cursor+codex, nil)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "s", "tool_timeout_sec"), "90")
}

func TestWarningNamesTheVariableThatReplacesASecret(t *testing.T) {
	p := project(t, "server \"db\" {\ncommand = \"x\"\nenv = { API_KEY = \"canary\" }\n}\n"+`target "cursor" { unsupported = "warn" }`, nil)
	testkit.Contains(t, p.Run(0, "run").Stderr, "reads DB_API_KEY")
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "db", "env", "API_KEY"), `"${env:DB_API_KEY}"`)
}

func TestInputsThatBecomeOneVariableAreReported(t *testing.T) {
	const body = " {\ncommand = \"x\"\nargs = [input(\"key\")]\n}\n"
	p := project(t, `server "a b"`+body+`server "a_b"`+body+cursor, nil)
	testkit.Contains(t, p.Run(0, "run").Stderr, `is the variable A_B_KEY, and so is the input "key" of server "a b"`)
}
