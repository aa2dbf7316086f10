package pipeline_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAddingThenRemovingRestoresEveryByte(t *testing.T) {
	originals := files{
		".vscode/mcp.json":      "\ufeff{/* c */\"servers\":{\"mine\":{\"url\":\"https://example.com/a//b\",},},}\r\n",
		".gemini/settings.json": "{\n\t\"theme\": \"dark\"\n}",
		".codex/config.toml":    "# mine\n[mcp_servers.mine]\ncommand = 'x' # why\nweight = 1.0\n",
	}
	p := project(t, serverA+"target \"vscode\" {}\ntarget \"gemini\" {}\n"+codex+cursor, originals)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "a", "command"), `"a-mcp"`)
	testkit.Equal(t, at(t, p, ".gemini/settings.json", "mcpServers", "a", "command"), `"a-mcp"`)
	settled(t, p)

	p.Write("pipeline.hcl", serverA)
	p.Run(0, "run")
	for name, original := range originals {
		testkit.Equal(t, p.Read(name), original)
	}
	testkit.Absent(t, p, ".cursor")
}

func TestEmptyMissingAndValidTargetsAreAllWritten(t *testing.T) {
	p := project(t, serverA+claude+cursor+`target "factory" {}`, files{".mcp.json": "", ".cursor/mcp.json": "{}"})
	p.Run(0, "run")
	for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".factory/mcp.json"} {
		testkit.Equal(t, at(t, p, name, "mcpServers", "a", "command"), `"a-mcp"`)
	}
}

func TestDroppedTargetKeepsWhatWasAddedByHand(t *testing.T) {
	p := project(t, serverA+codex, nil)
	p.Run(0, "run")
	p.Write(".codex/config.toml", p.Read(".codex/config.toml")+"\n[mcp_servers.mine]\ncommand = \"mine\"\n")
	p.Write("pipeline.hcl", serverA)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers"), `{"mine":{"command":"mine"}}`)
}

func TestUpdateKeepsApprovalsAndDropsOldToken(t *testing.T) {
	p := project(t, `server "pw" { url = "https://old.example/mcp" }`+"\n"+codex, nil)
	p.Run(0, "run")
	p.Write(".codex/config.toml", p.Read(".codex/config.toml")+
		"http_headers = { Authorization = \"Bearer old-canary\" }\n\n[mcp_servers.pw.tools.click]\napproval_mode = \"approve\"\n")
	p.Write("pipeline.hcl", `server "pw" { url = "https://new.example/mcp" }`+"\n"+codex)
	testkit.Lacks(t, p.Run(0, "plan").Stdout, "old-canary", "approval_mode")
	testkit.Contains(t, p.Run(0, "run").Stderr, "edited by hand", "mcpipe undo")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "pw"), `{"url":"https://new.example/mcp","tools":{"click":{"approval_mode":"approve"}}}`)
	p.Run(0, "undo")
	testkit.Contains(t, p.Read(".codex/config.toml"), "old-canary")
}

func TestForeignEntryIsAdoptedRefusedOrForced(t *testing.T) {
	const theirs = `{"mcpServers": {"a": {"command": "a-mcp", "args": []}, "b": {"command": "other"}}}`
	p := project(t, serverA+serverB+claude+cursor, files{".mcp.json": theirs})
	testkit.Contains(t, p.Run(1, "run").Stderr, `.mcp.json:1: the entry "b" is not mcpipe's`, "--force")
	testkit.Equal(t, p.Read(".mcp.json"), theirs)
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "b", "command"), `"b-mcp"`)

	p.Write("pipeline.hcl", serverA+claude)
	testkit.Contains(t, p.Run(0, "run").Stdout, "=a")
	testkit.Equal(t, p.Read(".mcp.json"), theirs)
	settled(t, p)

	p.Write("pipeline.hcl", serverB+claude)
	p.Run(0, "run", "--force")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers"), `{"b":{"command":"b-mcp","type":"stdio"}}`)
}

func TestFileThatIsSourceAndTarget(t *testing.T) {
	const own = `"mine": {"command": "mine-mcp", "cwd": "sub"}`
	const both = "source \"vscode\" {}\ntarget \"vscode\" {}\n" + cursor
	p := project(t, serverA+both, files{".vscode/mcp.json": `{"servers": {` + own + `}}`})
	p.Run(0, "run", "--force")
	testkit.Contains(t, p.Read(".vscode/mcp.json"), own, "a-mcp")
	settled(t, p)

	p.Write("pipeline.hcl", `server "mine" { command = "other" }`+"\n"+both)
	testkit.Contains(t, p.Run(0, "run", "--force").Stderr, "its own entry")
	testkit.Equal(t, p.Read(".vscode/mcp.json"), `{"servers": {`+own+`}}`)
	testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "a"), "")
}

