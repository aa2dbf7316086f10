package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// storedInclude is a project after a run and `mcpipe use minimal --no-run`. Its include has a profile and a policy.
func storedInclude(t *testing.T) *testkit.Project {
	p := stored(t, "v2-include")
	for name, content := range testkit.Tree(t, filepath.Join("testdata", "v2-include-cache")) {
		p.Write("~/.cache/mcpipe/"+name, content)
	}
	return p
}

func TestVersion2IncludeLoadsFromItsCacheWithTheChosenProfile(t *testing.T) {
	p := storedInclude(t)
	pending := p.Run(3, "check", "--offline").Stdout
	testkit.Contains(t, pending, `- "docs"`, "would change 1 file")
	testkit.Contains(t, p.Run(0, "use", "--offline").Stdout, "minimal (in use)")
	testkit.Contains(t, p.Run(0, "list", "--offline").Stdout, "db-server", "http (off)")
}

func TestCachedIncludeIsFoundWithoutALockFile(t *testing.T) {
	p := storedInclude(t)
	testkit.Must(t, os.Remove(p.Path("pipeline.lock.json")))
	testkit.Contains(t, p.Run(0, "list", "--offline").Stdout, "db-server")
}

// With no cache the include fails, and each record alone must still tell of its policy and its profile.
func TestVersion2RecordsTellWhatAFailedIncludeHolds(t *testing.T) {
	for record, lost := range map[string]string{"lock file": "~/.local/state/mcpipe", "state": "pipeline.lock.json"} {
		t.Run(record, func(t *testing.T) {
			p := stored(t, "v2-include")
			testkit.Must(t, os.RemoveAll(p.Path(lost)))
			own := p.Read("pipeline.hcl") + "server \"own\" { command = \"own-server\" }\nprofile \"minimal\" {}\nprofile \"other\" {}\n"
			p.Write("pipeline.hcl", own)
			testkit.Contains(t, p.Run(1, "connect", "own", "--offline", "--profile", "minimal").Stderr, `the profile "minimal" is not whole`)
			testkit.Contains(t, p.Run(1, "connect", "own", "--offline", "--profile", "other").Stderr, "may hold a policy")
		})
	}
}
