//go:build unix

package pipeline_test

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testkit"
)

// storedV1 lays out a project, a home and the state that two runs left in version 1 of every format.
func storedV1(t *testing.T) *testkit.Project {
	p := project(t, "", nil)
	sum := sha256.Sum256([]byte(p.Path("pipeline.hcl")))
	places := strings.NewReplacer("project/", "", "home/", "~/", "state/", "~/.local/state/mcpipe/", "PIPELINE", hex.EncodeToString(sum[:12]))
	for name, content := range tree(t, filepath.Join("testdata", "v1"), false) {
		p.Write(places.Replace(name), strings.ReplaceAll(content, "SCRATCH", filepath.Dir(p.Dir)))
	}
	return p
}

func TestVersion1LockAndStateGiveOwnership(t *testing.T) {
	p := storedV1(t)
	p.Run(0, "check")
	p.Write("pipeline.hcl", "")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	absent(t, p, ".mcp.json", "sdk.json", "~/.codex")
}

func TestVersion1JournalUndoes(t *testing.T) {
	p := storedV1(t)
	p.Run(0, "undo")
	for _, name := range []string{".mcp.json", "sdk.json", "~/.codex/config.toml"} {
		testkit.Contains(t, p.Read(name), "db-old")
	}
}

func TestVersion1PlaceFindsThePipeline(t *testing.T) {
	p := storedV1(t)
	id := strings.Trim(at(t, p, "pipeline.lock.json", "id"), `"`)
	p.Dir = p.Home
	testkit.Contains(t, p.Run(1, "connect", "dc", "--pipeline", id).Stderr, `Did you mean "db"?`)
}
