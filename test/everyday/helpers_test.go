// Package everyday tests the commands that edit a pipeline, keep secrets, and leave mcpipe, through the real program.
package everyday

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type files = map[string]string

type project struct {
	*testkit.Project
	t *testing.T
}

// newProject makes a git checkout in which the files are committed.
func newProject(t *testing.T, content files) project {
	p := project{testkit.NewProject(t, content), t}
	p.git("init", "-q")
	p.commit()
	return p
}

func (p project) git(args ...string) string {
	p.t.Helper()
	testkit.NeedGit(p.t)
	output, err := p.Program("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (p project) commit() {
	p.t.Helper()
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", "Save")
}

func (p project) wantClean() {
	p.t.Helper()
	if status := p.git("status", "--porcelain"); status != "" {
		p.t.Errorf("git status shows:\n%s", status)
	}
}

// run returns both outputs together.
func (p project) run(wantCode int, args ...string) string {
	p.t.Helper()
	return p.pipe("", wantCode, args...)
}

func (p project) pipe(stdin string, wantCode int, args ...string) string {
	p.t.Helper()
	cmd := p.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != wantCode {
		p.t.Fatalf("mcpipe %q: %v, want exit code %d\n%s", args, err, wantCode, output)
	}
	return string(output)
}

func (p project) decode(into any, wantCode int, args ...string) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.Run(wantCode, append(args, "--json")...).Stdout), into); err != nil {
		p.t.Fatal(err)
	}
}

// snapshot returns every file below a folder, but for git's own.
func (p project) snapshot(dir string) files {
	p.t.Helper()
	all := files{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(filepath.ToSlash(path), "/.git/") || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		all[path] = string(data)
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return all
}

func (p project) lacksFile(name string) {
	p.t.Helper()
	if _, err := os.Stat(p.Path(name)); err == nil {
		p.t.Errorf("%s exists", name)
	}
}