func TestFailedSourceKeepsItsEntries(t *testing.T) {
	const sources = "source \"claude-plugin\" { path = \"early\" }\nsource \"vscode\" {}\n"
	p := project(t, sources+serverA+claude+`target "claude-sdk" {}`, files{
		"early/.mcp.json":  `{"v": {"command": "understudy"}}`,
		".vscode/mcp.json": `{"servers": {"v": {"command": "v-mcp"}}}`,
	})
	p.Run(0, "run")
	p.Write("pipeline.hcl", sources+serverB+claude+`target "claude-sdk" {}`)
	check := func(wantMessage string) {
		t.Helper()
		testkit.Contains(t, p.Run(1, "run").Stderr, wantMessage)
		testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers"), `{"v":{"type":"stdio","command":"v-mcp"},"b":{"type":"stdio","command":"b-mcp"}}`)
		testkit.Contains(t, p.Read("mcp-servers.ts"), "v-mcp")
	}
	p.Write(".vscode/mcp.json", "{\n\"servers\": {")
	check("mcp.json:2")
	testkit.Must(t, os.Remove(p.Path(".vscode/mcp.json")))
	check("is missing")
	check("is missing")

	p.Write(".vscode/mcp.json", "")
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "v", "command"), `"understudy"`)
}

func TestBrokenTargetIsLeftAloneAndOthersAreWritten(t *testing.T) {
	p := project(t, serverA+claude+cursor, nil)
	p.Run(0, "run")
	good := p.Read(".mcp.json")
	p.Write(".mcp.json", "{\n  oops")
	p.Write("pipeline.hcl", serverB+claude+cursor)
	testkit.Contains(t, p.Run(1, "run").Stderr, ".mcp.json:2")
	testkit.Equal(t, p.Read(".mcp.json"), "{\n  oops")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "b-mcp")

	p.Write(".mcp.json", good)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers"), `{"b":{"type":"stdio","command":"b-mcp"}}`)
}

func TestTargetFlagPassesOverTheOthers(t *testing.T) {
	p := project(t, serverA+claude+cursor+codex, nil)
	p.Run(0, "run")
	p.Write("pipeline.hcl", serverB+claude+cursor)
	p.Run(0, "run", "--target", "cursor")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "b-mcp")
	testkit.Contains(t, p.Read(".mcp.json")+p.Read(".codex/config.toml"), `"a"`, "mcp_servers.a")
	p.Run(3, "check")
	p.Run(0, "run")
	testkit.Lacks(t, p.Read(".mcp.json"), "a-mcp")
	testkit.Absent(t, p, ".codex")
	testkit.Contains(t, p.Run(1, "run", "--target", "cursr").Stderr, `Did you mean "cursor"?`)
}

func TestTeammateOwnsEntriesThroughTheLockFile(t *testing.T) {
	p := project(t, serverA+serverB+claude, nil)
	p.Run(0, "run")
	testkit.Lacks(t, p.Read("pipeline.lock.json"), p.Dir, p.Home, "hash")

	teammate := testkit.NewProject(t, testkit.Tree(t, p.Dir))
	teammate.Write("pipeline.lock.json", strings.ReplaceAll(p.Read("pipeline.lock.json"), "\n", "\r\n"))
	settled(t, teammate)
	teammate.Write("pipeline.hcl", serverB+claude)
	teammate.Run(0, "run")
	testkit.Lacks(t, teammate.Read(".mcp.json"), "a-mcp")
}

func TestEntriesStayOursWhenGitReplacesTheLockFile(t *testing.T) {
	p := project(t, serverA+claude, nil)
	p.Run(0, "run")
	older := p.Read("pipeline.lock.json")
	p.Write("pipeline.hcl", serverA+serverB+claude)
	p.Run(0, "run")
	p.Write("pipeline.hcl", serverA+claude)
	p.Write("pipeline.lock.json", older)
	p.Run(0, "run")
	testkit.Lacks(t, p.Read(".mcp.json"), "b-mcp")
}

