// Package audit_test runs `mcpipe audit`, and the CI formats, as a user does. Its harmful cases are model-labelled.
package audit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type files = map[string]string

// These are made up, and in two pieces so that no scanner takes them for real.
const (
	token    = "ghp_" + "Zk3vB8qLx1Tn6RwYc0HdJ5mPs9GfAe2UoV7i"
	password = "c0rrect-" + "h0rse-b4ttery"
)

func report(t *testing.T, p *testkit.Project, wantCode int, args ...string) (r app.AuditReport) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(p.Run(wantCode, append([]string{"audit", "--json"}, args...)...).Stdout), &r))
	return r
}

// wantFindings takes each as "RULE SERVER FILE:LINE". It leaves out readable-secret, which Windows does not have.
func wantFindings(t *testing.T, p *testkit.Project, r app.AuditReport, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		file := strings.NewReplacer(p.Dir+string(filepath.Separator), "", p.Home, "~").Replace(f.File)
		if f.Rule != "readable-secret" {
			got = append(got, fmt.Sprintf("%s %s %s:%d", f.Rule, f.Server, filepath.ToSlash(file), f.Line))
		}
		if f.Summary == "" || f.Remedy == "" {
			t.Errorf("a finding lacks its summary or remedy: %+v", f)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s%+v", diff, r)
	}
}

func track(t *testing.T, p *testkit.Project, paths ...string) {
	t.Helper()
	testkit.NeedGit(t)
	testkit.Exec(t, p.Dir, "git", "init", "--quiet")
	testkit.Exec(t, p.Dir, append([]string{"git", "add", "--force", "--"}, paths...)...)
}

// snapshot holds every file of the project and the home folder.
func snapshot(t *testing.T, p *testkit.Project) files {
	t.Helper()
	return testkit.Tree(t, filepath.Dir(p.Dir))
}

func TestOneFaultInManyFilesIsToldOnce(t *testing.T) {
	t.Parallel()
	const entry = `{"db": {"command": "npx", "args": ["-y", "db-mcp"]}, "later": {"type": "http", "url": ""}}`
	p := testkit.NewProject(t, files{
		".mcp.json":             `{"mcpServers": ` + entry + `}`,
		".github/mcp.json":      `{"mcpServers": ` + entry + `}`,
		".vscode/mcp.json":      `{"servers": ` + entry + `}`,
		".gemini/settings.json": `{"mcpServers": {"db": {"command": "cmd", "args": ["/c", "npx", "db-mcp"]}}}`,
		".codex/config.toml":    "\n[mcp_servers.db]\ncommand = 'npx'\nargs = ['db-mcp']\n",
		"~/.cursor/mcp.json":    `{"mcpServers": ` + entry + `}`,
	})
	before := snapshot(t, p)
	said := p.Run(0, "audit").Stdout
	testkit.Contains(t, said, ".codex/config.toml:2, .gemini/settings.json:1, .github/mcp.json:1, .mcp.json:1, .vscode/mcp.json:1",
		"Audited 1 server in 5 files: 1 warning.")
	if lines := strings.Count(said, "\n"); lines != 6 {
		t.Errorf("the report has %d lines:\n%s", lines, said)
	}
	if r := report(t, p, 3, "--user", "--fail-on", "warning"); len(r.Findings) != 6 {
		t.Errorf("want a finding for each of six files: %+v", r)
	}
	if diff := cmp.Diff(before, snapshot(t, p)); diff != "" {
		t.Errorf("the audit wrote:\n%s", diff)
	}
	p.Write("package.json", `{"devDependencies": {"db-mcp": "1.2.3"}}`)
	wantFindings(t, p, report(t, p, 0, "--fail-on", "warning"))
}

func TestUsage(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{"shop/.mcp.json": `{"mcpServers": {"db": {"url": "http://db.example.com"}}}`})
	testkit.Contains(t, p.Run(0, "audit").Stdout, "Found no client's file")
	testkit.Contains(t, p.Run(0, "audit", "--json").Stdout, `"findings": []`)
	wantFindings(t, p, report(t, p, 0, "shop"), "plain-http db shop/.mcp.json:1")
	testkit.Contains(t, p.Run(1, "audit", "shpo").Stderr, "no such folder")
	testkit.Contains(t, p.Run(2, "audit", "shop/.mcp.json").Stderr, "name the project's folder")
	testkit.Contains(t, p.Run(2, "audit", "--fail-on", "warn").Stderr, "error or warning")
	testkit.Contains(t, p.Run(2, "audit", "--format", "xml").Stderr, "sarif or github")
	p.Run(2, "audit", "--format", "sarif", "--json")
	p.Run(2, "audit", "--timeout", "1s")
}

