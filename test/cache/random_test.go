package cache_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const randomPipeline = `
source "continue" {}
source "codex" { scope = "user" }
source "claude-plugin" { path = "plugin" }
source "storybook" {}
override "*" { timeout = "10s" }
target "claude-code" {}
target "kimi" {}
`

// randomFiles has a ref that is skipped, so that the warning shows a variable to every command.
func randomFiles() map[string]string {
	return map[string]string{
		".continue/mcpServers/a.json":       servers(`"a": {"command": "run-0"}`),
		"~/.codex/config.toml":              "[mcp_servers.home]\ncommand = \"run-0\"\n",
		"~/other/config.toml":               "[mcp_servers.other]\ncommand = \"run-0\"\n",
		"plugin/.claude-plugin/plugin.json": `{"name": "review"}`,
		"plugin/.mcp.json":                  servers(`"review": {"command": "run-0"}`),
		".storybook/main.js":                `export default {refs: {[process.env.branch]: {url: "ftp://ds.example"}}}`,
	}
}

// A change takes a random digit. Each kind bears on the output in another way.
type change func(t *testing.T, p *testkit.Project, digit string)

func changes() []change {
	edit := func(name, before string) change {
		return func(t *testing.T, p *testkit.Project, digit string) {
			data, _ := os.ReadFile(p.Path(name)) // it may be gone
			if _, rest, found := strings.Cut(string(data), before); found {
				sneak(t, p, name, before+rest[:1], before+digit)
			}
		}
	}
	toggle := func(name, content string) change {
		return func(_ *testing.T, p *testkit.Project, _ string) {
			if os.Remove(p.Path(name)) != nil {
				p.Write(name, content)
			}
		}
	}
	return []change{
		edit(".continue/mcpServers/a.json", "run-"),
		edit("~/.codex/config.toml", "run-"),
		edit("plugin/.mcp.json", "run-"),
		edit(".mcp.json", "run-"),
		edit("pipeline.hcl", `timeout = "1`),
		toggle(".continue/mcpServers/b.json", servers(`"b": {"url": "https://b.example/mcp"}`)),
		toggle(".continue/mcpServers/broken.json", servers(`"broken": {}`)),
		toggle("plugin/commands/deep/fix.md", "Fix it."),
		toggle(".claude/settings.local.json", `{"enableAllProjectMcpServers": true}`),
		toggle(".kimi-code/mcp.json", "// a comment\n{}"),
		toggle("pipeline.local.hcl", `override "a" { disabled = true }`),
		func(t *testing.T, p *testkit.Project, digit string) {
			toggle("~/.kimi-code/workspace-trust/here", fmt.Sprintf(`{"root": %q}`, p.Dir))(t, p, digit)
		},
		func(_ *testing.T, p *testkit.Project, digit string) { p.Env = append(p.Env, "branch=v"+digit) },
		func(_ *testing.T, p *testkit.Project, _ string) {
			folder := "~/other"
			if strings.Count(strings.Join(p.Env, " "), "CODEX_HOME=")%2 == 1 {
				folder = "~/.codex"
			}
			p.Env = append(p.Env, "CODEX_HOME="+p.Path(folder))
		},
	}
}

// outcome is all that a command shows and leaves, with the scratch folder's name taken out.
func outcome(t *testing.T, p *testkit.Project, args ...string) map[string]string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.Command(args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	all := filesIn(t, p.Dir)
	user, _ := os.ReadFile(p.Path("~/.claude.json")) // only a personal choice makes it
	maps.Copy(all, map[string]string{"stdout": stdout.String(), "stderr": stderr.String(), "exit": cmd.ProcessState.String(), "user": string(user)})
	scratch := filepath.Dir(p.Dir)
	plain := strings.NewReplacer(scratch, "", filepath.ToSlash(scratch), "", strings.ReplaceAll(scratch, `\`, `\\`), "")
	for name, text := range all {
		all[name] = plain.Replace(text)
	}
	return all
}

// TestRandomChangesGiveTheSameWithAndWithoutTheCache makes every kind of change in each round. MCPIPE_ROUNDS asks for more rounds.
func TestRandomChangesGiveTheSameWithAndWithoutTheCache(t *testing.T) {
	t.Parallel()
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("MCPIPE_ROUNDS"), "1"))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	cached := newProject(t, randomPipeline, randomFiles())
	plain := newProject(t, randomPipeline, randomFiles())
	cached.Run(0, "run")
	plain.Run(0, "run", "--no-cache")
	commands := []string{"run", "run --json", "check", "check --json", "list --json"}
	kinds := changes()
	remembered := 0
	for round := range rounds {
		for _, kind := range random.Perm(len(kinds)) {
			args := strings.Fields(commands[random.IntN(len(commands))])
			if args[0] != "list" && random.IntN(2) == 0 { // then the change meets a remembered result, and not only replies
				outcome(t, plain, "run", "--no-cache")
				outcome(t, cached, "run")
				if settle(t, cached, args...) {
					remembered++
				}
			}
			digit := strconv.Itoa(1 + random.IntN(9))
			kinds[kind](t, cached, digit)
			kinds[kind](t, plain, digit)
			want := outcome(t, plain, append(args, "--no-cache")...)
			if diff := gocmp.Diff(want, outcome(t, cached, args...)); diff != "" {
				t.Fatalf("round %d, change %d, mcpipe %s (-without the cache +with it):\n%s", round, kind, args, diff)
			}
		}
	}
	if remembered == 0 {
		t.Error("no change met a remembered result")
	}
}
