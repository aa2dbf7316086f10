package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/safefile"
)

// UnderWine reports whether the test runs in `make test-windows`.
func UnderWine() bool { return os.Getenv("MCPIPE_TEST_WINE") != "" }

// SkipUnderWine skips a test that should pass on Windows itself. gap says what Wine lacks.
func SkipUnderWine(tb testing.TB, gap string) {
	tb.Helper()
	if UnderWine() {
		tb.Skip("Wine " + gap)
	}
}

// NeedGit skips the test where there is no git.
func NeedGit(tb testing.TB) {
	tb.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		tb.Skip("git is not installed")
	}
}

// NeedOwnGit skips a test that reads the paths which git prints or stores. Under Wine those are Linux's.
func NeedOwnGit(tb testing.TB) {
	tb.Helper()
	SkipUnderWine(tb, "has no git of its own")
}

// Symlink makes a symbolic link. Windows lets only some users do so, and there a failure skips the test.
func Symlink(tb testing.TB, target, link string) {
	tb.Helper()
	SkipUnderWine(tb, "makes no symbolic links")
	err := os.Symlink(target, link)
	if err != nil && runtime.GOOS == "windows" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// NeedInterrupt skips the test where [Interrupt] cannot work.
func NeedInterrupt(tb testing.TB) {
	tb.Helper()
	SkipUnderWine(tb, "sends no Ctrl-Break")
}

// Install puts a program at a path, to which Windows adds ".exe", and returns the file's name.
func Install(tb testing.TB, program, path string) string {
	tb.Helper()
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	// A link is cheaper, but Windows removes no name of a file that another test is running.
	if runtime.GOOS != "windows" && os.Link(program, path) == nil {
		return path
	}
	content, err := os.ReadFile(program)
	if err == nil {
		err = os.WriteFile(path, content, 0o755)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// WantPrivate fails the test unless only its owner can read a file.
func WantPrivate(tb testing.TB, path string) {
	tb.Helper()
	info, err := os.Stat(path)
	if err != nil {
		tb.Fatal(err)
	}
	if mode := safefile.Perm(path, info); mode != 0o600 {
		tb.Errorf("%s has the mode %v", path, mode)
	}
}

// inHome respells a path in mcpipe's folders on Linux for this system.
func inHome(path string) string {
	if runtime.GOOS != "windows" {
		return path
	}
	return strings.NewReplacer(
		".local/state/mcpipe", "AppData/Local/mcpipe/state", ".local/share/mcpipe", "AppData/Local/mcpipe/data",
		".config/mcpipe", "AppData/Local/mcpipe/config", ".cache/mcpipe", "AppData/Local/mcpipe/cache",
	).Replace(path)
}
