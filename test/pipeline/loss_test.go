package pipeline_test

import (
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestATypoKeepsEntriesAndApprovals(t *testing.T) {
	const pipeline = `
source "cursor" { path = "in.json" }
override "a" { targets = ["roo", "claude-sdk"] }
target "roo" {}
target "claude-sdk" {}
`
	for name, c := range map[string]struct{ file, old, typo string }{
		"a field's type":   {"in.json", `["x"]`, `"x"`},
		"a field's name":   {"in.json", `"command"`, `"comand"`},
		"the servers' key": {"in.json", `"mcpServers"`, `"mcpServer"`},
		"a target's name":  {"pipeline.hcl", `["roo", "claude-sdk"]`, `["ro", "claude-skd"]`},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, pipeline, files{"in.json": `{"mcpServers": {"a": {"command": "a-mcp", "args": ["x"]}}}`})
			p.Run(0, "run")
			replaceIn(t, p, ".roo/mcp.json", `"command"`, `"alwaysAllow": ["query"], "command"`)
			before := work(t, p)
			replaceIn(t, p, c.file, c.old, c.typo)
			output, _ := p.Command("run").CombinedOutput()
			testkit.Contains(t, string(output), "Warning")
			testkit.Equal(t, p.Read(".roo/mcp.json"), before[".roo/mcp.json"])
			testkit.Equal(t, p.Read("mcp-servers.ts"), before["mcp-servers.ts"])
			replaceIn(t, p, c.file, c.typo, c.old)
			p.Run(0, "run")
			testkit.Equal(t, work(t, p), before)
		})
	}
}

func TestRemovingAnEntryNamesWhatGoesWithIt(t *testing.T) {
	p := project(t, serverA+`target "roo" {}`, nil)
	p.Run(0, "run")
	replaceIn(t, p, ".roo/mcp.json", `"command"`, `"alwaysAllow": ["query"], "disabledTools": [], "command"`)
	p.Write("pipeline.hcl", `target "roo" {}`)
	testkit.Contains(t, p.Run(0, "run").Stderr, `"a" is removed, and with it alwaysAllow, which`, "mcpipe undo")
}

func TestForceMovesAKeyToAnEnvFile(t *testing.T) {
	const key = "q8Zk2LmX7vRt4NbW9cYd"
	const local = `"command": "a-mcp", "args": ["old"], "env": {"API_KEY": "` + key + `"}`
	for name, c := range map[string]struct{ entry, server, differs, file, want string }{
		"the server's own": {
			entry: local, server: "command = \"a-mcp\"\nenv = { API_KEY = env.A_KEY }\nenv_file = \"ignored.env\"",
			differs: "args", file: "ignored.env", want: "LEVEL=1\nA_KEY=" + key + "\n",
		},
		"one that git would add": {
			entry: local, server: "command = \"a-mcp\"\nenv_file = \"shared.env\"",
			differs: "args", file: ".mcpipe/secrets/a.env", want: "API_KEY=" + key + "\n",
		},
		"none": {
			entry:   `"url": "https://a.example/mcp", "headers": {"Authorization": "Bearer ` + key + `"}`,
			server:  "url = \"https://a.example/mcp\"\nheaders = { Authorization = \"Bearer ${env.TOKEN}\" }",
			differs: "headers.Authorization", file: ".mcpipe/secrets/a.env", want: "TOKEN=" + key + "\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, "server \"a\" {\n"+c.server+"\n}\n"+cursor, files{
				".cursor/mcp.json": `{"mcpServers": {"a": {` + c.entry + `, "alwaysAllow": ["query"]}}}`,
				".gitignore":       "ignored.env\n", "ignored.env": "LEVEL=1", "shared.env": "",
			})
			runGit(t, p, "init")
			refused := p.Run(1, "run").Stderr
			testkit.Contains(t, refused, `server "a" in `+c.differs)
			planned := p.Run(0, "plan", "--force")
			testkit.Absent(t, p, ".mcpipe")
			forced := p.Run(0, "run", "--force")
			testkit.Contains(t, forced.Stderr, "moves to "+c.file)
			testkit.Lacks(t, refused+planned.Stdout+planned.Stderr+forced.Stdout+forced.Stderr, key)
			testkit.Contains(t, p.Read(".cursor/mcp.json"), "alwaysAllow")
			p.Run(0, "check")

			testkit.Equal(t, p.Read(c.file), c.want)
			testkit.WantPrivate(t, p.Path(c.file))
			commitAll(t, p)
			testkit.Lacks(t, runGit(t, p, "show"), key)
		})
	}
}

func TestAnOffSwitchAddedByHandIsReported(t *testing.T) {
	const said = `the client has server "a" switched off`
	p := project(t, "server \"a\" {\n command = \"a-mcp\"\n enabled = false\n}\n"+codex, nil)
	p.Run(0, "run")
	p.Write("pipeline.hcl", serverA+codex)
	testkit.Lacks(t, p.Run(0, "run").Stderr, said)

	p.Write(".codex/config.toml", p.Read(".codex/config.toml")+"enabled = false\n")
	for _, command := range []string{"check", "explain a", "run"} {
		testkit.Contains(t, p.Run(0, strings.Fields(command)...).Stderr, said)
	}
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "a", "enabled"), "false")
}