func TestTwoPipelinesShareAUserFile(t *testing.T) {
	const user = `target "cursor" { scope = "user" }`
	p := project(t, serverA+user, files{"other.hcl": serverB + user})
	p.Run(0, "run")
	p.Run(0, "run", "other.hcl")
	testkit.Lacks(t, p.Read("other.lock.json"), "cursor")
	p.Write("pipeline.hcl", user)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, "~/.cursor/mcp.json", "mcpServers"), `{"b":{"type":"stdio","command":"b-mcp"}}`)
}

func TestEditedLockFileCannotReachOutside(t *testing.T) {
	const victim = `{"mcpServers": {"x": {"command": "x"}}}`
	const claim = `{"format": "json", "targets": ["t"], "entries": [{"parent": ["mcpServers"], "name": "x", "server": "x", "source": "pipeline"}]}`
	p := project(t, serverA+claude, files{
		"~/victim.json":      victim,
		"main.go":            "package main\n",
		"pipeline.lock.json": `{"version": 1, "id": "abc", "files": {"../home/victim.json": ` + claim + `, "link.json": ` + claim + `, "main.go": {"targets": ["t"]}}}`,
	})
	testkit.Symlink(t, p.Path("~/victim.json"), p.Path("link.json"))
	p.Run(0, "run", "--target", "claude-code")
	p.Run(0, "run")
	testkit.Equal(t, p.Read("~/victim.json"), victim)
	testkit.Equal(t, p.Read("main.go"), "package main\n")
}

func TestWritesFollowLinksAndKeepTheMode(t *testing.T) {
	p := project(t, serverA+claude, files{"shared/servers.json": "{}"})
	testkit.Must(t, os.Chmod(p.Path("shared/servers.json"), 0o640))
	testkit.Symlink(t, "shared/servers.json", p.Path(".mcp.json"))
	p.Run(0, "run")
	testkit.Contains(t, p.Read("shared/servers.json"), "a-mcp")
	info, err := os.Stat(p.Path("shared/servers.json"))
	testkit.Must(t, err)
	if runtime.GOOS != "windows" {
		testkit.Equal(t, info.Mode().Perm(), 0o640)
	}
	settled(t, p)
}

func TestGeneratedFileIsOwnedWhole(t *testing.T) {
	p := project(t, serverA+`target "claude-sdk" {}`, files{"mcp-servers.ts": "// mine\n"})
	testkit.Contains(t, p.Run(1, "run").Stderr, "not mcpipe's")
	testkit.Equal(t, p.Read("mcp-servers.ts"), "// mine\n")
	p.Run(0, "run", "--force")
	settled(t, p)
	p.Write("pipeline.hcl", serverA)
	p.Run(0, "run")
	testkit.Absent(t, p, "mcp-servers.ts")
}

func TestUndo(t *testing.T) {
	p := project(t, serverA+claude+cursor+codex, files{".mcp.json": "{ }"})
	testkit.Contains(t, p.Run(1, "undo").Stderr, "nothing to undo")
	p.Run(0, "run")
	p.Run(0, "run")
	edited := p.Read(".codex/config.toml") + "# later\n"
	p.Write(".codex/config.toml", edited)
	testkit.Contains(t, p.Run(1, "undo").Stderr, "config.toml: the file changed after the last run")
	testkit.Equal(t, p.Read(".mcp.json"), "{ }")
	testkit.Equal(t, p.Read(".codex/config.toml"), edited)
	testkit.Absent(t, p, ".cursor", "pipeline.lock.json")
}

func TestProjectsThatLinkToOnePipelineKeepTheirOwnEntries(t *testing.T) {
	p := project(t, serverA+cursor, files{"other/README": ""})
	testkit.Symlink(t, p.Path("pipeline.hcl"), p.Path("other/pipeline.hcl"))
	p.Run(0, "run")
	p.Run(0, "run", "other")
	testkit.Equal(t, p.Read(".cursor/mcp.json"), p.Read("other/.cursor/mcp.json"))
	settled(t, p)
}

func TestMissingSourceFileIsNotRecreatedByItsTarget(t *testing.T) {
	for _, source := range []string{`source "vscode" {}`, `source "vscode" { path = ".vscode/mcp.json" }`} {
		t.Run(source, func(t *testing.T) {
			p := project(t, source+"\ntarget \"vscode\" {}\n"+serverA+cursor, files{".vscode/mcp.json": `{"servers": {"v": {"command": "v-mcp"}}}`})
			p.Run(0, "run")
			testkit.Must(t, os.Remove(p.Path(".vscode/mcp.json")))
			p.Run(1, "run")
			p.Run(1, "run")
			testkit.Absent(t, p, ".vscode/mcp.json")
			testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "v", "command"), `"v-mcp"`)

			p.Write(".vscode/mcp.json", "")
			p.Run(0, "run")
			testkit.Equal(t, at(t, p, ".cursor/mcp.json", "mcpServers", "v"), "")
		})
	}
}

