package everyday

import (
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const bridged = `server "plain" { command = "plain" }
server "hello" { builtin = "example" }
server "db" {
  command  = "db"
  args     = ["${project_root}/data"]
  env_file = "db.env"
  env      = { TOKEN = secret("db"), OTHER = secret_command("pass", "db") }
  tools    = ["query"]
}
target "claude-code" {}
target "vscode" { gateway = true }
target "cursor" {
  scope   = "user"
  include = ["plain"]
}
`

func TestEjectAndUndo(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": bridged, "db.env": "DB_URL=here\n", ".mcp.json": `{"mcpServers": {"theirs": {"command": "theirs"}}}`})
	p.run(0, "run")
	p.commit()
	testkit.Contains(t, p.run(0, "eject", "--dry-run"), "`mcpipe eject` would change 3 files", "every tool is offered")
	p.wantClean()

	var ejected struct {
		Lost []struct {
			Target, Server string
			Reasons        []string
		}
	}
	p.decode(&ejected, 0, "eject")
	lost := map[string]string{}
	for _, loss := range ejected.Lost {
		lost[loss.Target+" "+loss.Server] = strings.Join(loss.Reasons, "; ")
	}
	testkit.Contains(t, lost["claude-code db"], "every tool is offered", "the variable TOKEN", "the variable OTHER", "must have DB_URL", "a path of this machine")
	testkit.Contains(t, lost["vscode hello"], "left out")
	testkit.Equal(t, len(lost), 4)
	p.lacksFile("pipeline.lock.json")
	testkit.Lacks(t, p.Read(".mcp.json")+p.Read(".vscode/mcp.json"), "mcpipe", "hello", "here")
	testkit.Contains(t, p.Read(".mcp.json"), `"theirs"`, "${TOKEN}", "${OTHER}", "${DB_URL}", strconv.Quote(p.Path("data")))
	testkit.Contains(t, p.Read(".vscode/mcp.json"), "${workspaceFolder}/data", `"plain"`)

	p.run(0, "undo")
	p.wantClean()
	p.run(0, "check")
	p.run(0, "disable", "plain")
	p.lacksFile("~/.cursor/mcp.json") // it is ours again, though eject never changed that file
}

func TestEjectFromAFileThatTwoClientsShare(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": `server "db" {
  command = "db"
  tools   = ["query"]
}
server "old" {
  url       = "https://old.example.com/sse"
  transport = "sse"
}
target "claude-code" {}
target "copilot" {}
target "codex" {}
`})
	p.run(0, "run")
	said := p.run(0, "eject")
	testkit.Contains(t, said, `"db" differs in claude-code`, "no SSE transport")
	testkit.Lacks(t, said, "differs in copilot")
	testkit.Contains(t, p.Read(".mcp.json"), `"query"`)
}

func TestEjectedEntriesAreTheUsers(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": "server \"a\" { command = \"a\" }\ntarget \"cursor\" { scope = \"user\" }\ntarget \"vscode\" {}\n"})
	p.run(0, "run")
	p.run(0, "eject")
	p.Write("pipeline.hcl", "")
	p.run(0, "run")
	testkit.Contains(t, p.Read("~/.cursor/mcp.json"), `"a"`)
	testkit.Contains(t, p.Read(".vscode/mcp.json"), `"a"`)
}

func TestEjectIsAllOrNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": bridged, "db.env": ""})
	p.run(0, "run")
	p.Write(".vscode/mcp.json", "{broken")
	p.commit()
	testkit.Contains(t, p.run(1, "eject"), "mcp.json:1", "nothing was ejected")
	p.wantClean()

	// A server that turned invalid would keep its bridge.
	source := newProject(t, files{
		"pipeline.hcl": "source \"vscode\" {}\ntarget \"cursor\" {}\n", ".vscode/mcp.json": `{"servers": {"db": {"command": "db", "cwd": "."}}}`,
	})
	source.run(0, "run")
	source.Write(".vscode/mcp.json", `{"servers": {"db": {"cwd": "."}}}`)
	source.commit()
	testkit.Contains(t, source.run(1, "eject"), `"db"`, "nothing was ejected")
	source.wantClean()
}

func TestTheBridgeBlockAndTheWordToTheTeam(t *testing.T) {
	t.Parallel()
	const note = "now needs mcpipe on the machine of each teammate"
	p := newProject(t, files{".gitignore": ".cursor/\n", "pipeline.hcl": `bridge { command = ["npx", "--no-install", "mcpipe"] }
server "plain" { command = "plain" }
target "claude-code" {}
target "cursor" {}
target "codex" { scope = "user" }
`})
	testkit.Lacks(t, p.run(0, "run"), note)
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+`server "one" { builtin = "example" }`+"\n")
	said := p.run(0, "run")
	testkit.Contains(t, said, ".mcp.json: this file "+note, "npx --no-install mcpipe")
	testkit.Equal(t, strings.Count(said, note), 1)
	testkit.Contains(t, strings.Join(strings.Fields(p.Read(".mcp.json")), ""), `"command":"npx","args":["--no-install","mcpipe","connect","one"`)
	testkit.Lacks(t, p.Read("~/.codex/config.toml"), "npx") // it is not started in the project

	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+`server "two" { builtin = "example" }`+"\n")
	testkit.Lacks(t, p.run(0, "run"), note)

	for block, want := range map[string]string{"bridge {}": "needs a command", `bridge { command = ["${home}/mcpipe"] }`: "plain text"} {
		p.Write("pipeline.hcl", block)
		testkit.Contains(t, p.run(1, "plan"), "pipeline.hcl:1", want)
	}
}
