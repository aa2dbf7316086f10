package pipeline_test

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// stored lays out a project, a home and the state as a release left them. v1 is after two runs.
func stored(t *testing.T, folder string) *testkit.Project {
	p := project(t, "", nil)
	sum := sha256.Sum256([]byte(p.Path("pipeline.hcl")))
	places := strings.NewReplacer("project/", "", "home/", "~/", "state/", "~/.local/state/mcpipe/", "PIPELINE", hex.EncodeToString(sum[:12]))
	scratchPath := regexp.MustCompile(`"SCRATCH[^"]*"`)
	respell := func(quoted string) string {
		return strconv.Quote(filepath.Join(filepath.Dir(p.Dir), strings.TrimPrefix(strings.Trim(quoted, `"`), "SCRATCH")))
	}
	for name, content := range testkit.Tree(t, filepath.Join("testdata", folder)) {
		p.Write(places.Replace(name), scratchPath.ReplaceAllStringFunc(content, respell))
	}
	return p
}

func TestVersion1LockAndStateGiveOwnership(t *testing.T) {
	p := stored(t, "v1")
	p.Run(0, "check")
	p.Write("pipeline.hcl", "")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	testkit.Absent(t, p, ".mcp.json", "sdk.json", "~/.codex")
}

func TestVersion1JournalUndoes(t *testing.T) {
	p := stored(t, "v1")
	p.Run(0, "undo")
	for _, name := range []string{".mcp.json", "sdk.json", "~/.codex/config.toml"} {
		testkit.Contains(t, p.Read(name), "db-old")
	}
}

func TestVersion1PlaceFindsThePipeline(t *testing.T) {
	p := stored(t, "v1")
	id := strings.Trim(at(t, p, "pipeline.lock.json", "id"), `"`)
	p.Dir = p.Home
	testkit.Contains(t, p.Run(1, "connect", "dc", "--pipeline", id).Stderr, `Did you mean "db"?`)
}

func TestVersion1CheckoutIsFoundWithWhatItsSourcesGave(t *testing.T) {
	p := stored(t, "v1-checkout")
	p.Write("strong.json", "{broken")
	p.Dir = p.Home
	testkit.Contains(t, p.Run(1, "connect", "db", "--pipeline", "c90ec8a1caed").Stderr, `while source "strong" fails`)
	testkit.Contains(t, p.Run(1, "connect", "other", "--pipeline", "c90ec8a1caed").Stderr, "weak-other")
}

func TestVersion1PinsStillHold(t *testing.T) {
	p := stored(t, "v1-killed")
	entries, tools := p.Read(".vscode/mcp.json"), at(t, p, "pipeline.lock.json", "tools")
	testkit.Contains(t, entries, `"sse"`, `"promptString"`)
	p.Run(0, "run")
	testkit.Equal(t, p.Read(".vscode/mcp.json"), entries)
	testkit.Equal(t, at(t, p, "pipeline.lock.json", "tools"), tools)
}

// That run was killed when it had written the server "late", and not yet the lock file.
func TestVersion1RecordsOfAKilledRunGiveOwnership(t *testing.T) {
	p := stored(t, "v1-killed")
	p.Write("pipeline.hcl", "")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	testkit.Absent(t, p, ".vscode")
}

func TestVersion2RecordsOwnAndUndoSkills(t *testing.T) {
	p := stored(t, "v2-skills")
	p.Run(0, "check")
	p.Run(0, "undo")
	for _, name := range []string{".agents/skills/review/SKILL.md", "~/.kiro/skills/review/SKILL.md"} {
		testkit.Contains(t, p.Read(name), "The old way.")
	}
	p.Write("pipeline.hcl", "")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	testkit.Absent(t, p, ".agents", "~/.kiro")
}
