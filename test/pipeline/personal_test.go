package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	teamServers = serverA + serverB + `server "db" {
  command = "db-mcp"
  env     = { URL = "dev" }
}
server "docs" { command = "docs-mcp" }
profile "prod" {
  servers = ["a", "b", "db", "mine"]
  override "db" { env = { URL = "prod" } }
}
`
	choices = `override "a" { enabled = false }
override "b" { enabled = false }
server "mine" { command = "my-mcp" }
`
	ignoreLocal = "*.local.hcl\n"
)

// inClaude returns what Claude Code's user file holds for the project.
func inClaude(t *testing.T, p *testkit.Project, keys ...string) string {
	t.Helper()
	return at(t, p, "~/.claude.json", append([]string{"projects", filepath.ToSlash(p.Dir)}, keys...)...)
}

func clean(t *testing.T, p *testkit.Project) {
	t.Helper()
	testkit.Equal(t, runGit(t, p, "status", "--porcelain"), "")
}

func TestATeammatesChoicesChangeNothingCommitted(t *testing.T) {
	team := repository(t, teamServers+claude+cursor+"target \"copilot\" {}\n", files{".gitignore": ignoreLocal})
	p := teammateOf(t, team)
	theirs := fmt.Sprintf("{\n  \"projects\": {\n    %q: {\n      \"disabledMcpServers\": [\"b\", \"other\"]\n    }\n  }\n}\n", filepath.ToSlash(p.Dir))
	p.Write("~/.claude.json", theirs)
	p.Write("pipeline.local.hcl", choices)

	said := p.Run(0, "use", "prod").Stderr
	clean(t, p)
	testkit.Equal(t, inClaude(t, p, "disabledMcpServers"), `["b","other","a","docs"]`)
	testkit.Equal(t, inClaude(t, p, "mcpServers"), `{"db":{"type":"stdio","command":"db-mcp","env":{"URL":"prod"}},"mine":{"type":"stdio","command":"my-mcp"}}`)
	testkit.Equal(t, at(t, p, ".github/copilot/settings.local.json"), `{"disabledMcpServers":["a","b","docs"]}`)
	testkit.Contains(t, said, "cursor misses your choices", `servers "a", "b", "docs" are still on; server "db" is without your changes; server "mine" is absent`,
		`copilot misses your choices, as git tracks its file or would add it: server "db"`, "gateway = true")
	testkit.Lacks(t, said, "claude-code misses")
	settled(t, p)
	testkit.Contains(t, p.Run(0, "use").Stdout, "prod (in use)")
	testkit.Contains(t, p.Run(0, "list").Stdout, "profile:prod", "pipeline.hcl:10", "env.URL", "pipeline.local.hcl:3")
	testkit.Contains(t, p.Run(0, "explain", "a").Stdout, "pipeline.local.hcl:1", "list of disabled servers", "the server is still on")

	// What they change for the team is the same as anyone else would commit.
	runAndCommit(t, p, p.Read("pipeline.hcl")+`server "new" { command = "new-mcp" }`)
	teammateOf(t, p).Run(0, "check")

	testkit.Must(t, os.Remove(p.Path("pipeline.local.hcl")))
	p.Run(0, "use", "--none")
	testkit.Equal(t, p.Read("~/.claude.json"), theirs)
	testkit.Absent(t, p, ".github")
	clean(t, p)
}

func TestAnIgnoredFileTakesChoicesAndTheLockFileNone(t *testing.T) {
	const targets = cursor + "target \"codex\" { secrets = \"inline\" }\ntarget \"claude-sdk\" { path = \"sdk.json\" }\ntarget \"gemini\" { scope = \"user\" }\n"
	p := repository(t, teamServers+targets, files{".gitignore": ignoreLocal + ".cursor\n.codex\nsdk.json\n"})
	teamFile := p.Read(".cursor/mcp.json")
	private := sourcetest.NewRepository(t, files{"pipeline.hcl": `server "fetched" { command = "fetched-mcp" }`})
	p.Write("pipeline.local.hcl", choices+fmt.Sprintf("include \"own\" { git = %q }\n", private.URL)+`override "docs" { env = { MODE = "mine" } }`)

	testkit.Lacks(t, p.Run(0, "run").Stderr, "misses")
	for _, file := range []string{".cursor/mcp.json", "sdk.json", "~/.gemini/settings.json"} {
		testkit.Contains(t, p.Read(file), "my-mcp", "fetched-mcp", "MODE")
		testkit.Lacks(t, p.Read(file), "a-mcp")
	}
	clean(t, p)
	private.Commit(files{"pipeline.hcl": `server "fetched" { command = "newer-mcp" }`})
	p.Run(0, "check")
	testkit.Contains(t, p.Run(0, "update").Stdout, "+ newer-mcp")
	p.Run(0, "run", "--target", "gemini")
	clean(t, p)

	// The team's version of the file with secrets runs no command of a server that is off here.
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"server \"new\" { command = \"new-mcp\" }\noverride \"a\" { env = { KEY = secret_command(\"git\", \"init\", \"ran\") } }\n")
	p.Run(0, "run")
	testkit.Absent(t, p, "ran")
	commitAll(t, p)
	plain := teammateOf(t, p)
	plain.Run(0, "run")
	testkit.Equal(t, plain.Read("pipeline.lock.json"), p.Read("pipeline.lock.json"))

	testkit.Must(t, os.Remove(p.Path("pipeline.local.hcl")))
	p.Write("pipeline.hcl", teamServers+targets)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "by hand")
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "docs"), `{"type":"stdio","command":"docs-mcp"}`)
	testkit.Equal(t, len(p.Read(".cursor/mcp.json")), len(teamFile))
}

