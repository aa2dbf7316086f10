//go:build external

package ui_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/oauthtest"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// testLayout visits every screen of a project that has something of everything.
func testLayout(browser context.Context, t *testing.T) {
	p := serve(t, sampleProject(t))
	callThroughBridge(p, "postgres", "query", "query", "query", "query", "query", "list_tables", "list_tables", "explain_query")
	tab := openTab(browser, t, p.address)
	tab.click("button", "Probe all")
	tab.done("Probed")
	tab.press(kb.Escape)
	tab.click("h1", "")
	tab.look("overview")
	tab.click(row("memory")+"[role=switch]", "")
	tab.done("Switched")
	tab.click(cell("playwright", "cursor"), "drifted")
	tab.look("overview-why")
	tab.click(row("postgres")+"a", "")
	tab.click(row("query")+"button", "Try")
	tab.paste("[name=sql]", "select count(*) from orders")
	tab.click("form button", "Call")
	tab.see(".result", "done")
	tab.look("server")
	tab.goTo("Changes")
	tab.look("changes")
	tab.goTo("Health")
	tab.look("health")
	tab.goTo("Add")
	tab.until(`((icon, title) => Math.abs(icon.left + icon.right - title.left - title.right) < 2)(
		find(".empty", "Find a server").firstChild.getBoundingClientRect(), find("h3", "Find a server").getBoundingClientRect())`)
	tab.paste("[name=word]", "ticket")
	tab.press(kb.Enter)
	tab.click(".list button", "Add")
	tab.look("add")
	p.Write("pipeline.hcl", "server \"db\" {\n  comand = \"db\"\n}\n")
	tab.see("h1", "does not load")
	tab.look("broken")
	testkit.Must(t, os.Remove(p.Path("pipeline.hcl")))
	tab.see("button", "Create pipeline.hcl")
	tab.look("init")
}

// look checks that a screen fits a laptop and half of one. If MCPIPE_SCREENSHOTS names a folder, it saves pictures in both themes there.
func (t *tab) look(name string) {
	t.tb.Helper()
	t.settle()
	for _, width := range []int64{680, 1280} {
		t.do(chromedp.EmulateViewport(width, 720))
		t.until(fmt.Sprintf("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth", width))
		folder := os.Getenv("MCPIPE_SCREENSHOTS")
		if folder == "" {
			continue
		}
		height := t.until("scrollTo(0, 0), document.documentElement.scrollHeight").(float64)
		t.do(chromedp.EmulateViewport(width, min(int64(height), 1800)))
		for _, theme := range []string{"dark", "light"} {
			t.until(fmt.Sprintf("(document.documentElement.dataset.theme = %q) && document.getAnimations().length === 0", theme))
			picture, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
			testkit.Must(t.tb, err)
			testkit.Must(t.tb, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%s-%d.png", name, theme, width)), picture, 0o644))
		}
	}
}

const samplePipeline = `include "company" { path = "company.hcl" }

server "postgres" {
  description = "The shop's staging database"
  command     = "postgres-mcp"
  env         = { PGHOST = "staging.internal", PGPASSWORD = env.PGPASSWORD }
  start       = "lazy"
}
server "files" {
  command = "files-mcp"
  cwd     = "docs"
}
server "memory" { command = "memory-mcp" }
server "playwright" {
  command = "playwright-mcp"
  env     = { BROWSER_NAME = "chromium" }
}
server "tickets" { url = %q }
server "jira" {
  url     = "https://jira.example.com/mcp"
  enabled = false
}

profile "backend" { servers = ["postgres", "memory"] }

target "claude-code" {}
target "codex" { exclude = ["playwright"] }
target "cursor" {}
target "gemini" {}
target "vscode" {}
`

const sampleTools = `[
{"name": "query", "description": "Runs one read-only SQL statement, and returns its rows as JSON. Long results are cut at the limit.", "inputSchema": {"type": "object",
  "required": ["sql"], "properties": {"sql": {"type": "string", "description": "The statement"}, "limit": {"type": "integer", "default": 100}, "format": {"enum": ["json", "csv"]}}}},
{"name": "explain_query", "description": "Shows how the database would run a statement.", "inputSchema": {"type": "object", "properties": {"sql": {"type": "string"}}}},
{"name": "list_tables", "description": "Lists the tables of a schema.", "inputSchema": {"type": "object"}},
{"name": "drop_table", "description": "Deletes a table and all of its rows.", "inputSchema": {"type": "object", "properties": {"table": {"type": "string"}}}}]`

func sampleProject(t *testing.T) *testkit.Project {
	private := mcptest.Remote(t, oauthtest.New(t, oauthtest.Options{}).Protect(mcptest.Fake{}))
	p := &page{tb: t, Project: testkit.NewProject(t, files{
		"pipeline.hcl": fmt.Sprintf(samplePipeline, private.URL.String()),
		"company.hcl":  "server \"postgres\" { command = \"pg-mcp\" }\n",
		"docs/a.md":    "",
	})}
	p.Env = append(p.Env, "PATH="+p.Path("~/bin")+":"+filepath.Dir(testkit.Build(t, "./cmd/mcpipe"))+":"+os.Getenv("PATH"), "PGPASSWORD=sample-Zq81kd0a",
		"MCPIPE_REGISTRY="+sourcetest.NewRegistry(t, registryEntry).URL)
	for name, flags := range map[string]string{"postgres": "", "files": "-paging three", "memory": "-official 2025-06-18", "playwright": "-official 2025-06-18"} {
		p.Write("~/bin/"+name+"-mcp", fmt.Sprintf("#!/bin/sh\nexec %s -tools \"$(tr -d '\\n' <~/tools.json)\" %s\n", mcptest.Program(t), flags))
		testkit.Must(t, os.Chmod(p.Path("~/bin/"+name+"-mcp"), 0o755))
	}
	p.Write("~/tools.json", sampleTools)
	p.Run(0, "run")
	p.Run(0, "disable", "postgres", "--tool", "drop_table", "--local")
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+patientProbe)
	p.edit(cursorFile, "chromium", "firefox")
	p.edit(cursorFile, `"files"`, `"figma": {"command": "npx", "args": ["-y", "figma-mcp"]},`+"\n    \"files\"")
	return p.Project
}
