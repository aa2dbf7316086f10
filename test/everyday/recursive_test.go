package everyday

import (
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestRecursive(t *testing.T) {
	t.Parallel()
	const member = `include "root" { path = "../.." }`
	p := newProject(t, files{
		"pipeline.hcl":              "bridge { command = [\"git\", \"mcpipe\"] }\nserver \"db\" { builtin = \"example\" }\ntarget \"cursor\" {}\n",
		"packages/api/pipeline.hcl": member,
		".gitignore":                "build/\n",
		"build/copy/pipeline.hcl":   "broken {",
	})
	p.Write("packages/new é/pipeline.hcl", member)
	testkit.Contains(t, p.run(3, "check", "--recursive"), "3 pipelines: 3 out of date.")
	p.run(0, "plan", "--recursive")
	testkit.Contains(t, p.run(0, "run", "--recursive", "packages"), "2 pipelines: 2 changed.")
	testkit.Contains(t, p.Read("packages/new é/.cursor/mcp.json"), `"db"`, `"command": "git"`)

	p.Write("packages/bad/pipeline.hcl", "broken {")
	var all struct {
		Changed     bool
		Diagnostics []struct{ Severity string }
		Pipelines   []struct {
			Pipeline        string
			Changed, Failed bool
		}
	}
	p.decode(&all, 1, "check", "--recursive")
	outcomes := map[string][2]bool{}
	for _, one := range all.Pipelines {
		outcomes[filepath.Base(filepath.Dir(one.Pipeline))] = [2]bool{one.Changed, one.Failed}
	}
	testkit.Equal(t, outcomes, map[string][2]bool{"project": {true, false}, "api": {}, "new é": {}, "bad": {false, true}})
	testkit.Equal(t, all.Changed && len(all.Diagnostics) > 0, true)
	testkit.Contains(t, p.run(1, "run", "--recursive"), "packages/bad/pipeline.hcl:1", "4 pipelines: 1 failed, 1 changed, 2 up to date.")

	p.run(2, "run", "--recursive", "pipeline.hcl")
	p.run(2, "run", "--recursive", "--watch")
	testkit.Contains(t, p.run(1, "run", "--recursive", ".cursor"), "there is no pipeline.hcl")
}
