//go:build external

package pipeline_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// failsUnder runs mcpipe at the end of a fixed script, in a mount namespace of its own, and returns what it said.
func failsUnder(t *testing.T, p *testkit.Project, script string) string {
	t.Helper()
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-ec", script)
	if os.Geteuid() == 0 {
		cmd = exec.Command("unshare", "--mount", "sh", "-ec", script)
	}
	cmd.Dir, cmd.Env = p.Dir, p.Env
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v: %s", cmd.ProcessState, output)
	}
	return string(output)
}

func TestDiskFaultsLoseNothing(t *testing.T) {
	for want, script := range map[string]string{
		"read-only file system":   "mount --bind .cursor .cursor; mount -o remount,ro,bind .cursor; mcpipe run",
		"no space left on device": "mount -t tmpfs -o size=4k none .cursor; echo {} >.cursor/mcp.json; mcpipe run || { ls -A .cursor; exit 1; }",
	} {
		t.Run(want, func(t *testing.T) {
			p := project(t, serverA+claude+cursor, nil)
			p.Run(0, "run")
			p.Write("pipeline.hcl", serverB+claude+cursor)
			before := treeWithTimes(t, p.Dir)
			said := failsUnder(t, p, script)
			testkit.Contains(t, said, "mcp.json: "+want, "No file was changed")
			testkit.Lacks(t, said, "mcpipe-tmp")
			testkit.Equal(t, treeWithTimes(t, p.Dir), before)
			p.Run(0, "run")
		})
	}
}

func TestLimitsRefuseUnderAMemoryCap(t *testing.T) {
	const source = `source "vscode" { path = "big" }`
	huge := strings.Repeat(" ", 64<<20) + "{}"
	var many strings.Builder
	for i := range 100_001 {
		fmt.Fprintf(&many, `"s%d": {"command": "x"},`, i)
	}
	for name, limit := range map[string]struct{ pipeline, big, want string }{
		"source size":     {source, huge, "64 MiB"},
		"target size":     {serverA + `target "cursor" { path = "big" }`, huge, "64 MiB"},
		"pipeline size":   {huge, "", "64 MiB"},
		"source nesting":  {source, strings.Repeat("[", 10<<20), "200"},
		"pipeline nested": {"a = " + strings.Repeat("[", 10<<20), "", "200"},
		"servers":         {source, `{"servers": {` + many.String() + `}}`, "limit of 100"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, limit.pipeline, files{"big": limit.big})
			said := failsUnder(t, p, "ulimit -d 786432; mcpipe run")
			testkit.Contains(t, said, limit.want)
			testkit.Lacks(t, said, "out of memory")
		})
	}
}
