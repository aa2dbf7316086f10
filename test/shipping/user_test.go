//go:build external

package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// user has an empty home, a copy of the example outside the checkout, and no Go.
type user struct {
	t   *testing.T
	dir string
	// bin is the only folder on PATH.
	bin string
	env []string
}

// newUser links the named programs of this machine into bin.
func newUser(t *testing.T, bin string, programs ...string) *user {
	t.Helper()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		testkit.Must(t, err)
		testkit.Must(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	dir := filepath.Join(t.TempDir(), "my project")
	example := filepath.Join(testkit.Root(), "examples", "quickstart")
	// Only the tracked files: someone may have run the example in this checkout.
	testkit.Exec(t, example, "sh", "-c", `mkdir "$1" && git archive HEAD | tar -x -C "$1"`, "sh", dir)
	return &user{t: t, dir: dir, bin: bin, env: []string{"HOME=" + t.TempDir(), "PATH=" + bin, "MCPIPE_KEYRING=off"}}
}

func (u *user) command(line ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), filepath.Join(u.bin, line[0]), line[1:]...)
	cmd.Dir = u.dir
	cmd.Env = u.env
	return cmd
}

func (u *user) run(wantCode int, line ...string) (output string) {
	u.t.Helper()
	cmd := u.command(line...)
	combined, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode {
		u.t.Fatalf("%q: %v, want exit code %d\n%s", line, err, wantCode, combined)
	}
	return string(combined)
}

// runQuickstart starts mcpipe by the given words.
func (u *user) runQuickstart(mcpipe ...string) (version string) {
	u.t.Helper()
	mcpipe = slices.Clip(mcpipe)
	u.run(3, append(mcpipe, "check")...)
	u.run(0, append(mcpipe, "run")...)
	u.run(0, append(mcpipe, "check")...)
	testkit.Contains(u.t, read(u.t, filepath.Join(u.dir, ".mcp.json")), `"mcpServers"`, `"github"`)
	return u.run(0, append(mcpipe, "version")...)
}

func (u *user) write(name, content string) {
	u.t.Helper()
	testkit.Must(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(data)
}
