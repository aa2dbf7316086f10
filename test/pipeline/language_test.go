package pipeline_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestMergeOrderAndOverrides(t *testing.T) {
	p := project(t, `
server "db" {
  command = "from-block"
  args    = ["${project_root}/data", env("LEVEL", "info"), 8080]
  cwd     = "services/db"
}
source "claude-plugin" "tools" { path = "plugins/my tools é" }
source "vscode" {
  prefix  = "vs-"
  exclude = ["skip*"]
}
override "web" {
  enabled = false
  headers = { "x-team" = "new", "X-Old" = null }
}`, files{
		"plugins/my tools é/.mcp.json": "{\n\"db\": {\"command\": \"loses\", \"env\": {\"A\": \"1\"}},\n" +
			`"web": {"type": "http", "url": "https://example.com", "headers": {"X-Team": "old", "X-Old": "1", "X-Kept": "1"}}}`,
		".vscode/mcp.json": `{"servers": {"one": {"command": "x"}, "skipped": {"command": "x"}}}`,
	})
	servers := list(t, p)
	testkit.Equal(t, slices.Sorted(maps.Keys(servers)), []string{"db", "vs-one", "web"})
	db, web := servers["db"], servers["web"]
	testkit.Equal(t, db.Args, []string{p.Dir + "/data", `${env("LEVEL", "info")}`, "8080"})
	testkit.Equal(t, []any{db.Command, db.Cwd, len(db.Env)}, []any{"from-block", p.Dir + "/services/db", 0})
	testkit.Equal(t, web.Headers, map[string]string{"x-team": "new", "X-Kept": "1"})
	testkit.Equal(t, []any{web.Enabled, web.Source.Name, web.Source.File, web.Source.Line}, []any{false, "tools", "plugins/my tools é/.mcp.json", 3})
	testkit.Equal(t, list(t, p, "--resolve")["db"].Args[1], "info")
	testkit.Contains(t, p.Run(0, "explain", "db").Stdout, "replaced", "loses", "wins", "pipeline.hcl:2")
}

func TestOneGitHubNotTwo(t *testing.T) {
	p := project(t, "source \"github\" {}\nsource \"vscode\" {}", files{
		".vscode/mcp.json": `{"servers": {"github-mcp": {"type": "http", "url": "https://api.githubcopilot.com/mcp"}}}`,
	})
	testkit.Equal(t, slices.Collect(maps.Keys(list(t, p))), []string{"github"})
}

func TestMistakesNameTheLineAndTheFixAndWriteNothing(t *testing.T) {
	p := project(t, serverA+claude, nil)
	p.Run(0, "run")
	written := p.Read(".mcp.json")
	for mistake, want := range map[string]string{
		`server "x" { comand = "x" }`:                     `Did you mean "command"?`,
		`server "x" { command = "${TOKEN}" }`:             "Did you mean ${env.TOKEN}?",
		`server "x" { command = "${env:TOKEN}" }`:         "Did you mean ${env.TOKEN}?",
		`server "x" { command = "${input:api-key}" }`:     `Did you mean ${input("api-key")}?`,
		`server "x" { command = "a ${LEVEL:-info}" }`:     `Did you mean ${env("LEVEL", "DEFAULT")}?`,
		`server "x" { command = ["npx", "-y"] }`:          "Put the rest in args.",
		`server "x" { url = "example.com" }`:              "https://host/path",
		`server "x" { command = env.CI == "1" ? 1 : 2 }`:  "cannot compare",
		`server "x" { builtin = "exampel" }`:              `Did you mean "example"?`,
		`server "x" {}`:                                   "exactly one of command, url and builtin",
		`sever "x" {}`:                                    `Did you mean "server"?`,
		`builtins { enabled = ["nope"] }`:                 `no built-in server "nope"`,
		`probe { timeout = 10 }`:                          "with its unit",
		`target "cursr" {}`:                               `Did you mean "cursor"?`,
		`target "cursor" { unsupported = "bridg" }`:       `Did you mean "bridge"?`,
		`target "cursor" { scope = "usr" }`:               `Did you mean "user"?`,
		`source "github" { toolset = [] }`:                `Did you mean "toolsets"?`,
		`source "github" { readonly = "maybe" }`:          "must be a bool",
		`source "vscode" { path = env.FILE }`:             "no value until a server starts",
		`server "x" { args = ` + strings.Repeat("[", 300): "limit of 200 levels",
	} {
		p.Write("pipeline.hcl", serverB+mistake+"\n")
		testkit.Contains(t, p.Run(1, "run").Stderr, "Error: pipeline.hcl:2: ", want)
		testkit.Equal(t, p.Read(".mcp.json"), written)
	}
	p.Write("pipeline.hcl", serverB+`server "x" {}`)
	testkit.Contains(t, p.Run(1, "list", "--json").Stdout, `"severity": "error"`, `"line": 2`)
}

