package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestFewestFolders(t *testing.T) {
	p := project(t, "", nil)
	for _, test := range []struct{ targets, want string }{
		{"codex gemini copilot opencode", ".agents"},
		{"claude-code copilot opencode vscode cursor", ".claude"},
		{"claude-code codex gemini copilot opencode kiro", ".agents .claude .kiro"},
	} {
		blocks := []string{source, `skills { exclude = ["kit:deploy"] }` + "\n"}
		for target := range strings.FieldsSeq(test.targets) {
			blocks = append(blocks, fmt.Sprintf("target %q {}\n", target))
		}
		p.Write("pipeline.hcl", strings.Join(blocks, ""))
		p.Run(0, "run")
		testkit.Equal(t, strings.ReplaceAll(strings.Join(copies(t, p), " "), "/skills/review", ""), test.want)
	}
}

func TestTheProjectsOwnSkillsMayLieInAClientsFolder(t *testing.T) {
	p := project(t, source+`skills { path = ".claude/skills" }`+"\n"+claude+codex, files{review: skill("review", "Ours.")})
	testkit.Contains(t, p.Run(0, "run").Stderr, `this skill replaces the skill "review"`)
	testkit.Equal(t, p.Read(".agents/skills/review/SKILL.md"), skill("review", "Ours."))
	p.Run(0, "check")
	p.Write("pipeline.hcl", claude+codex)
	p.Run(0, "run")
	testkit.Equal(t, copies(t, p), []string{".claude/skills/review"})
}

func TestOneFolderBehindTwoNames(t *testing.T) {
	p := project(t, source+block+claude+codex, nil)
	link(t, p, "../.agents/skills", ".claude/skills")
	p.Run(0, "run")
	testkit.Equal(t, copies(t, p), []string{".agents/skills/deploy", ".agents/skills/review"})
	p.Run(0, "check")
}

func TestTwoPluginsWithOneName(t *testing.T) {
	p := project(t, source+`source "claude-plugin" { path = "~/chat" }`+"\n"+block+claude, files{"~/chat/skills/review/SKILL.md": skill("review", "Chat.")})
	testkit.Contains(t, p.Run(0, "run").Stderr, `so this one is named "chat-review"`)
	testkit.Equal(t, p.Read(review), skill("review", "Review."))
	testkit.Equal(t, p.Read(".claude/skills/chat-review/SKILL.md"), skill("chat-review", "Chat."))
}

func TestReferencesLeadToTheSameFiles(t *testing.T) {
	lines := [][2]string{
		{"Run ${CLAUDE_PLUGIN_ROOT}/skills/review/check.sh.", "Run .claude/skills/review/check.sh."},
		{`python "$CLAUDE_PLUGIN_ROOT"/tools/lint.py`, `python ".claude/skills/review/_plugin/tools/lint.py"`},
		{"${CLAUDE_PLUGIN_ROOT}/skills/deploy/scripts/run.sh", ".claude/skills/deploy/scripts/run.sh"},
		{"[style](../../docs/style.md), [deploy](../deploy/SKILL.md)", "[style](_plugin/docs/style.md), [deploy](../deploy/SKILL.md)"},
		{"import x from '../example', $HOME/x", "import x from '../example', $HOME/x"},
		{"${CLAUDE_PLUGIN_ROOT}/gone.sh ${CLAUDE_PLUGIN_DATA}", "${CLAUDE_PLUGIN_ROOT}/gone.sh ${CLAUDE_PLUGIN_DATA}"},
	}
	var written, want string
	for _, line := range lines {
		written += line[0] + "\n"
		want += line[1] + "\n"
	}
	p := project(t, source+block+claude, files{
		reviewFrom: skill("review", written), "~/kit/skills/review/check.sh": "cd $CLAUDE_PLUGIN_ROOT",
		"~/kit/tools/lint.py": "import rules", "~/kit/tools/rules.py": "", "~/kit/tools/.env": "TOKEN=made-up",
		"~/kit/docs/style.md": "See ${CLAUDE_PLUGIN_ROOT}/tools/rules.py",
	})
	testkit.Contains(t, p.Run(0, "run").Stderr,
		"${CLAUDE_PLUGIN_ROOT}/gone.sh, which cannot be carried", "${CLAUDE_PLUGIN_DATA}, which cannot be carried",
		`check.sh: skill "review" refers to ${CLAUDE_PLUGIN_ROOT}`, "tools/.env is not copied")
	testkit.Equal(t, p.Read(review), skill("review", want))
	testkit.Equal(t, p.Read(".claude/skills/review/_plugin/docs/style.md"), "See .claude/skills/review/_plugin/tools/rules.py")
	testkit.Equal(t, p.Read(".claude/skills/review/_plugin/tools/rules.py"), "")
	testkit.Absent(t, p, ".claude/skills/review/_plugin/tools/.env")
	p.Run(0, "check")

	// A plugin in the project is used where it is.
	testkit.Must(t, os.Rename(p.Path("~/kit"), p.Path("kit")))
	p.Write("pipeline.hcl", `source "claude-plugin" { path = "kit" }`+"\n"+block+claude+`target "codex" { scope = "user" }`)
	p.Run(0, "run")
	testkit.Contains(t, p.Read(review), `python "kit/tools/lint.py"`, "(../../../kit/docs/style.md)")
	testkit.Contains(t, p.Read("~/.agents/skills/review/SKILL.md"), filepath.ToSlash(p.Path("kit/tools/lint.py")))
	testkit.Absent(t, p, ".claude/skills/review/_plugin")
}

