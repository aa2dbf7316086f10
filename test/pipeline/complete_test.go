package pipeline_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// completions returns what a shell is offered after a command line, joined by spaces.
func completions(p *testkit.Project, line string) string {
	offered := p.Run(0, append(strings.Fields("__completeNoDesc "+line), "")...).Stdout
	names, _, _ := strings.Cut(offered, ":4\n") // the directive for no file names
	return strings.Join(strings.Fields(names), " ")
}

func TestTabCompletesNames(t *testing.T) {
	company := sourcetest.NewRepository(t, files{"pipeline.hcl": `server "wiki" { command = "wiki" }` + "\n" + `profile "prod" {}`})
	p := project(t, `
include "company" { git = "`+company.URL+`" }
source "vscode" {}
server "db" { command = "db" }
server "two\nlines" { command = "db" }
server "$(date)" { command = "db" }
target "cursor" "web" {}
`, files{
		".vscode/mcp.json":              `{"servers": {"docs": {"command": "docs"}}}`,
		"pipeline.local.hcl":            `server "mine" { command = "mine" }` + "\n" + `profile "quiet" {}`,
		"~/.config/mcpipe/pipeline.hcl": `server "everywhere" { command = "x" }`,
	})
	testkit.Equal(t, completions(p, "explain"), "db mine")
	p.Write("pipeline.hcl", strings.Replace(p.Read("pipeline.hcl"), `server "two\nlines" { command = "db" }`, "", 1))
	p.Run(0, "run")
	for line, want := range map[string]string{
		"explain":        "db docs mine wiki",
		"explain db":     "",
		"explain -g":     "everywhere",
		"disable db":     "docs mine wiki",
		"update":         "company db docs mine vscode wiki",
		"remove":         "db mine vscode",
		"use":            "prod quiet",
		"list --profile": "prod quiet",
		"run --target":   "cursor web",
		"probe web --as": "cursor web",
	} {
		if got := completions(p, line); got != want {
			t.Errorf("after %q, Tab offers %q, want %q", line, got, want)
		}
	}
}

func TestTabRunsAndFetchesNothing(t *testing.T) {
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("Tab asked for %s", r.URL) }))
	defer remote.Close()
	nearby := sourcetest.NewRepository(t, files{"pipeline.hcl": `server "fetched" { command = "x" }`})
	// As a plugin, this command would leave a file behind.
	p := project(t, `
include "remote" { git = "`+remote.URL+`/mcp.git" }
include "nearby" { git = "`+filepath.ToSlash(nearby.Dir)+`" }
plugin "stranger" { command = ["git", "config", "--file", "ran", "plugin.ran", "yes"] }
source "stranger" {}
source "registry" {
  name = "com.example/tickets"
  url  = "`+remote.URL+`"
}
server "db" { command = "db" }
target "stranger" {}
`, nil)
	testkit.Equal(t, completions(p, "explain"), "db")
	testkit.Equal(t, completions(p, "run --target"), "stranger")
	testkit.Equal(t, completions(p, "use"), "")
	if _, err := os.Stat(p.Path("ran")); err == nil {
		t.Error("Tab ran the plugin")
	}
	testkit.Equal(t, len(testkit.Tree(t, p.Home)), 0)
}