func TestPipelineAsPeopleSaveIt(t *testing.T) {
	const text = "# café\nserver \"é\" {\n  command = \"x\"\n  args = [\"naïve $${HOME}\"]\n}"
	p := project(t, text, nil)
	want := list(t, p)
	testkit.Equal(t, want["é"].Args, []string{"naïve ${HOME}"})
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	testkit.Must(t, err)
	for _, saved := range []string{crlf, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text, utf16} {
		p.Write("pipeline.hcl", saved)
		testkit.Equal(t, list(t, p), want)
	}
	p.Write("pipeline.hcl", "# caf\xe9\n")
	testkit.Contains(t, p.Run(1, "list").Stderr, "Save it as UTF-8")
}

func TestBuiltinsBlock(t *testing.T) {
	p := project(t, "builtins {}", nil)
	testkit.Equal(t, slices.Sorted(maps.Keys(list(t, p))), []string{"example", "mcpipe"})
	p.Write("pipeline.hcl", `builtins { disabled = ["mcpipe"] }`)
	testkit.Equal(t, slices.Sorted(maps.Keys(list(t, p))), []string{"example"})
}

func TestPlanWritesNothingAndExitCodes(t *testing.T) {
	p := project(t, serverA+claude, files{"sub/.keep": ""})
	testkit.Contains(t, p.Run(0, "plan").Stdout, "create .mcp.json", `+   "command": "a-mcp"`)
	testkit.Lacks(t, p.Run(3, "check").Stdout, "\x1b")
	testkit.Equal(t, len(testkit.Tree(t, p.Dir)), 2)
	for name := range testkit.Tree(t, p.Home) {
		testkit.Contains(t, name, "/replies/")
	}
	for _, wrong := range [][]string{{"rnu"}, {"run", "--nope"}, {"run", "a", "b"}, {"explain"}, {"list", "--log-level", "loud"}} {
		p.Run(2, wrong...)
	}
	testkit.Contains(t, p.Run(1, "run", "nope.hcl").Stderr, "does not exist")
	testkit.Contains(t, p.Run(0, "completion", "bash").Stdout, "mcpipe")
	testkit.Contains(t, p.Run(0, "__complete", "explain", "").Stdout, "a\n")

	fromBelow := p.Command("run")
	fromBelow.Dir = p.Path("sub")
	testkit.Must(t, fromBelow.Run())
	p.Run(0, "check")
}

func TestWildcardsCoverSlashesInNames(t *testing.T) {
	p := project(t, `source "vscode" { exclude = ["io.github*", "*/old"] }`, files{
		".vscode/mcp.json": `{"servers": {"io.github.me/x": {"command": "x"}, "a/b/old": {"command": "x"}, "a/new": {"command": "x"}}}`,
	})
	testkit.Equal(t, slices.Collect(maps.Keys(list(t, p))), []string{"a/new"})
}

func TestMisspelledTypeInExtraIsReported(t *testing.T) {
	p := project(t, "server \"a\" {\ncommand = \"x\"\nextra = { gemni = { trust = true }, codex = { required = true } }\n}\n", nil)
	said := p.Run(0, "list").Stderr
	testkit.Contains(t, said, `extra fields for "gemni"`, `"gemini"`)
	testkit.Lacks(t, said, "codex")
}

func TestOverrideOfAFailedSourcesServerIsNoMistake(t *testing.T) {
	p := project(t, "source \"cursor\" {}\noverride \"a\" { enabled = false }", files{".cursor/mcp.json": "{"})
	testkit.Lacks(t, p.Run(1, "run").Stderr, "to override")
}