func TestAFileThatDoesNotParseIsAFinding(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		".mcp.json":             "{\n\"mcpServers\": {\"a\": {\"env\": {\"T\": \"" + token + "\"\n\"b\"",
		".amazonq/mcp.json":     "\x00",
		".amazonq/default.json": `{"mcpServers": {"db": {"url": "http://db.example.com"}, "odd": {"command": "x", "args": 5}}}`,
		".claude/settings.json": "{]",
		"pipeline.hcl":          "\nserver \"a\" {",
	})
	wantFindings(t, p, report(t, p, 3),
		"unreadable-file  .mcp.json:3", "unreadable-file  .amazonq/mcp.json:1", "unreadable-file  .claude/settings.json:1", "unreadable-file  pipeline.hcl:2",
		"literal-secret  .mcp.json:2", "plain-http db .amazonq/default.json:1", "not-audited odd .amazonq/default.json:1")

	p = testkit.NewProject(t, files{
		"pipeline.hcl": "source \"cursor\" { path = \"list.json\" }\ninclude \"base\" { path = \"base.hcl\" }\n", "list.json": "{]", "base.hcl": "}",
	})
	wantFindings(t, p, report(t, p, 3), "unreadable-file  list.json:1", "unreadable-file  base.hcl:1")
}

func TestAMalformedEntryIsStillAudited(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{".mcp.json": `{"mcpServers": {"a\u001b": {"command": "npx", "args": ["db"]}}}`})
	wantFindings(t, p, report(t, p, 3),
		"not-audited a<U+001B> .mcp.json:1", "hidden-characters a<U+001B> .mcp.json:1", "unpinned-package a<U+001B> .mcp.json:1")
}

func TestADisabledEntry(t *testing.T) {
	t.Parallel()
	const off = `{"mcpServers": {"db": {"command": "npx", "args": ["db"], "disabled": true}}}`
	p := testkit.NewProject(t, files{".mcp.json": off, ".roo/mcp.json": off})
	const stillRuns = "unpinned-package db .mcp.json:1" // Roo heeds the field, and Claude Code does not
	wantFindings(t, p, report(t, p, 0), stillRuns)
	p.Write("pipeline.hcl", "policy { allow = [] }")
	wantFindings(t, p, report(t, p, 3), stillRuns, "policy-violation db .mcp.json:1", "policy-violation db .roo/mcp.json:1")
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		".mcp.json":          "{\"mcpServers\": {\"hub\": {\n\"command\": \"hub\",\n\"env\": {\"HUB_TOKEN\": \"" + token + "\", \"OTHER_TOKEN\": \"${OTHER}\"}}}}",
		".cursor/mcp.json":   `{"mcpServers": {"git": {"command": "uvx", "args": ["--from", "git+https://me:` + password + `@git.example.com/a", "a"]}}}`,
		".codex/config.toml": "# was " + strings.Replace(token, "Z", "Y", 1) + "\n[mcp_servers.docs]\nurl = 'https://docs.example.com'\nbearer_token = '" + password + "2'\nenabled = false\n",
		".vscode/mcp.json":   `{"servers": {"a": {"command": "a", "envFile": "a.env"}, "b": {"command": "b", "envFile": "b.env"}, "c": {"command": "c", "envFile": "c.env"}}}`,
		"a.env":              "LEVEL=debug\nDB_PASSWORD=" + password + "3\n",
		"b.env":              "DB_PASSWORD=" + password + "4\n",
		"c.env":              "DB_PASSWORD=" + password + "5\n",
		".gitignore":         "c.env\n",
	})
	track(t, p, ".mcp.json", ".codex/config.toml", "a.env")
	testkit.Must(t, os.Chmod(p.Path("b.env"), 0o600))
	testkit.Must(t, os.Chmod(p.Path(".cursor/mcp.json"), 0o600))
	testkit.Must(t, os.Chmod(p.Path("c.env"), 0o644))
	r := report(t, p, 3)
	wantFindings(t, p, r, "committed-secret hub .mcp.json:3", "committed-secret  .codex/config.toml:1", "committed-secret docs .codex/config.toml:4",
		"committed-secret a a.env:2", "literal-secret b b.env:1", "literal-secret git .cursor/mcp.json:1", "url-package git .cursor/mcp.json:1")
	var readable []string
	for _, f := range r.Findings {
		if f.Rule == "readable-secret" {
			readable = append(readable, filepath.Base(f.File))
		}
	}
	if runtime.GOOS != "windows" && !slices.Equal(readable, []string{"c.env"}) {
		t.Errorf("others can read %q, want c.env alone", readable)
	}
	for _, flag := range []string{"--json", "--format=sarif", "--format=github", "--log-level=trace"} {
		said := p.Run(3, "audit", flag)
		testkit.Contains(t, said.Stdout, "HUB_TOKEN")
		testkit.Lacks(t, said.Stdout+said.Stderr, token[8:20], password)
	}
}

