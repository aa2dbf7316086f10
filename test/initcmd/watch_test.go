//go:build unix

package initcmd

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testkit"
)

func TestWatch(t *testing.T) {
	const pipeline = "source \"vscode\" {}\ntarget \"vscode\" {}\ntarget \"cursor\" {}\nserver \"first\" { command = \"a\" }\n"
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": pipeline})
	log, err := os.Create(p.Path("~/log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := p.Command("run", "--watch")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	runs := func() int { return strings.Count(p.Read("~/log"), "Watching") }
	awaitRun := func(n int) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); runs() < n; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("run %d did not end:\n%s", n, p.Read("~/log"))
			}
		}
	}
	save := func(name, text string) {
		p.Write(name+"~", text)
		if err := os.Rename(p.Path(name+"~"), p.Path(name)); err != nil {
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

	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
