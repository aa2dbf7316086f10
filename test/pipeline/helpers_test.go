// Package pipeline_test drives run, plan, check, undo, list and explain through the real program.
package pipeline_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

type files = map[string]string

const (
	serverA = "server \"a\" { command = \"a-mcp\" }\n"
	serverB = "server \"b\" { command = \"b-mcp\" }\n"
	claude  = "target \"claude-code\" {}\n"
	cursor  = "target \"cursor\" {}\n"
	codex   = "target \"codex\" {}\n"
)

func project(t *testing.T, pipeline string, others files) *testkit.Project {
	t.Helper()
	t.Parallel()
	p := testkit.NewProject(t, others)
	p.Write("pipeline.hcl", pipeline)
	return p
}

// at returns what a client's file holds under some keys, as compact JSON, or "" if nothing.
func at(t *testing.T, p *testkit.Project, name string, keys ...string) string {
	t.Helper()
	format := sdk.JSON
	if filepath.Ext(name) == ".toml" {
		format = sdk.TOML
	}
	node, err := document.Read(p.Path(name), format, keys...)
	if err != nil {
		t.Fatal(err)
	}
	if node == nil {
		return ""
	}
	return string(node.JSON())
}

// settled checks that another run changes no byte and no time, and that check agrees.
func settled(t *testing.T, p *testkit.Project) {
	t.Helper()
	before := treeWithTimes(t, p.Dir)
	p.Run(0, "run")
	p.Run(0, "check")
	testkit.Equal(t, treeWithTimes(t, p.Dir), before)
}

type listedServer struct {
	Name, Transport, Command, Cwd, URL string
	Args                               []string
	Env, Headers                       map[string]string
	Enabled                            bool
	EnvFile                            string `json:"env_file"`
	Source                             struct {
		Name, File string
		Line       int
	}
}

func list(t *testing.T, p *testkit.Project, flags ...string) map[string]listedServer {
	t.Helper()
	var listing struct {
		Version int
		Servers []listedServer
	}
	testkit.Must(t, json.Unmarshal([]byte(p.Run(0, append([]string{"list", "--json"}, flags...)...).Stdout), &listing))
	testkit.Equal(t, listing.Version, 1)
	servers := map[string]listedServer{}
	for _, server := range listing.Servers {
		servers[server.Name] = server
	}
	return servers
}

// treeWithTimes is [testkit.Tree] with each file's modification time after its content.
func treeWithTimes(tb testing.TB, dir string) files {
	tb.Helper()
	found := testkit.Tree(tb, dir)
	for name := range found {
		info, err := os.Stat(filepath.Join(dir, name))
		testkit.Must(tb, err)
		found[name] += info.ModTime().String()
	}
	return found
}
