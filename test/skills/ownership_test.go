package skills_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestSkillsComeAndGo(t *testing.T) {
	p := project(t, claude+codex, files{".claude/skills/mine/SKILL.md": skill("mine", "Mine.")})
	testkit.Must(t, os.Chmod(p.Path("~/kit/skills/deploy/scripts/run.sh"), 0o755))
	p.Run(0, "run")
	before := contents(t, p)

	p.Write("pipeline.hcl", source+block+claude+codex)
	testkit.Contains(t, p.Run(0, "plan").Stdout, "create .agents/skills/deploy (codex)", "+ scripts/run.sh")
	p.Run(0, "run")
	testkit.Equal(t, copies(t, p), []string{".agents/skills/deploy", ".agents/skills/review", ".claude/skills/deploy", ".claude/skills/mine", ".claude/skills/review"})
	testkit.Equal(t, p.Read(review), p.Read(reviewFrom))
	testkit.Contains(t, p.Read("pipeline.lock.json"), `"version": 2`)
	p.Write(".claude/skills/deploy/scripts/__pycache__/x.pyc", "left by a script")
	p.Run(0, "check")
	if script := p.Path(".agents/skills/deploy/scripts/run.sh"); runtime.GOOS != "windows" {
		testkit.Must(t, os.Chmod(script, 0o644))
		testkit.Contains(t, p.Run(0, "plan").Stdout, "executable becomes true")
		testkit.Lacks(t, p.Run(0, "run").Stderr, "by hand")
		info, err := os.Stat(script)
		testkit.Must(t, err)
		testkit.Equal(t, info.Mode()&0o100, 0o100)
	}

	written := contents(t, p)
	delete(written, ".claude/skills/deploy/scripts/__pycache__/x.pyc")
	p.Write("pipeline.hcl", claude+codex)
	p.Run(0, "run")
	testkit.Equal(t, contents(t, p), before)
	testkit.Absent(t, p, ".agents")

	p.Run(0, "undo")
	p.Write("pipeline.hcl", source+block+claude+codex)
	testkit.Equal(t, contents(t, p), written)
	p.Run(0, "check")
}

func TestWithoutTheBlockTheRunCountsWhatIsLeft(t *testing.T) {
	p := project(t, source+claude, files{
		"~/kit/commands/a.md": "A", "~/kit/commands/git/b.md": "B", "~/kit/agents/c.md": "C",
		"~/kit/hooks/hooks.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ran"}, {"type": "prompt"}]}], "Setup": [{"hooks": [{}]}]}}`,
	})
	testkit.Contains(t, p.Run(0, "run").Stderr, `not carried from the plugin "kit": 2 commands, 3 hooks, 2 skills and 1 subagent`, "skills {}")
	testkit.Absent(t, p, ".claude", "ran")
	testkit.Contains(t, p.Read("pipeline.lock.json"), `"version": 1`)

	p.Write("pipeline.hcl", source+claude+`skills { exclude = ["dep*"] }`)
	testkit.Contains(t, p.Run(0, "explain", "notes").Stdout, "Also in the plugin kit", "review", "2 commands, 3 hooks, 1 skill and 1 subagent")
}

func TestHandEditsAreDrift(t *testing.T) {
	p := project(t, source+block+claude, nil)
	p.Run(0, "run")
	p.Write(review, skill("review", "My way."))
	p.Write(".claude/skills/review/notes.txt", "mine")
	testkit.Contains(t, p.Run(3, "check").Stdout, "- My way.", "+ Review.", "- notes.txt")
	testkit.Contains(t, p.Run(0, "run").Stderr, `the skill "review" was edited by hand`)
	testkit.Absent(t, p, ".claude/skills/review/notes.txt")

	p.Run(0, "undo")
	testkit.Equal(t, p.Read(".claude/skills/review/notes.txt"), "mine")
	p.Write("pipeline.hcl", claude)
	testkit.Contains(t, p.Run(0, "run").Stderr, "not as mcpipe left it")
	testkit.Equal(t, copies(t, p), []string{".claude/skills/review"})
}

func TestAHandMadeSkillIsAdoptedOrLeftAlone(t *testing.T) {
	mine := skill("deploy", "By hand.")
	p := project(t, source+block+claude, files{review: skill("review", "Review."), ".claude/skills/deploy/SKILL.md": mine})
	result := p.Run(1, "run")
	testkit.Contains(t, result.Stdout, "=review")
	testkit.Contains(t, result.Stderr, `the skill "deploy" is not mcpipe's`, "--force")
	testkit.Equal(t, p.Read(".claude/skills/deploy/SKILL.md"), mine)

	p.Run(0, "run", "--force")
	testkit.Equal(t, p.Read(".claude/skills/deploy/SKILL.md"), skill("deploy", "Deploy."))
	p.Run(0, "undo")
	p.Write("pipeline.hcl", claude)
	p.Run(0, "run")
	testkit.Equal(t, copies(t, p), []string{".claude/skills/deploy"})
	testkit.Equal(t, p.Read(".claude/skills/deploy/SKILL.md"), mine)
}

func TestEjectLeavesTheSkills(t *testing.T) {
	p := project(t, source+block+claude+`target "codex" { scope = "user" }`, nil)
	p.Run(0, "run")
	p.Run(0, "eject")
	testkit.Equal(t, p.Read(review), p.Read("~/.agents/skills/review/SKILL.md"))
	testkit.Absent(t, p, "pipeline.lock.json")
	p.Run(0, "undo")
	p.Write("pipeline.hcl", claude)
	p.Run(0, "run")
	testkit.Absent(t, p, ".claude", "~/.agents")
}

