// Package skills_test drives the skills of plugins and projects through the real program.
package skills_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type files = map[string]string

const (
	source = "source \"claude-plugin\" { path = \"~/kit\" }\n"
	block  = "skills {}\n"
	claude = "target \"claude-code\" {}\n"
	codex  = "target \"codex\" {}\n"

	review     = ".claude/skills/review/SKILL.md"
	reviewFrom = "~/kit/skills/review/SKILL.md"
)

func skill(name, body string) string {
	return "---\nname: " + name + "\ndescription: A made-up skill.\n---\n" + body + "\n"
}

// project has the plugin "kit" in its home folder, with a server and the skills review and deploy.
func project(t *testing.T, pipeline string, others files) *testkit.Project {
	t.Helper()
	t.Parallel()
	p := testkit.NewProject(t, kit())
	p.Write("pipeline.hcl", pipeline)
	for name, content := range others {
		p.Write(name, content)
	}
	return p
}

func kit() files {
	return files{
		"~/kit/.claude-plugin/plugin.json":   `{"name": "kit"}`,
		"~/kit/.mcp.json":                    `{"notes": {"type": "http", "url": "https://notes.example/mcp"}}`,
		reviewFrom:                           skill("review", "Review."),
		"~/kit/skills/deploy/SKILL.md":       skill("deploy", "Deploy."),
		"~/kit/skills/deploy/scripts/run.sh": "#!/bin/sh\n",
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func absent(t *testing.T, p *testkit.Project, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Lstat(p.Path(name)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s exists", name)
		}
	}
}

// contents maps each file of the project, outside git's folder, to its content.
func contents(t *testing.T, p *testkit.Project) files {
	t.Helper()
	found := files{}
	must(t, fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			found[name] = p.Read(name)
		}
		return err
	}))
	return found
}

// copies lists the skills in the project's hidden folders.
func copies(t *testing.T, p *testkit.Project) (dirs []string) {
	t.Helper()
	for name := range contents(t, p) {
		if dir, found := strings.CutSuffix(name, "/SKILL.md"); found && strings.HasPrefix(name, ".") {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

func link(t *testing.T, p *testkit.Project, target, name string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
	testkit.Symlink(t, target, p.Path(name))
}

func tryGit(t *testing.T, p *testkit.Project, args ...string) (string, error) {
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(t.Context(), "git", append(settings, args...)...)
	cmd.Dir = p.Dir
	cmd.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, p.Env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func git(t *testing.T, p *testkit.Project, args ...string) string {
	t.Helper()
	output, err := tryGit(t, p, args...)
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return output
}

func runAndCommit(t *testing.T, p *testkit.Project) {
	t.Helper()
	git(t, p, "init")
	p.Run(0, "run")
	git(t, p, "add", "--all")
	git(t, p, "commit", "--message=change")
}

// teammateOf clones a project for a user with another home folder, who has the plugin too.
func teammateOf(t *testing.T, p *testkit.Project, cloneFlags ...string) *testkit.Project {
	t.Helper()
	teammate := testkit.NewProject(t, kit())
	git(t, teammate, append([]string{"clone", p.Dir, "."}, cloneFlags...)...)
	return teammate
}
