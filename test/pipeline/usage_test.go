package pipeline_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func TestEveryFailureIsOneJSONObject(t *testing.T) {
	p := project(t, serverA, files{"broken.hcl": "server {"})
	for _, failure := range []struct {
		code       int
		line, says string
	}{
		{2, "list --json --nope", "unknown flag"},
		{2, "list --nope --json", "unknown flag"},
		{2, "lsit --json=true", "unknown command"},
		{2, "explain --json", "missing: write `mcpipe explain NAME`"},
		{2, "remove --json a b", "too many arguments"},
		{1, "probe --json http://127.0.0.1:1/mcp", "--url"},
		{2, "list --json --log-level loud", "--log-level"},
		{2, "add --json --timeout -1s -- x", "negative"},
		{2, "search --json --offline --limit -1 x", "negative"},
		{2, "update --json --timeout -1s", "negative"},
		{1, "plan --json absent.hcl", "does not exist"},
		{1, "run --json broken.hcl", "Unclosed"},
		{1, "init --json", "already exists"},
		{1, "update --json --offline", "offline"},
	} {
		var printed struct {
			Version     int
			Diagnostics sdk.Diagnostics
		}
		result := p.Run(failure.code, strings.Fields(failure.line)...)
		if err := json.Unmarshal([]byte(result.Stdout), &printed); err != nil || printed.Version != 1 || !printed.Diagnostics.HasErrors() {
			t.Fatalf("%s printed %q: %v", failure.line, result.Stdout, err)
		}
		testkit.Contains(t, printed.Diagnostics[0].Summary, failure.says)
		testkit.Contains(t, result.Stderr, failure.says)
	}
	testkit.Equal(t, p.Run(2, "add", "--nope", "--", "server", "--json").Stdout, "")
}

func TestOutputKeepsToWhatWasAsked(t *testing.T) {
	p := project(t, "server \"db\" {\ncommand = \"npx -y db\"\ncwd = \"x\"\n}\n"+claude+"target \"codex\" {}\n", nil)
	testkit.Contains(t, p.Run(0, "run").Stderr, "Put the rest in args.", "bridged")
	testkit.Lacks(t, p.Run(1, "explain", "dbb").Stderr, "bridged")

	p.Write(".mcp.json", "{}")
	testkit.Equal(t, p.Run(0, "run").Stdout, "unchanged  .codex/config.toml  codex\nupdated    .mcp.json           claude-code  +db\n")
}

func TestABridgeIsNamedOnlyWhenItsEntryChanges(t *testing.T) {
	p := project(t, withCwd+claude, nil)
	testkit.Contains(t, p.Run(0, "plan").Stderr, "is bridged")
	testkit.Contains(t, p.Run(0, "run").Stderr, "is bridged")
	testkit.Equal(t, p.Run(0, "check").Stderr, "")
	p.Write("pipeline.hcl", withCwd+serverA+claude)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "is bridged")
	testkit.Contains(t, p.Run(0, "explain", "db").Stdout, "gets a bridge")
}

func TestANewcomersSlipsGetANextStep(t *testing.T) {
	p := project(t, `server "db" { command = "db" args = [] }`, nil)
	testkit.Contains(t, p.Run(1, "run").Stderr, "pipeline.hcl:1", "a line of its own")

	elsewhere := testkit.NewProject(t, nil)
	testkit.Lacks(t, elsewhere.Run(1, "run").Stderr, "-g")
	elsewhere.Write("~/.config/mcpipe/pipeline.hcl", serverA)
	testkit.Contains(t, elsewhere.Run(1, "run").Stderr, "Add -g")
	elsewhere.Write("~/.config/mcpipe/pipeline.hcl", serverA+`target "cursor" { scope = "user" }`)
	testkit.Contains(t, elsewhere.Run(0, "plan", "-g").Stdout, "`mcpipe run -g` would change")
}

func TestLastFileFlagWinsWithAWarning(t *testing.T) {
	p := project(t, "", files{"a.hcl": serverA, "b.hcl": serverB})
	result := p.Run(0, "list", "-f", "a.hcl", "-f", "b.hcl")
	testkit.Contains(t, result.Stdout, "b-mcp")
	testkit.Lacks(t, result.Stdout, "a-mcp")
	testkit.Contains(t, result.Stderr, "a.hcl is not read", "include")
	testkit.Equal(t, p.Run(0, "list", "-f", "a.hcl", "--file", "a.hcl").Stderr, "")
}

func TestExplainShowsOnlyItsServersWarnings(t *testing.T) {
	p := project(t, serverB+claude+`
server "db" {
  command = "db-mcp"
  headers = { Stray = "x" }
}
server "web" {
  command = "web-mcp"
  targets = ["db"]
}
target "copilot" { include = ["web"] }
`, nil)
	result := p.Run(0, "explain", "db")
	testkit.Contains(t, result.Stderr, `server "db" has fields that its transport does not use`)
	testkit.Lacks(t, result.Stderr, `"web"`)
	testkit.Contains(t, result.Stdout, "copilot reads the file too")
}

func TestBracketsInCommentsAreNoNesting(t *testing.T) {
	p := project(t, strings.Repeat("# see (below\n", 201)+serverA, nil)
	testkit.Equal(t, list(t, p)["a"].Command, "a-mcp")
}