func TestWhatFailsKeepsItsCopies(t *testing.T) {
	p := project(t, source+block+claude+codex, nil)
	p.Run(0, "run")
	before := contents(t, p)
	p.Run(0, "run", "--target", "codex")
	testkit.Equal(t, contents(t, p), before)

	p.Write(reviewFrom, "no front matter")
	testkit.Contains(t, p.Run(0, "run").Stderr, `skill "review" is not carried`)
	testkit.Equal(t, contents(t, p), before)

	testkit.Must(t, os.RemoveAll(p.Path("~/kit")))
	p.Run(1, "run")
	testkit.Equal(t, contents(t, p), before)
}

func TestATeammateOwnsTheSameSkills(t *testing.T) {
	p := project(t, source+block+claude, nil)
	runAndCommit(t, p)
	teammate := teammateOf(t, p, "--config", "core.autocrlf=true")
	testkit.Contains(t, teammate.Read(review), "\r\n")
	teammate.Run(0, "check")
	teammate.Write("pipeline.hcl", claude)
	teammate.Run(0, "run")
	testkit.Absent(t, teammate, ".claude")
}

func TestTheLockFileDoesNotClaimAnIgnoredHandMadeSkill(t *testing.T) {
	p := project(t, source+block+claude, files{".gitignore": ".claude/\n"})
	runAndCommit(t, p)
	teammate := teammateOf(t, p)
	teammate.Write(review, skill("review", "Mine."))
	teammate.Run(1, "run")
	testkit.Equal(t, git(t, teammate, "status", "--porcelain"), "")
	teammate.Write("pipeline.hcl", claude)
	teammate.Run(0, "run")
	testkit.Equal(t, teammate.Read(review), skill("review", "Mine."))
}

func TestTheLockFileCannotClaimOtherFolders(t *testing.T) {
	p := project(t, claude, files{"src/main.go": "package main"})
	runAndCommit(t, p)
	claim := `{"source": "x", "from": "x", "hash": "0"}`
	p.Write("pipeline.lock.json", `{"version": 2, "id": "a", "skills": {"src": `+claim+`, ".": `+claim+`, "../home/kit": `+claim+`, ".git": `+claim+`}}`)
	p.Run(0, "run")
	testkit.Equal(t, p.Read("src/main.go"), "package main")
	testkit.Equal(t, p.Read(reviewFrom), skill("review", "Review."))
}

func TestARunEndsAMergeConflictInTheCopies(t *testing.T) {
	const own = "skills/review/SKILL.md"
	p := project(t, `skills { path = "skills" }`+"\n"+claude, files{own: skill("review", "Base.")})
	runAndCommit(t, p)
	teammate := teammateOf(t, p)
	p.Write(own, skill("review", "Ours."))
	runAndCommit(t, p)
	teammate.Write(own, skill("review", "Theirs."))
	runAndCommit(t, teammate)
	output, _ := tryGit(t, teammate, "pull", "--no-rebase")
	testkit.Contains(t, output, "conflict in "+review, "conflict in pipeline.lock.json")

	teammate.Write(own, skill("review", "Both."))
	testkit.Lacks(t, teammate.Run(0, "run").Stderr, "by hand")
	testkit.Equal(t, teammate.Read(review), skill("review", "Both."))
	teammate.Run(0, "check")
}

func TestPersonalChoicesChangeNoCommittedByte(t *testing.T) {
	p := project(t, source+block+claude+codex, files{
		".gitignore": "*.local.hcl\n.agents/\n.gemini/settings.json\n", "~/mine/notes/SKILL.md": skill("notes", "Mine."),
	})
	runAndCommit(t, p)
	before := contents(t, p)
	p.Write("pipeline.local.hcl", "skills {\npath = \"~/mine\"\nexclude = [\"deploy\"]\n}\ntarget \"gemini\" {}\n")
	testkit.Contains(t, p.Run(0, "run").Stderr, `your choice does not reach claude-code: skill "deploy"`)
	testkit.Equal(t, git(t, p, "status", "--porcelain"), "")
	testkit.Equal(t, copies(t, p), []string{".agents/skills/notes", ".agents/skills/review", ".claude/skills/deploy", ".claude/skills/notes", ".claude/skills/review"})
	p.Run(0, "check")

	testkit.Must(t, os.Remove(p.Path("pipeline.local.hcl")))
	p.Run(0, "run")
	testkit.Equal(t, contents(t, p), before)
}

func TestAClientThatHasThePluginGetsNoCopy(t *testing.T) {
	const enabled = `{"enabledPlugins": {"kit@market": true}}`
	inAgents := []string{".agents/skills/deploy", ".agents/skills/review"}
	p := project(t, source+block+claude+codex, files{"~/.claude/settings.json": enabled})
	testkit.Contains(t, p.Run(0, "run").Stderr, `claude-code has the plugin "kit" installed`)
	testkit.Equal(t, copies(t, p), inAgents)
	lock := p.Read("pipeline.lock.json")

	// In git, teammates need the copies, and one person's installation must not take them away.
	git(t, p, "init")
	testkit.Contains(t, p.Run(0, "run").Stderr, `claude-code lists the skills of "kit" twice`, `"kit@market"`)
	testkit.Equal(t, len(copies(t, p)), 4)
	testkit.Equal(t, p.Read("pipeline.lock.json"), lock)

	p.Write(".claude/settings.json", enabled)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "twice")
	testkit.Equal(t, copies(t, p), inAgents)
	testkit.Equal(t, strings.Contains(p.Read("pipeline.lock.json"), ".claude/skills"), false)
}
