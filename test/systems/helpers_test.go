// Package systems_test checks what differs between Linux, macOS and Windows, through the real program.
package systems_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

type files = map[string]string

func project(t *testing.T, pipeline string, others files) *testkit.Project {
	t.Helper()
	t.Parallel()
	p := testkit.NewProject(t, others)
	if pipeline != "" {
		p.Write("pipeline.hcl", pipeline)
	}
	return p
}

// entry returns a server's entry in a client's JSON file.
func entry(t *testing.T, p *testkit.Project, file, server string) *document.Node {
	t.Helper()
	node, err := document.Read(p.Path(file), sdk.JSON, "mcpServers", server)
	if err != nil || node == nil {
		t.Fatalf("%s has no entry %q (%v):\n%s", file, server, err, p.Read(file))
	}
	return node
}

// commandLine returns the program and the arguments of an entry.
func commandLine(t *testing.T, p *testkit.Project, file, server string) []string {
	t.Helper()
	node := entry(t, p, file, server)
	return append([]string{node.Get("command").String()}, node.Get("args").Strings()...)
}

// echoArgs is the path of a program that prints {"X-Args":"FIRST|SECOND"}.
func echoArgs(t *testing.T) string { return testkit.Build(t, "./test/systems/echoargs") }

// program writes a file that can be started, and returns its folder.
func program(t *testing.T, p *testkit.Project, name, content string) string {
	t.Helper()
	p.Write(name, content)
	testkit.Must(t, os.Chmod(p.Path(name), 0o755))
	return filepath.Dir(p.Path(name))
}
