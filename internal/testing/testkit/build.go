// Package testkit runs the real mcpipe program in scratch projects, for tests and benchmarks.
package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// Root is the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	root, _ := filepath.Abs(filepath.Join(filepath.Dir(file), "..", "..", "..")) // under Wine this adds the drive
	return root
}

var builds sync.Map

// Build compiles a main package of the checkout, such as "./cmd/mcpipe", and returns the program's path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	program, err := once.(func() (string, error))()
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

// build links into one folder for all test packages, so that a program is linked once.
func build(pkg string) (string, error) {
	// Wine has no Go, so its programs are built beforehand.
	if dir := os.Getenv("MCPIPE_TEST_PROGRAMS"); dir != "" {
		return exec.LookPath(filepath.Join(dir, filepath.Base(pkg)))
	}
	dir := filepath.Join(Root(), "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := dependOnSources(); err != nil {
		return "", err
	}
	program := filepath.Join(dir, filepath.Base(pkg))
	lock := flock.New(program + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	// go build gives even an unchanged program a new time. mcpipe, running in another test, would then drop its cache.
	linked := filepath.Join(dir, "linked", filepath.Base(program))
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", linked, pkg)
	cmd.Dir, cmd.Env = Root(), startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	if depend.ContentState(linked) == depend.ContentState(program) {
		return program, nil
	}
	return program, os.Rename(linked, program)
}

// startEnv still leads to Go's caches after a test has moved HOME.
var startEnv = os.Environ()

// dependOnSources looks at every Go file, which tells `go test` not to reuse a result after one changed.
func dependOnSources() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != Root() && (entry.Name()[0] == '.' || entry.Name() == "bin" || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go"):
			_, err = os.Stat(path)
		}
		return err
	})
}
