package everyday

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const team = `# Ours.
source "vscode" {}

server "db" {
  command = "db-mcp" # the main one
}
server "docs" { url = "https://docs.example.com/mcp" }

target "claude-code" {}
target "cursor" {}
`

func newTeam(t *testing.T) project {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": team, ".vscode/mcp.json": `{"servers": {"notes": {"command": "notes-mcp"}}}`})
	p.run(0, "run")
	p.commit()
	return p
}

func TestSwitchingForTheTeam(t *testing.T) {
	p := newTeam(t)
	testkit.Contains(t, p.run(0, "disable", "db", "docs", "notes"), "Switched off in pipeline.hcl: db, docs, notes", "-db -docs -notes")
	p.run(0, "fmt", "--check")
	testkit.Contains(t, p.run(0, "disable", "db"), "Already off: db")

	var result struct {
		Changed bool
		Edit    struct{ Servers []string }
	}
	p.decode(&result, 0, "enable", "notes", "docs", "db")
	testkit.Equal(t, result.Edit.Servers, []string{"db", "docs", "notes"})
	testkit.Equal(t, result.Changed, true)
	p.wantClean()
}

func TestAMisspeltToolIsLeftToTheProbe(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": `server "hello" { builtin = "example" }` + "\ntarget \"cursor\" {}\n"})
	testkit.Contains(t, p.run(0, "disable", "hello", "--tool", "time_now"), "`mcpipe probe hello` warns")
	testkit.Contains(t, p.run(0, "probe", "hello"), "time_now")
}

func TestSwitchingForOneself(t *testing.T) {
	p := newTeam(t)
	p.run(0, "disable", "--local", "db", "notes")
	p.run(0, "add", "--local", "mine", "--", "my-mcp", "--flag")
	p.run(0, "run")
	p.wantClean()
	p.run(0, "check")
	var list struct {
		Servers []struct {
			Name    string
			Enabled bool
		}
	}
	p.decode(&list, 0, "list")
	enabled := map[string]bool{}
	for _, server := range list.Servers {
		enabled[server.Name] = server.Enabled
	}
	testkit.Equal(t, enabled, map[string]bool{"db": false, "docs": true, "mine": true, "notes": false})

	testkit.Contains(t, p.run(0, "enable", "db"), "Already on: db", "still overrules")
	testkit.Contains(t, p.run(1, "disable", "mine"), "add --local")
	p.run(0, "remove", "--local", "mine")
	p.run(0, "enable", "--local", "db", "notes")
	p.lacksFile("pipeline.local.hcl")
	p.wantClean()
}

func TestAPersonalRegistryServerIsPinnedOutsideGit(t *testing.T) {
	p := newTeam(t)
	const entry = `{"name": "com.example/crm", "version": "%s", "description": "CRM", "remotes": [{"type": "streamable-http", "url": "https://crm.example.com/%[1]s"}]}`
	registry := sourcetest.NewRegistry(t, fmt.Sprintf(entry, "1.0.0"))
	p.run(0, "add", "--local", "--registry", registry.URL, "com.example/crm")
	registry.Publish(fmt.Sprintf(entry, "2.0.0"))
	p.run(0, "run")
	testkit.Contains(t, p.Read("~/.claude.json"), "https://crm.example.com/1.0.0")
	p.wantClean()
}

func TestASwitchThatCannotBeMadeChangesNothing(t *testing.T) {
	p := newTeam(t)
	testkit.Contains(t, p.run(1, "disable", "db", "dcos"), `no server "dcos"`, `"docs"`)
	p.run(1, "disable", "--local", "dcos")
	p.lacksFile("pipeline.local.hcl")
	p.run(2, "disable")
	p.wantClean()

	p.Write("pipeline.local.hcl", "# committed by mistake\n")
	p.commit()
	testkit.Contains(t, p.run(1, "disable", "--local", "db"), "pipeline.local.hcl", "git rm --cached")
	p.wantClean()
}

func TestEnableBeatsAWildcard(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"pipeline.hcl": "server \"a\" {\n  command = \"a\"\n}\noverride \"*\" { enabled = false }\ntarget \"cursor\" {}\n"})
	testkit.Contains(t, p.run(0, "enable", "a"), "+a")
	testkit.Contains(t, p.Read("pipeline.hcl"), "server \"a\" {\n  command = \"a\"\n}\n", "override \"a\" {\n  enabled = true\n}\n")
}

func TestFmt(t *testing.T) {
	t.Parallel()
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	p := newProject(t, files{
		"pipeline.hcl":       windows("server   \"a\" {\ncommand=\"a\" # why\n\targs = [\"x\",\"y\"]\n}\n"),
		"pipeline.local.hcl": "override \"a\" {enabled=false}\n",
	})
	testkit.Contains(t, p.run(3, "fmt", "--check"), "pipeline.hcl\npipeline.local.hcl\n")
	p.wantClean()
	p.run(0, "fmt")
	testkit.Equal(t, p.Read("pipeline.hcl"), windows("server \"a\" {\n  command = \"a\" # why\n  args    = [\"x\", \"y\"]\n}\n"))
	testkit.Equal(t, p.Read("pipeline.local.hcl"), "override \"a\" { enabled = false }\n")
	testkit.Equal(t, p.run(0, "fmt", "--check"), "")

	p.Write("pipeline.hcl", "server  \"a\" {\n")
	testkit.Contains(t, p.run(1, "fmt"), "pipeline.hcl:1")
	testkit.Equal(t, p.Read("pipeline.hcl"), "server  \"a\" {\n")
}
