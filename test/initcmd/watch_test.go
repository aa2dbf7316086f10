package initcmd

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// watching keeps `run --watch` going until stop, which presses Ctrl-C.
func watching(t *testing.T, p *testkit.Project) (runs func() int, awaitRun func(n int), stop func()) {
	t.Helper()
	log, err := os.Create(p.Path("~/log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	cmd := testkit.Interruptible(p.Command("run", "--watch"))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		if testkit.UnderWine() { // which sends no Ctrl-Break
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		} else if err := errors.Join(testkit.Interrupt(cmd), cmd.Wait()); err != nil {
			t.Errorf("after Ctrl-C: %v", err)
		}
	}
	runs = func() int { return strings.Count(p.Read("~/log"), "Watching") }
	awaitRun = func(n int) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); runs() < n; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("run %d did not end:\n%s", n, p.Read("~/log"))
			}
		}
	}
	return runs, awaitRun, stop
}

func TestWatch(t *testing.T) {
	const pipeline = "source \"vscode\" {}\ntarget \"vscode\" {}\ntarget \"cursor\" {}\nserver \"first\" { command = \"a\" }\n"
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": pipeline})
	runs, awaitRun, stop := watching(t, p)
	defer stop()
	save := func(name, text string) {
		p.Write(name+"~", text)
		if err := safefile.Rename(p.Path(name+"~"), p.Path(name)); err != nil {
			t.Fatal(err)
		}
	}

	awaitRun(1)
	save("pipeline.hcl", "server {")
	awaitRun(2)
	testkit.Contains(t, p.Read("~/log"), "pipeline.hcl:1")
	save("pipeline.hcl", pipeline+"server \"second\" { command = \"b\" }\n")
	awaitRun(3)
	// The source is a target too, so each run writes to a file that it watches.
	time.Sleep(500 * time.Millisecond)
	if runs() != 3 {
		t.Errorf("its own writes started a run:\n%s", p.Read("~/log"))
	}
	save(".vscode/mcp.json", `{"servers": {"third": {"command": "c"}}}`)
	awaitRun(4)
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "first", "second", "third")
}

func TestWatchFollowsPinsAndNotTheCacheOrAPluginsOtherFiles(t *testing.T) {
	repo := sourcetest.NewRepository(t, map[string]string{".mcp.json": `{"a": {"command": "one"}}`})
	p := testkit.NewProject(t, map[string]string{
		"pipeline.hcl": `source "claude-plugin" "far" { git = "` + repo.URL + `" }
source "claude-plugin" "near" { path = "p" }
target "cursor" {}`,
		"p/.mcp.json": "{}",
	})
	runs, awaitRun, stop := watching(t, p)
	defer stop()
	awaitRun(1)
	p.Write("p/.notes.swp", "")
	time.Sleep(time.Second)
	if runs() != 1 {
		t.Fatalf("it ran again:\n%s", p.Read("~/log"))
	}
	repo.Commit(map[string]string{".mcp.json": `{"a": {"command": "two"}}`})
	p.Run(0, "update")
	awaitRun(2)
	testkit.Contains(t, p.Read(".cursor/mcp.json"), `"two"`)
}

func TestWatchFollowsEveryLayer(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": "include \"base\" { path = \"base.hcl\" }\ntarget \"cursor\" {}\n"})
	_, awaitRun, stop := watching(t, p)
	defer stop()
	awaitRun(1) // it fails, as the included file is missing
	for i, name := range []string{"base.hcl", "pipeline.local.hcl"} {
		p.Write("next", fmt.Sprintf("server \"s\" { command = \"from-%s\" }\n", name))
		if err := safefile.Rename(p.Path("next"), p.Path(name)); err != nil {
			t.Fatal(err)
		}
		awaitRun(i + 2)
		testkit.Contains(t, p.Read(".cursor/mcp.json"), "from-"+name)
	}
}