func TestForceSparesAnEntryThatTheSourceSkipped(t *testing.T) {
	const own = `{"mcpServers": {"a": {"type": "ws", "url": "ws://127.0.0.1:1"}}}`
	p := project(t, "source \"cursor\" {}\n"+serverA+cursor, files{".cursor/mcp.json": own})
	testkit.Contains(t, p.Run(0, "run", "--force").Stderr, `has its own entry "a"`)
	testkit.Equal(t, p.Read(".cursor/mcp.json"), own)
}

func TestSourceFailsWhenOneOfItsFilesIsMissing(t *testing.T) {
	p := project(t, "source \"claude-plugin\" { path = \"p\" }\n"+cursor, files{
		"p/.claude-plugin/plugin.json": `{"name": "p", "mcpServers": {"inline": {"command": "x"}}}`,
		"p/.mcp.json":                  `{"beside": {"command": "x"}}`,
	})
	p.Run(0, "run")
	written := p.Read(".cursor/mcp.json")
	testkit.Must(t, os.Rename(p.Path("p/.mcp.json"), p.Path("away.json")))
	testkit.Contains(t, p.Run(1, "run").Stderr, "this file is missing")
	testkit.Equal(t, p.Read(".cursor/mcp.json"), written)

	testkit.Must(t, os.Rename(p.Path("away.json"), p.Path("p/mcp.json")))
	p.Run(0, "run")
	testkit.Equal(t, p.Read(".cursor/mcp.json"), written)
}

func TestFailedProbeRemovesNothingFromWhatIsWrittenWhole(t *testing.T) {
	const pipeline = `
server "down" {
  command = "no-such-program"
  env     = { A = env("NEEDED", "x") }
}
target "claude-sdk" {}
target "codex" { gateway = true }
`
	p := project(t, pipeline, nil)
	p.Run(0, "run")
	module, gateway := p.Read("mcp-servers.ts"), p.Read(".codex/config.toml")
	p.Write("pipeline.hcl", pipeline+serverA+`probe { on_failure = "skip" }`)
	p.Run(0, "run")
	testkit.Equal(t, p.Read("mcp-servers.ts"), module)
	testkit.Equal(t, p.Read(".codex/config.toml"), gateway)
}

func TestFailedSourceLeavesAGatewayItsVariables(t *testing.T) {
	p := project(t, "source \"cursor\" {}\ntarget \"codex\" { gateway = true }",
		files{".cursor/mcp.json": `{"mcpServers": {"a": {"command": "x", "env": {"A": "${env:NEEDED}"}}}}`})
	p.Run(0, "run")
	p.Write(".cursor/mcp.json", "{")
	p.Run(1, "run")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "mcpipe", "env_vars"), `["NEEDED",`+movedFolders+`]`)
}

func TestTargetNeverWritesThePipelineOrItsLockFile(t *testing.T) {
	const pipeline = serverA + "target \"claude-sdk\" { path = \"pipeline.hcl\" }\ntarget \"cursor\" { path = \"pipeline.lock.json\" }\n"
	p := project(t, pipeline, nil)
	testkit.Contains(t, p.Run(1, "run", "--force").Stderr, "cursor: its file is the pipeline or its lock file")
	testkit.Equal(t, p.Read("pipeline.hcl"), pipeline)
	testkit.Equal(t, at(t, p, "pipeline.lock.json", "mcpServers"), "")
}

func TestEntryOfTwoPipelinesLeavesWithTheLast(t *testing.T) {
	const user = `target "cursor" { scope = "user" }`
	p := project(t, serverA+user, files{"other/pipeline.hcl": serverA + user})
	p.Run(0, "run")
	p.Run(0, "run", "other")
	p.Write("other/pipeline.hcl", user)
	testkit.Contains(t, p.Run(0, "run", "other").Stderr, "another pipeline has it too")
	p.Run(0, "check")

	p.Write("pipeline.hcl", user)
	p.Run(0, "run")
	testkit.Absent(t, p, "~/.cursor/mcp.json")
}
