//go:build external

package shipping

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const preCommitConfig = `repos:
  - repo: %q
    rev: %q
    hooks:
      - id: %s
`

// Only the hook that takes mcpipe from PATH is run: the other would compile it once more.
func TestPreCommitStopsDrift(t *testing.T) {
	u := newUser(t, t.TempDir(), "git", "bash", "dirname", "basename", "sed", "uname", "pre-commit")
	testkit.Exec(t, u.bin, "tar", "-xzf", lastBuilt(t).file("linux", runtime.GOARCH, "tar.gz"), "mcpipe")
	u.run(0, "pre-commit", "validate-manifest", filepath.Join(testkit.Root(), ".pre-commit-hooks.yaml"))
	head := strings.TrimSpace(testkit.Exec(t, testkit.Root(), "git", "rev-parse", "HEAD"))
	u.write(".pre-commit-config.yaml", fmt.Sprintf(preCommitConfig, testkit.Root(), head, "mcpipe-check-system"))
	u.run(0, "git", "init", "--quiet")
	u.run(0, "pre-commit", "install")
	commit := func(wantCode int) string {
		t.Helper()
		u.run(0, "git", "add", "--all")
		return u.run(wantCode, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Change servers")
	}

	testkit.Contains(t, commit(1), "exit code: 3", ".cursor/mcp.json")
	u.run(0, "mcpipe", "run")
	testkit.Contains(t, commit(0), "Passed")

	// pre-commit names no deleted file to a hook.
	testkit.Must(t, os.Remove(filepath.Join(u.dir, ".mcp.json")))
	testkit.Contains(t, commit(1), "exit code: 3", ".mcp.json")
}
