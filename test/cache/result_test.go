package cache_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// settle repeats a command until its result is taken from the cache, and reports whether that came about.
func settle(t *testing.T, p *testkit.Project, args ...string) bool {
	t.Helper()
	// One may write files, one may start plugins, and one keeps the result.
	for range 4 {
		output, _ := p.Command(append(args, "--log-level", "debug")...).CombinedOutput() // a failure is never remembered
		if strings.Contains(string(output), "result taken from the cache") {
			return true
		}
	}
	return false
}

func coreProject(t *testing.T) *testkit.Project {
	t.Helper()
	p := newProject(t, `
include "base" { path = "base.hcl" }
source "claude-plugin" { path = "plugin" }
skills { path = "skills" }
server "db" {
  command  = "db-tool"
  args     = [env.DB_PLACE]
  env_file = "db.env"
  env      = { KEY = secret("db") }
}
target "claude-code" {}
target "gemini" {}
`, map[string]string{
		"base.hcl":                          `server "base" { url = "https://one.example/mcp" }`,
		"db.env":                            "A=1\n",
		"plugin/.claude-plugin/plugin.json": `{"name": "review"}`,
		"plugin/.mcp.json":                  servers(`"review": {"command": "mcpipe", "args": ["${CLAUDE_PLUGIN_DATA}"]}`),
		"skills/fix/SKILL.md":               "---\nname: fix\ndescription: Fixes one thing.\n---\n",
		"skills/fix/run.sh":                 "true\n",
	})
	at := slices.IndexFunc(p.Env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	p.Env[at] += string(filepath.ListSeparator) + p.Path("~/tools")
	p.Env = append(p.Env, "GEMINI_CLI_SYSTEM_SETTINGS_PATH="+p.Path("~/managed/settings.json"))
	return p
}

// No plugin reads what these change, so only the core's own record can notice.
func TestARememberedResultEndsWithAnythingThatTheCoreRead(t *testing.T) {
	t.Parallel()
	p := coreProject(t)
	remove := func(name string) func() {
		return func() { testkit.Must(t, os.RemoveAll(p.Path(name))) }
	}
	changes := []struct {
		name string
		// sign comes into the output with the change, or goes out of it.
		sign string
		make func()
	}{
		{"an include", "~base", func() { sneak(t, p, "base.hcl", "one", "two") }},
		{"a variable", "DB_PLACE", func() { p.Env = append(p.Env, "DB_PLACE=here") }},
		{"a program on PATH", "db-tool", func() { testkit.Install(t, testkit.Build(t, "./cmd/mcpipe"), p.Path("~/tools/db-tool")) }},
		{"a stored secret", "the secret db", func() {
			cmd := p.Command("secret", "set", "db")
			cmd.Stdin = strings.NewReader("hunter2-stored")
			testkit.Must(t, cmd.Run())
		}},
		{"an env file", "db.env", func() { p.Write("db.env", "A=1\nA=2\n") }},
		{"a skill", "updated", func() { sneak(t, p, "skills/fix/SKILL.md", "one", "any") }},
		{"a new file in a skill", "updated", func() { p.Write("skills/fix/more.md", "More.") }},
		{"a skill's copy", "created", remove(".claude/skills/fix")},
		{"the lock file", "pipeline.lock.json", remove("pipeline.lock.json")},
		{"a managed list", "deny-list", func() { p.Write("~/managed/settings.json", `{"mcp": {"excluded": ["base"]}}`) }},
		{"a profile", `profile "none"`, func() { p.Env = append(p.Env, "MCPIPE_PROFILE=none") }},
	}
	for _, change := range changes {
		if !settle(t, p, "run") {
			t.Fatalf("before %s changed, no result was remembered:\n%s", change.name, p.Run(0, "run", "--log-level", "debug").Stderr)
		}
		before, _ := p.Command("run").CombinedOutput() // the text tells
		change.make()
		after, _ := p.Command("run").CombinedOutput()
		if strings.Contains(string(before), change.sign) == strings.Contains(string(after), change.sign) {
			t.Errorf("%s changed, and %q did not come or go.\nBefore:\n%s\nAfter:\n%s", change.name, change.sign, before, after)
		}
	}
}

func TestARememberedRunStillMendsWhatItKeeps(t *testing.T) {
	t.Parallel()
	p := coreProject(t)
	p.Env = append(p.Env, "XDG_STATE_HOME="+p.Path("~/state"))
	settle(t, p, "run")
	want := filesIn(t, p.Path("~/state/mcpipe/checkouts"))
	testkit.Must(t, os.RemoveAll(p.Path("~/state/mcpipe/checkouts")))
	p.Run(0, "run")
	testkit.Equal(t, filesIn(t, p.Path("~/state/mcpipe/checkouts")), want)

	if runtime.GOOS == "windows" {
		return // it has no bit for programs
	}
	settle(t, p, "run")
	testkit.Must(t, os.Chmod(p.Path("skills/fix/run.sh"), 0o755))
	testkit.Contains(t, p.Run(0, "run").Stdout, "updated")
}

func TestARememberedResultPrintsTheSame(t *testing.T) {
	t.Parallel()
	for _, p := range []*testkit.Project{coreProject(t), twoSources(t)} {
		for _, command := range []string{"run", "run --json", "check", "check --json", "check --format sarif"} {
			args := strings.Fields(command)
			if !settle(t, p, args...) {
				t.Errorf("mcpipe %s remembered no result", command)
			}
			if diff := gocmp.Diff(p.Run(0, append(args, "--no-cache")...), p.Run(0, args...)); diff != "" {
				t.Errorf("mcpipe %s (-without the cache +with it):\n%s", command, diff)
			}
		}
	}
}

func TestARunThatProbesIsNotRemembered(t *testing.T) {
	t.Parallel()
	p := newProject(t, "server \"hello\" { builtin = \"example\" }\nprobe {}\ntarget \"cursor\" {}", nil)
	if settle(t, p, "run") {
		t.Error("a run that probes was remembered")
	}
}

func TestAResultThatInvolvesASecretIsNotRemembered(t *testing.T) {
	t.Parallel()
	const literal = `server "db" {
  command = "db-tool"
  env     = { DATABASE_URL = "postgres://app:hunter2pass@db.example/x" }
}
`
	const target = `target "cursor" { scope = "user" }`
	for name, pipeline := range map[string]string{
		"a literal one":       literal + target,
		"one that is dropped": "include \"all\" {\npath = \"nested.hcl\"\nexclude = [\"db\"]\n}\n" + target,
		"a variable":          "server \"db\" {\ncommand = \"db-tool\"\nargs = [env.DB_PASSWORD]\n}\n" + target,
		"an env file":         "server \"db\" {\ncommand = \"db-tool\"\nenv_file = \"db.env\"\n}\n" + target,
	} {
		p := newProject(t, pipeline, map[string]string{
			"nested.hcl": `include "base" { path = "base.hcl" }`, "base.hcl": literal, "db.env": "DB_PASSWORD=hunter2pass\n",
		})
		p.Env = append(p.Env, "DB_PASSWORD=hunter2pass")
		p.Run(0, "run")
		if settle(t, p, "run") {
			t.Errorf("with %s, the result was remembered", name)
		}
	}
}

func TestAFolderThatCouldNotBeMadeIsTriedAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, `source "claude-plugin" { path = "plugin" }`+"\ntarget \"vscode\" {}", map[string]string{
		"plugin/.claude-plugin/plugin.json": `{"name": "review"}`,
		"plugin/.mcp.json":                  servers(`"review": {"command": "mcpipe", "args": ["${CLAUDE_PLUGIN_DATA}"]}`),
		"~/.claude/plugins/data":            "a file is in the way",
	})
	testkit.Contains(t, p.Run(0, "run").Stderr, "cannot make the plugin's data folder")
	if settle(t, p, "run") {
		t.Error("the failure was remembered")
	}
}
