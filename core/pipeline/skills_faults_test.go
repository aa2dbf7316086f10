package pipeline_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func (s scratch) wantSkill(t *testing.T, name, body string) {
	testkit.Must(t, os.RemoveAll(s.path("project/skills")))
	s.write(t, "project/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: x\n---\n"+body)
	s.write(t, "project/skills/"+name+"/"+body+".txt", body)
}

func (s scratch) names(t *testing.T, dir string) (names string) {
	entries, err := os.ReadDir(s.path(dir))
	testkit.Must(t, err)
	for _, entry := range entries {
		names += entry.Name() + " "
	}
	return names
}

func newSkillScratch(t *testing.T) scratch {
	s := scratch(safefile.Real(t.TempDir()))
	t.Setenv("HOME", s.path("home"))
	t.Setenv("USERPROFILE", s.path("home"))
	s.write(t, "project/pipeline.hcl", "skills { path = \"skills\" }\ntarget \"codex\" {}\ntarget \"kiro\" { scope = \"user\" }\n")
	s.wantSkill(t, "a", "old")
	testkit.Must(t, s.run(nil))
	return s
}

// The skill goes after the kill, so the next run must know both of its versions as ours.
func TestSkillsAfterAKillAtEveryStep(t *testing.T) {
	for step, killed := firstStep(), true; killed; step++ {
		s := newSkillScratch(t)
		s.wantSkill(t, "a", "new")
		cmd := exec.Command(os.Args[0], "die-at-step", strconv.Itoa(step), string(s))
		output, _ := cmd.CombinedOutput()
		killed = cmd.ProcessState.ExitCode() == diedCode
		if !killed && (!cmd.ProcessState.Success() || step != 6) {
			t.Fatalf("the run ended by itself after %d steps, want 6: %s", step, output)
		}
		folders := []string{"project/.agents/skills", "home/.kiro/skills"}
		for _, folder := range folders {
			if got := s.names(t, folder+"/a"); got != "SKILL.md old.txt " && got != "SKILL.md new.txt " {
				t.Errorf("step %d: %s/a is neither old nor new: %s", step, folder, got)
			}
		}
		s.wantSkill(t, "b", "other")
		testkit.Must(t, s.run(nil))
		for _, folder := range folders {
			if got := s.names(t, folder); got != "b " {
				t.Errorf("step %d: the next run left in %s: %s", step, folder, got)
			}
		}
	}
}

func TestASkillComesBackAfterAKillBetweenItsTwoRenames(t *testing.T) {
	s := newSkillScratch(t)
	const folder = "project/.agents/skills"
	testkit.Must(t, os.Rename(s.path(folder+"/a"), s.path(folder+"/.a.mcpipe-old")))
	s.write(t, folder+"/.a.mcpipe-new/SKILL.md", "new")
	s.write(t, "project/skills/a/SKILL.md", "now broken, so that no run can write it again")
	testkit.Must(t, s.run(nil))
	if got := s.names(t, folder) + s.names(t, folder+"/a"); got != "a SKILL.md old.txt " {
		t.Errorf("the next run left: %s", got)
	}
}
