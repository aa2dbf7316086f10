package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/xdg"
)

func TestSetToolFilterEditsWithoutRunning(t *testing.T) {
	const before = "server \"db\" {\n  command = \"db\"\n  tools   = [\"query\"] # safe\n}\n\nserver \"web\" { command = \"web\" }\n\ntarget \"cursor\" {}\n"
	dir := t.TempDir()
	path, local := filepath.Join(dir, "pipeline.hcl"), filepath.Join(dir, "pipeline.local.hcl")
	if err := os.WriteFile(path, []byte(before), 0o644); err != nil {
		t.Fatal(err)
	}
	env := Env{Dirs: xdg.Dirs{State: t.TempDir()}, Logger: hclog.NewNullLogger(), Secrets: &secret.Masker{}, Builtins: builtin.Default()}
	for _, step := range []struct {
		filter     ToolFilterOptions
		file, want string
	}{
		{ToolFilterOptions{Name: "db", Tools: []string{"drop"}, Enabled: true, Local: true}, local, "override \"db\" {\n  tools = [\"query\", \"drop\"]\n}\n"},
		{ToolFilterOptions{Name: "db", Tools: []string{"drop"}, Local: true}, local, ""},
		{ToolFilterOptions{Name: "db", Tools: []string{"query"}}, path, strings.Replace(before, `["query"]`, "[]", 1)},
		{ToolFilterOptions{Name: "db", Tools: []string{"query"}, Enabled: true}, path, before},
		{ToolFilterOptions{Name: "web", Tools: []string{"post"}, Local: true}, local, "override \"web\" {\n  exclude_tools = [\"post\"]\n}\n"},
		{ToolFilterOptions{Name: "web", Tools: []string{"put", "post"}, Local: true}, local, "override \"web\" {\n  exclude_tools = [\"post\", \"put\"]\n}\n"},
		{ToolFilterOptions{Name: "web", Tools: []string{"put", "post"}, Enabled: true, Local: true}, local, ""},
	} {
		step.filter.Path = path
		_, err := SetToolFilter(t.Context(), env, step.filter)
		if got, _ := os.ReadFile(step.file); err != nil || string(got) != step.want {
			t.Fatalf("%+v gives %v and\n%s", step.filter, err, got)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the project has %v", files)
	}
}
