package testkit

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Project is a scratch project with a scratch home.
type Project struct {
	Dir  string
	Home string
	// Env is the whole environment of the commands that it runs. mcpipe is on its PATH.
	Env []string
	tb  testing.TB
}

// NewProject makes a project of the given files. A name that begins with "~/" is in the home folder.
func NewProject(tb testing.TB, files map[string]string) *Project {
	tb.Helper()
	scratch, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	p := &Project{Dir: filepath.Join(scratch, "project"), Home: filepath.Join(scratch, "home"), tb: tb}
	if err := errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Home, 0o755)); err != nil {
		tb.Fatal(err)
	}
	p.Env = []string{
		"HOME=" + p.Home, "USERPROFILE=" + p.Home, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"PATH=" + filepath.Dir(Build(tb, "./cmd/mcpipe")) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"MCPIPE_KEYRING=off", "GORACE=" + os.Getenv("GORACE"),
	}
	if runtime.GOOS == "windows" {
		p.Env = append(p.Env, "TEMP="+os.TempDir(), "PATHEXT="+os.Getenv("PATHEXT"),
			"APPDATA="+p.Path("~/AppData/Roaming"), "LOCALAPPDATA="+p.Path("~/AppData/Local"))
	}
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// Path is the absolute path of a file in the project, or with "~/" in the home folder.
func (p *Project) Path(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return filepath.Join(p.Home, inHome(rest))
	}
	return filepath.Join(p.Dir, name)
}

// Write creates or replaces a file, and the folders above it.
func (p *Project) Write(name, content string) {
	p.tb.Helper()
	path := p.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		p.tb.Fatal(err)
	}
}

// Read returns a file's content, and fails the test if it has none.
func (p *Project) Read(name string) string {
	p.tb.Helper()
	data, err := os.ReadFile(p.Path(name))
	if err != nil {
		p.tb.Fatal(err)
	}
	return string(data)
}

// Command prepares mcpipe with the given arguments, in the project's folder.
func (p *Project) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.tb.Context(), Build(p.tb, "./cmd/mcpipe"), args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout string
	Stderr string
	Code   int
}

// Run runs mcpipe, and fails the test unless it exits with the wanted code.
func (p *Project) Run(wantCode int, args ...string) Result {
	p.tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.tb.Fatal(err)
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	if result.Code != wantCode {
		p.tb.Fatalf("mcpipe %q exited with %d, want %d\nstdout:\n%s\nstderr:\n%s", args, result.Code, wantCode, result.Stdout, result.Stderr)
	}
	return result
}

// Corpus returns the folder of real config files, and skips the test unless MCPIPE_CORPUS names it.
func Corpus(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("MCPIPE_CORPUS")
	if dir == "" {
		tb.Skip("MCPIPE_CORPUS is not set")
	}
	return dir
}
