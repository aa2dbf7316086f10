// Package skills_test drives the skills of plugins and projects through the real program.
package skills_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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

// contents maps each file of the project, outside git's folder, to its content.
func contents(t *testing.T, p *testkit.Project) files {
	t.Helper()
	return testkit.Tree(t, p.Dir, ".git")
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
	testkit.Must(t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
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