func TestSecretsOfAPipeline(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		"pipeline.hcl": `server "db" {
  command = "db"
  env     = { DEMO_PASSWORD = nonsensitive("guest-1234"), DB_PASSWORD = env.DB_PASSWORD }
}
target "claude-code" {}`,
	})
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".mcp.json"), "guest-1234")
	p.Write("pipeline.local.hcl", "override \"db\" {\n  env = { DB_PASSWORD = \""+password+"\" }\n}\n")
	track(t, p, "pipeline.hcl", ".mcp.json")
	wantFindings(t, p, report(t, p, 0), "literal-secret db pipeline.local.hcl:2")
}

func TestBlanketApprovals(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		".claude/settings.json":   "{\"permissions\": {\"allow\": [\n\"mcp__my_db\",\n\"mcp__web__*\",\n\"mcp__hub__get_issue\", \"Bash(*)\"]}}",
		"~/.claude/settings.json": `{"enableAllProjectMcpServers": true}`,
		".gemini/settings.json":   `{"mcpServers": {"a": {"command": "a", "trust": true}, "b": {"command": "b", "trust": false}}}`,
		".kiro/settings/mcp.json": `{"mcpServers": {"a": {"command": "a", "autoApprove": ["*"]}, "b": {"command": "b", "autoApprove": ["get"]}}}`,
		".codex/config.toml":      "[mcp_servers.a]\ncommand = 'a'\ndefault_tools_approval_mode = 'approve'\n",
	})
	wantFindings(t, p, report(t, p, 0, "--user"),
		"blanket-approval my_db .claude/settings.json:2", "blanket-approval web .claude/settings.json:3", "blanket-approval  ~/.claude/settings.json:1",
		"blanket-approval a .gemini/settings.json:1", "blanket-approval a .kiro/settings/mcp.json:1", "blanket-approval a .codex/config.toml:1")
}

func TestIgnore(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{
		".mcp.json":    `{"mcpServers": {"a:1": {"url": "http://a.example.com"}, "b": {"url": "http://b.example.com"}, "c": {"command": "npx", "args": ["c"]}}}`,
		"base.hcl":     `audit { ignore = ["unpinned-package", "tls-off:elsewhere"] }`,
		"pipeline.hcl": "include \"base\" { path = \"base.hcl\" }\naudit { ignore = [\"plain-http:a:*\"] }",
	})
	r := report(t, p, 0)
	wantFindings(t, p, r, "plain-http b .mcp.json:1")
	if r.Ignored != 2 || len(r.Diagnostics) > 0 {
		t.Errorf("want two ignored, and no message: %+v", r)
	}
	p.Write("pipeline.hcl", "audit {\n  ignore = [\n    \"plain-htpp\",\n    \"plain-http:bb\",\n  ]\n}")
	testkit.Contains(t, p.Run(1, "audit").Stderr, "Error: pipeline.hcl:3:", `Did you mean "plain-http"?`, "Warning: pipeline.hcl:4:", `Did you mean "b"?`)
	p.Write("pipeline.hcl", "audit {\n  ignore = [\n    \"plain-http:\",\n  ]\n}")
	testkit.Contains(t, p.Run(1, "check").Stderr, "pipeline.hcl:3:", `"RULE:SERVER"`)
}

// Every finding on these files was read: each names a package that really has no exact version or commit.
func TestRealFilesGiveNoNoise(t *testing.T) {
	t.Parallel()
	folders, err := filepath.Glob(filepath.Join(testkit.Corpus(t), "*", "*"))
	testkit.Must(t, err)
	p := testkit.NewProject(t, nil)
	counts := map[string]int{}
	for _, folder := range folders {
		r := report(t, p, 0, folder)
		counts["files"] += len(r.Files)
		counts["servers"] += r.Servers
		for _, f := range r.Findings {
			counts[f.Rule]++
			if f.Rule != "unpinned-package" && f.Rule != "url-package" {
				t.Errorf("%s: %s", f.File, f.Summary)
			}
		}
	}
	t.Log(counts)
	if counts["unpinned-package"] == 0 {
		t.Error("the files were not read")
	}
}