func TestASkillSavedOnWindows(t *testing.T) {
	withCRLF := strings.ReplaceAll(skill("review", "Review."), "\n", "\r\n")
	p := project(t, source+block+claude, files{reviewFrom: "\ufeff" + withCRLF})
	p.Run(0, "run")
	testkit.Equal(t, p.Read(review), withCRLF)
}

func TestABadSkillIsRefusedAlone(t *testing.T) {
	bad := map[string][2]string{
		"bare":     {"Just text.", "it has no front matter"},
		"open":     {"---\nname: open\n", "its front matter has no end"},
		"yaml":     {"---\nname: yaml\ndescription: Use when: always\n---\n", "its front matter is invalid"},
		"nameless": {"---\ndescription: x\n---\n", "its front matter has no name"},
		"silent":   {"---\nname: silent\n---\n", "its front matter has no description"},
		"path":     {skill("../../escaped", ""), `its name "../../escaped" cannot be a skill's`},
		"device":   {skill("nul", ""), `its name "nul" cannot be a skill's`},
		"huge":     {skill("huge", ""), "it is over the limit of 32 MiB"},
		"many":     {skill("many", ""), "it is over the limit of 1000 files"},
		"leaves":   {skill("leaves", ""), "skills/leaves/key is a link that leaves the plugin"},
		"loop":     {skill("loop", ""), ""},
	}
	p := project(t, source+block+claude, files{"~/private/key": "made-up", "~/kit/LICENSE": "Free.", "~/kit/skills/huge/big": ""})
	for name, test := range bad {
		p.Write("~/kit/skills/"+name+"/SKILL.md", test[0])
	}
	testkit.Must(t, os.Truncate(p.Path("~/kit/skills/huge/big"), 1<<26))
	for i := range 1000 {
		p.Write(fmt.Sprint("~/kit/skills/many/", i), "")
	}
	link(t, p, p.Path("~/private/key"), "~/kit/skills/leaves/key")
	link(t, p, ".", "~/kit/skills/loop/again")
	link(t, p, "../../LICENSE", "~/kit/skills/review/LICENSE")

	stderr := p.Run(0, "run").Stderr
	for name, test := range bad {
		testkit.Contains(t, stderr, fmt.Sprintf("skill %q is not carried: %s", name, test[1]))
	}
	testkit.Contains(t, stderr, "SKILL.md:3: skill \"yaml\"")
	testkit.Equal(t, copies(t, p), []string{".claude/skills/deploy", ".claude/skills/review"})
	testkit.Equal(t, contents(t, p)[".claude/skills/review/LICENSE"], "Free.")
	testkit.Equal(t, len(contents(t, p)), 7) // the pipeline, its lock file, .mcp.json, and the two skills
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	p := project(t, source+block+claude, files{"~/elsewhere/SKILL.md": skill("review", "Mine.")})
	link(t, p, p.Path("~/elsewhere"), ".claude/skills/review")
	testkit.Contains(t, p.Run(1, "run", "--force").Stderr, "it is a file or a link")
	testkit.Equal(t, p.Read("~/elsewhere/SKILL.md"), skill("review", "Mine."))
}
