// Package plugins tests third-party plugins through the real program.
package plugins

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const badPlugin = "./test/plugins/badplugin"

func declare(t *testing.T, kind, more string) string {
	return fmt.Sprintf("plugin \"acme\" {\n  command = [%q, %q]\n  %s\n}\n", testkit.Build(t, badPlugin), kind, more)
}

func TestBadPluginsLoseNothingAndLeaveNothingRunning(t *testing.T) {
	for fault, want := range map[string]string{
		"crash":                          "panic: out of cheese",
		"huge":                           "limit of 128 MiB",
		"print hello":                    `printed "hello" in place of the handshake`,
		"print 1|9|tcp|127.0.0.1:1|grpc": "speaks protocol version 9",
		"hang":                           "within 10s",
	} {
		for kind, block := range map[string]string{"loader": "source", "emitter": "target"} {
			t.Run(kind+" "+fault, func(t *testing.T) {
				t.Parallel()
				pipeline := declare(t, kind, "") + block + " \"acme\" {}\ntarget \"cursor\" {}\n"
				project := testkit.NewProject(t, map[string]string{"pipeline.hcl": pipeline})
				project.Run(0, "run")

				project.Write("fault", fault)
				project.Write("pipeline.hcl", pipeline+`server "added" { command = "go" }`)
				if fault == "hang" {
					project.Env = append(project.Env, "MCPIPE_PLUGIN_TIMEOUT=10s") // the good plugin must meet it too, on a busy machine
				}
				stderr := project.Run(1, "run").Stderr
				testkit.Contains(t, stderr, kind+` plugin "acme"`, want, "last words of the plugin", "pipeline.hcl:5")
				testkit.Lacks(t, stderr, "rpc error")
				testkit.WantEnded(t, strings.Fields(project.Read("pids"))...)
				testkit.Contains(t, project.Read(".cursor/mcp.json"), `"added"`)
				if kind == "loader" {
					testkit.Contains(t, project.Read(".cursor/mcp.json"), `"from-acme"`)
				} else {
					testkit.Contains(t, project.Read("acme.txt"), "region=")
				}
			})
		}
	}
}

func TestAnEmitterCannotWriteOutsideItsTarget(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"pipeline.hcl": declare(t, "emitter", "") + `target "acme" {}`})
	paths := []string{"../home/escaped", project.Path("~/escaped")}
	if !testkit.UnderWine() && os.Symlink(project.Home, project.Path("link")) == nil { // Wine only says that it made one
		paths = append(paths, "link/escaped")
	}
	for _, path := range paths {
		project.Write("fault", "write "+path)
		testkit.Contains(t, project.Run(1, "run").Stderr, "acme", "escaped")
		if _, err := os.Stat(project.Path("~/escaped")); err == nil {
			t.Fatalf("%s was written", path)
		}
	}
}

func TestAWrongChecksumStartsNothing(t *testing.T) {
	pipeline := declare(t, "loader", fmt.Sprintf("sha256 = %q", strings.Repeat("0", 64))) + `source "acme" {}`
	project := testkit.NewProject(t, map[string]string{"pipeline.hcl": pipeline, "fault": "note the start"})
	testkit.Contains(t, project.Run(1, "list").Stderr, `plugin "acme"`, "checksum does not match")
	if _, err := os.Stat(project.Path("pids")); err == nil {
		t.Error("the plugin ran")
	}
}
