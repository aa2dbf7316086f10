package ui_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// Each call is made in one project, and the command that it shows is run in a twin.
func TestTheShownCommandDoesTheSame(t *testing.T) {
	t.Parallel()
	start := files{cursorFile: `{"mcpServers": {"db": {"command": "db"}, "-odd": {"command": "odd"}}}`}
	p := serve(t, testkit.NewProject(t, start))
	twin := testkit.NewProject(t, start)
	both := func(call, request, wantCommand string, compared ...string) {
		t.Helper()
		var reply struct{ Command string }
		answer := p.call(call, request)
		testkit.Must(t, json.Unmarshal([]byte(answer), &reply))
		if reply.Command != wantCommand || strings.Contains(answer, `"error":`) {
			t.Fatalf("%s answers %s", call, answer)
		}
		twin.Run(0, strings.Fields(reply.Command)[1:]...)
		for _, name := range compared {
			if diff := cmp.Diff(twin.Read(name), p.Read(name)); diff != "" {
				t.Fatalf("after %s, %s differs:\n%s", reply.Command, name, diff)
			}
		}
	}
	both("init", `{"dry_run": true}`, "mcpipe init --dry-run")
	p.wantNo("pipeline.hcl", "pipeline.lock.json")
	preview := twin.Run(0, "init", "--dry-run").Stdout
	both("init", "{}", "mcpipe init", "pipeline.hcl")
	testkit.Contains(t, twin.Read("pipeline.hcl"), preview)
	for _, project := range []*testkit.Project{p.Project, twin} {
		project.Write("pipeline.hcl", project.Read("pipeline.hcl")+"profile \"few\" { servers = [\"db\"] }\n")
	}
	both("switch", `{"name": "-odd"}`, "mcpipe disable --no-run -- -odd", "pipeline.hcl")
	both("switch", `{"name": "-odd", "enabled": true, "local": true}`, "mcpipe enable --local --no-run -- -odd", "pipeline.local.hcl")
	both("tools", `{"name": "db", "tool": "drop"}`, "mcpipe disable db --tool drop --no-run", "pipeline.hcl")
	both("use", `{"name": "few"}`, "mcpipe use few --no-run", cursorFile)
	if twin.Read(cursorFile) != start[cursorFile] {
		t.Fatal("an edit wrote a client's file")
	}
	both("apply", p.shownPlan(), "mcpipe run", cursorFile)
	testkit.Lacks(t, p.Read(cursorFile), "odd")
	both("undo", "{}", "mcpipe undo", cursorFile)
	both("use", "{}", "mcpipe use --none --no-run")
}

func wantStatus(t *testing.T, p *testkit.Project, code int, want ...string) {
	t.Helper()
	var overview app.Overview
	testkit.Must(t, json.Unmarshal([]byte(p.Run(code, "status", "--json").Stdout), &overview))
	var cells strings.Builder
	for _, row := range overview.Servers {
		for _, cell := range row.Cells {
			fmt.Fprintf(&cells, "%s %s in %s is %s: %s\n", row.Kind, row.Name, cell.Target, cell.State, strings.Join(cell.Reasons, "; "))
			if len(cell.Reasons) == 0 {
				t.Errorf("%s in %s has no reason", row.Name, cell.Target)
			}
		}
	}
	testkit.Contains(t, cells.String(), want...)
}

func TestStatusSaysHowEachClientHasEachServer(t *testing.T) {
	t.Parallel()
	const gone = "server \"gone\" { command = \"gone\" }\n"
	p := &page{tb: t, Project: testkit.NewProject(t, files{"pipeline.hcl": plain + gone + `
server "files" {
  command = "files"
  cwd     = "."
}
server "idle" {
  command = "idle"
  enabled = false
}
server "only" {
  command = "only"
  targets = ["codex"]
}
target "codex" { exclude = ["files"] }
target "vscode" { gateway = true }
target "claude-sdk" {}
`})}
	wantStatus(t, p.Project, 0,
		"db in cursor is drifted: the file does not have it yet; after a run it is native",
		"db in vscode is drifted: the gateway's entry is missing",
		"db in claude-sdk is drifted: the generated file is missing")
	p.Run(0, "run")
	wantStatus(t, p.Project, 0,
		"db in cursor is native", "db in claude-sdk is native", "db in vscode is bridged: the client reaches all its servers through the gateway",
		"files in cursor is bridged: Cursor cannot set a server's working folder", "files in codex is off: the target's include or exclude",
		"only in cursor is off: the server's targets do not name this one",
		"idle in cursor is off: it is switched off at pipeline.hcl:", "idle in codex is off", "idle in vscode is off")

	p.edit("pipeline.hcl", gone, "")
	p.edit(cursorFile, `"one"`, `"two"`)
	p.edit(cursorFile, `"db"`, `"mine": {"command": "mine"}, "db"`)
	wantStatus(t, p.Project, 0,
		`db in cursor is drifted: its entry differs from what the pipeline says; the entry "db" was edited by hand`,
		"removed gone in codex is drifted: the file still has it", "hand_added mine in cursor is native", "hand_added mine in codex is off")
	testkit.Contains(t, p.Run(0, "status").Stdout, "mine (by hand)", "gone (removed)", "`mcpipe run` would change")

	p.Write(".codex/config.toml", "[broken")
	p.edit("pipeline.hcl", cursorTarget, cursorTarget+"server \"mine\" { command = \"other\" }\npolicy { deny = [\"command:files\"] }\n")
	wantStatus(t, p.Project, 1,
		"db in codex is refused", `mine in cursor is drifted: the entry "mine" is not mcpipe's`, "refused files in vscode is refused")
}

func TestStatusShowsWhatAManagedListDrops(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{"pipeline.hcl": plain + "target \"gemini\" {}\n", "system.json": `{"mcp": {"excluded": ["db"]}}`})
	p.Env = append(p.Env, "GEMINI_CLI_SYSTEM_SETTINGS_PATH="+p.Path("system.json"))
	p.Run(0, "run")
	wantStatus(t, p, 0, "db in cursor is native", `db in gemini is refused: Gemini CLI will drop server "db"`)
}

func TestStatusSaysWhichClientsMissAPersonalChoice(t *testing.T) {
	testkit.NeedGit(t)
	t.Parallel()
	p := testkit.NewProject(t, files{"pipeline.hcl": plain + "target \"claude-code\" {}\ntarget \"vscode\" { gateway = true }\n"})
	testkit.Exec(t, p.Dir, "git", "init", "--quiet")
	p.Run(0, "run")
	p.Run(0, "disable", "db", "--local", "--no-run")
	wantStatus(t, p, 0, "db in claude-code is drifted: it is not in the client's list of disabled servers yet")
	p.Run(0, "add", "own", "--local", "--", "own")
	p.Run(0, "run")
	wantStatus(t, p, 0,
		"db in cursor is native: the client reaches it by itself; git tracks the file or would add it, so your choice does not arrive: the server is still on",
		"db in claude-code is off: it is switched off at pipeline.local.hcl:2", "db in vscode is off",
		"own in claude-code is native", "own in cursor is off", "own in vscode is bridged")
}