func TestOutsideGitEveryFileButTheLockFileIsPersonal(t *testing.T) {
	p := project(t, teamServers+claude, nil)
	p.Run(0, "run")
	lock := p.Read("pipeline.lock.json")
	p.Write("pipeline.local.hcl", choices+cursor)
	p.Env = append(p.Env, "MCPIPE_PROFILE=prod")
	p.Run(0, "run")
	const want = `{"db":{"type":"stdio","command":"db-mcp","env":{"URL":"prod"}},"mine":{"type":"stdio","command":"my-mcp"}}`
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers"), want)
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers"), want)
	testkit.Equal(t, p.Read("pipeline.lock.json"), lock)
	testkit.Absent(t, p, "~/.claude.json")
}

func TestBridgesBringTheChoicesThatTheyCanRead(t *testing.T) {
	const bridged = "override \"*\" { tools = [\"x\"] }\ntarget \"cursor\" {}\ntarget \"codex\" { gateway = true }\n"
	p := repository(t, teamServers+bridged, files{".gitignore": ignoreLocal})
	testkit.Contains(t, p.Run(0, "run", "--profile", "prod").Stderr, "cursor misses", "codex misses", "Run `mcpipe use prod`")
	testkit.Lacks(t, p.Run(0, "use", "prod").Stderr, "misses")

	p.Write("pipeline.local.hcl", "server \"mine\" {\ncommand = \"my-mcp\"\nenv = { KEY = env.MY_KEY }\n}\ntarget \"cursor\" { scope = \"user\" }\n")
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, `codex misses your choices, as git tracks its file or would add it: server "mine" is without MY_KEY`, "env_file")
	testkit.Lacks(t, said, "cursor misses")

	p.Write("pipeline.local.hcl", `target "gemini" {}`)
	testkit.Contains(t, p.Run(1, "run").Stderr, "pipeline.local.hcl:1: gemini: your own target would write .gemini/settings.json")
	clean(t, p)
}

func TestATargetKeepsItsOwnProfile(t *testing.T) {
	p := repository(t, teamServers+claude+`override "db" { tools = ["x"] }
profile "none" { servers = [] }
target "cursor" { profile = "prod" }
`, nil)
	testkit.Contains(t, at(t, p, ".cursor/mcp.json", "mcpServers", "db", "args"), `"--profile","prod"`)
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "docs"), "")
	testkit.Contains(t, p.Read(".mcp.json"), "docs-mcp")
	said := p.Run(0, "use", "none").Stderr
	testkit.Contains(t, said, `cursor keeps its own profile "prod"`)
	testkit.Lacks(t, said, "misses")
	clean(t, p)

	p.Run(1, "use", "unknown")
	testkit.Equal(t, list(t, p)["a"].Enabled, false)
	p.Write("pipeline.hcl", serverA)
	testkit.Contains(t, p.Run(1, "run").Stderr, `no profile "none"`, "mcpipe use --none")
	p.Write("pipeline.local.hcl", "")
	testkit.Contains(t, p.Run(0, "use", "--none").Stderr, "pipeline.local.hcl: this file holds your own choices")
}

func TestPersonalFaultsHoldBackNoCommittedEntry(t *testing.T) {
	const ownSource = `source "cursor" { path = "mine.json" }`
	for name, c := range map[string]struct {
		local, mine string
		exit        int
	}{
		"an invalid server": {ownSource, `{"mcpServers": {"b": {"url": "ftp://b"}}}`, 0},
		"a failed source":   {ownSource, "{", 1},
	} {
		t.Run(name, func(t *testing.T) {
			const targets = cursor + `target "vscode" { gateway = true }`
			const withToken = "server \"b\" {\n  command = \"b-mcp\"\n  env = { TOKEN = env.TOKEN }\n}\n"
			p := repository(t, serverA+withToken+targets, files{".gitignore": ignoreLocal + "mine.json\n"})
			p.Write("pipeline.local.hcl", c.local)
			p.Write("mine.json", c.mine)
			p.Write("pipeline.hcl", serverA+targets)
			p.Run(c.exit, "run")
			commitAll(t, p)
			teammateOf(t, p).Run(0, "check")
		})
	}
}

func TestAFailedProbeOfAPersonalVersionSkipsNoCommittedEntry(t *testing.T) {
	p := project(t, serverA+cursor+`probe { on_failure = "skip" }`, files{".gitignore": ignoreLocal, "pipeline.local.hcl": `override "a" { command = "my-build" }`})
	runGit(t, p, "init")
	p.Run(0, "run")
	testkit.Contains(t, at(t, p, ".cursor/mcp.json", "mcpServers", "a"), "a-mcp")
}

func TestAPersonalServerKeepsNoTeamEntryFromImport(t *testing.T) {
	p := repository(t, serverA+cursor, files{".gitignore": ignoreLocal, ".cursor/mcp.json": `{"mcpServers": {"mine": {"command": "teams-mcp"}}}`})
	p.Write("pipeline.local.hcl", `server "mine" { command = "my-mcp" }`)
	p.Run(0, "import")
	testkit.Contains(t, p.Read("pipeline.hcl"), `server "mine"`, "teams-mcp")
}
