// Package cache_test checks that the real program starts only the plugins that a change affects, and is never stale.
package cache_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func servers(entries string) string { return `{"mcpServers": {` + entries + `}}` }

func newProject(t *testing.T, pipeline string, files map[string]string) *testkit.Project {
	t.Helper()
	p := testkit.NewProject(t, files)
	p.Write("pipeline.hcl", pipeline)
	p.Env = append(p.Env, "XDG_CACHE_HOME="+p.Path("~/cache"))
	return p
}

func twoSources(t *testing.T) *testkit.Project {
	t.Helper()
	return newProject(t, `
source "claude-code" { path = "a.json" }
source "cursor" { path = "b.json" }
target "claude-code" {}
target "codex" { exclude = ["b"] }
`, map[string]string{"a.json": servers(`"a": {"command": "one"}`), "b.json": servers(`"b": {"command": "two"}`)})
}

// wantStarts runs a command, and checks which plugins it starts. want has a "NAME KIND" for each.
func wantStarts(t *testing.T, p *testkit.Project, code int, command string, want ...string) testkit.Result {
	t.Helper()
	result := p.Run(code, append(strings.Fields(command), "--log-level", "debug")...)
	var started []string
	for _, match := range regexp.MustCompile(`mcpipe\.(\S+): plugin started: kind=(\w+)`).FindAllStringSubmatch(result.Stderr, -1) {
		started = append(started, match[1]+" "+match[2])
	}
	slices.Sort(started)
	if !slices.Equal(started, want) {
		t.Errorf("mcpipe %s started %q, want %q\n%s", command, started, want, result.Stderr)
	}
	return result
}

// filesIn returns the content of each file below a folder, by its path from there.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// sneak replaces text in a file, and keeps the file's time.
func sneak(t *testing.T, p *testkit.Project, name, old, replacement string) {
	t.Helper()
	info, err := os.Stat(p.Path(name))
	if err != nil {
		return // an earlier change removed it
	}
	p.Write(name, strings.Replace(p.Read(name), old, replacement, 1))
	if err := os.Chtimes(p.Path(name), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyWhatAChangeAffectsIsStarted(t *testing.T) {
	t.Parallel()
	p := twoSources(t)
	all := []string{"claude-code emitter", "claude-code loader", "codex emitter", "cursor loader"}
	wantStarts(t, p, 0, "run", all...)
	for _, command := range []string{"run", "check", "list", "list --offline"} {
		wantStarts(t, p, 0, command)
	}
	wantStarts(t, p, 0, "check --no-cache", all...)

	sneak(t, p, "b.json", "two", "2wo")
	testkit.Contains(t, wantStarts(t, p, 3, "check", "claude-code emitter", "cursor loader").Stdout, "2wo")
	p.Run(0, "run")
	wantStarts(t, p, 0, "check")

	p.Write("b.json", p.Read("b.json")+"\n")
	wantStarts(t, p, 0, "check", "cursor loader")
}

func TestABridgeStartsNoPlugin(t *testing.T) {
	t.Parallel()
	p := newProject(t, `source "cursor" { path = "a.json" }`+"\n"+`target "cursor" {}`,
		map[string]string{"a.json": servers(`"a": {"command": "mcpipe", "args": ["version"]}`)})
	p.Run(0, "run")
	testkit.Contains(t, wantStarts(t, p, 0, "connect a").Stdout, "plugin protocol")
}

func TestASourceThatIsATargetTooIsCachedAsTheRunLeftIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "source \"cursor\" {}\nserver \"b\" { command = \"two\" }\ntarget \"cursor\" {}",
		map[string]string{".cursor/mcp.json": servers(`"a": {"command": "one"}`)})
	p.Run(0, "run")
	wantStarts(t, p, 0, "check")
}

func TestAFetchedSourceIsCachedOnceItIsPinned(t *testing.T) {
	t.Parallel()
	testkit.NeedGit(t)
	repository := sourcetest.NewRepository(t, map[string]string{".mcp.json": servers(`"first": {"command": "one"}`)})
	p := newProject(t, `source "claude-plugin" { git = "`+filepath.ToSlash(repository.Dir)+`" }`, nil)
	p.Run(0, "list")
	repository.Commit(map[string]string{".mcp.json": servers(`"second": {"command": "one"}`)})
	testkit.Contains(t, p.Run(0, "list").Stdout, "second")

	p.Run(0, "run")
	p.Run(0, "list")
	p.Env = append(p.Env, "UNRELATED=1")
	wantStarts(t, p, 0, "list")

	repository.Commit(map[string]string{".mcp.json": servers(`"third": {"command": "one"}`)})
	p.Run(0, "update")
	testkit.Contains(t, p.Run(0, "list").Stdout, "third")
}

func TestAnotherBuildOfMcpipeAsksAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, `source "cursor" {}`, nil)
	program, err := os.ReadFile(testkit.Build(t, "./cmd/mcpipe"))
	if err != nil {
		t.Fatal(err)
	}
	copied := p.Path("~/" + filepath.Base(testkit.Build(t, "./cmd/mcpipe")))
	starts := func() bool {
		cmd := p.Command("list", "--log-level", "debug")
		cmd.Path = copied
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return strings.Contains(string(output), "plugin started")
	}
	if err := os.WriteFile(copied, program, 0o755); err != nil {
		t.Fatal(err)
	}
	if !starts() || starts() {
		t.Fatal("the first command alone should start the plugin")
	}
	// A build ID has four hashes, and the last is that of the program's content.
	id := regexp.MustCompile(`([\w-]{20}/){3}[\w-]{20}`).Find(program)
	sneak(t, p, "~/"+filepath.Base(copied), string(id), string(id[:len(id)-4])+"0000")
	if !starts() {
		t.Error("a new build of the same size and time took the old one's reply")
	}
}

func TestTheCacheIsPrivateAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
source "cursor" { path = "literal.json" }
source "cursor" "extra" { path = "extra.json" }
source "roo" {}
source "cursor" "plain" { path = "plain.json" }
server "db" {
  command = "db"
  args    = [env.PLACE]
}
target "roo" { secrets = "inline" }
target "factory" { include = ["plain"] }
target "codex" {}
`, map[string]string{
		"literal.json":      servers(`"literal": {"command": "x", "env": {"API_KEY": "hunter2-in-a-source"}}`),
		"extra.json":        servers(`"extra": {"command": "x", "password": "hunter2-in-an-extra-field"}`),
		"plain.json":        servers(`"plain": {"command": "harmless"}`),
		".factory/mcp.json": servers(`"plain": {"command": "harmless", "password": "hunter2-in-a-target"}`),
	})
	p.Env = append(p.Env, "PLACE=hunter2-looks-like-no-secret")
	for _, command := range []string{"run", "list", "plan"} {
		p.Run(0, command)
	}
	testkit.Contains(t, p.Read(".roo/mcp.json"), "hunter2-looks-like-no-secret")

	dir := p.Path("~/cache/mcpipe/replies")
	var all strings.Builder
	for name, content := range filesIn(t, dir) {
		testkit.WantPrivate(t, filepath.Join(dir, name))
		all.WriteString(content)
	}
	testkit.Contains(t, all.String(), "harmless")
	testkit.Lacks(t, all.String(), "hunter2")
}

func TestACacheThatCannotBeUsedIsNoError(t *testing.T) {
	t.Parallel()
	p := twoSources(t)
	p.Run(0, "run")
	want := p.Run(0, "check")
	for name, content := range filesIn(t, p.Path("~/cache")) {
		p.Write("~/cache/"+name, strings.NewReplacer("one", "eno", "two", "owt").Replace(content))
	}
	if got := p.Run(0, "check"); got != want {
		t.Errorf("with damaged replies: %+v, want %+v", got, want)
	}
	wantStarts(t, p, 0, "check")

	// A file in the folder's place stops even root from writing.
	p.Env = append(p.Env, "XDG_CACHE_HOME="+p.Path("a.json"))
	if got := p.Run(0, "check"); got != want {
		t.Errorf("with no folder: %+v, want %+v", got, want)
	}
}

func TestNoCacheKeepsNothing(t *testing.T) {
	t.Parallel()
	p := twoSources(t)
	p.Run(0, "run", "--no-cache")
	if _, err := os.Stat(p.Path("~/cache")); err == nil {
		t.Error("there is a cache folder")
	}
}

func TestCommandsShareTheCacheAtOnce(t *testing.T) {
	t.Parallel()
	p := twoSources(t)
	want := p.Run(0, "list", "--no-cache").Stdout
	var running sync.WaitGroup
	for range 6 {
		running.Go(func() {
			if got, err := p.Command("list").CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("%v: %s", err, got)
			}
		})
	}
	running.Wait()
	wantStarts(t, p, 0, "list")
}

func TestAScriptDependsOnTheVariablesThatItReads(t *testing.T) {
	t.Parallel()
	p := newProject(t, `source "storybook" {}`, map[string]string{
		".storybook/main.js": `export default {refs: {ds: {url: "https://ds.example/" + process.env.branch}}}`,
	})
	p.Env = append(p.Env, "branch=first")
	wantStarts(t, p, 0, "list", "storybook loader")
	p.Env = append(p.Env, "UNRELATED=1")
	wantStarts(t, p, 0, "list")
	p.Env = append(p.Env, "branch=second")
	testkit.Contains(t, wantStarts(t, p, 0, "list --json", "storybook loader").Stdout, "ds.example/second")

	p.Write(".storybook/main.js", `export default {refs: {ds: {url: "https://ds.example/" + new Date().getFullYear()}}}`)
	wantStarts(t, p, 0, "list", "storybook loader")
	wantStarts(t, p, 0, "list", "storybook loader")
}
