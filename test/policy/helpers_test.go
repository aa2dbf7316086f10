package policy_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

type files = map[string]string

const (
	acmeOnly = "policy {\n  allow = [\"npm:@acme/*\"]\n}\n"
	claude   = "target \"claude-code\" {}\n"
)

// project makes a project in which the fake server is on PATH.
func project(t *testing.T, pipeline string, others files) *testkit.Project {
	t.Helper()
	t.Parallel()
	p := testkit.NewProject(t, others)
	p.Write("pipeline.hcl", pipeline)
	mcptest.Program(t) // it lies beside mcpipe
	return p
}

// npx is a server block of four lines.
func npx(name, spec string) string {
	return fmt.Sprintf("server %q {\n  command = \"npx\"\n  args    = [\"-y\", %q]\n}\n", name, spec)
}

// fakeAs copies the fake server to a name of its own, and returns the path that starts it.
func fakeAs(t *testing.T, p *testkit.Project, name string) string {
	t.Helper()
	program, err := os.ReadFile(mcptest.Program(t))
	testkit.Must(t, err)
	path := p.Path(name) + filepath.Ext(mcptest.Program(t))
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, os.WriteFile(path, program, 0o755))
	return path
}

// entries names those of a file in Claude Code's shape.
func entries(t *testing.T, p *testkit.Project, file string) string {
	t.Helper()
	var parsed struct{ MCPServers map[string]json.RawMessage }
	if data, err := os.ReadFile(p.Path(file)); !os.IsNotExist(err) {
		testkit.Must(t, json.Unmarshal(data, &parsed))
	}
	return strings.Join(slices.Sorted(maps.Keys(parsed.MCPServers)), " ")
}

// violations runs a command with --json, and gives each diagnostic that has a code as "SEVERITY CODE SERVER FILE:LINE".
func violations(t *testing.T, p *testkit.Project, exitCode int, args ...string) (found []string) {
	t.Helper()
	var result struct{ Diagnostics sdk.Diagnostics }
	testkit.Must(t, json.Unmarshal([]byte(p.Run(exitCode, append(args, "--json")...).Stdout), &result))
	for _, d := range result.Diagnostics {
		if d.Code != "" {
			found = append(found, fmt.Sprintf("%s %s %s %s:%d", d.Severity, d.Code, d.Server, filepath.Base(d.File), d.Line))
		}
	}
	return found
}
