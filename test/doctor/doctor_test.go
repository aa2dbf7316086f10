package doctor

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type finding struct {
	Check, Severity, Server, Summary, Remedy, File, Fix string
	Variables                                           []string
}

// newProject has a pipeline in which FAKE stands for a server's program, and a home folder whose Codex trusts it.
func newProject(t *testing.T, pipeline string, env ...string) *testkit.Project {
	t.Parallel()
	fake := testkit.Build(t, "./internal/testing/mcptest/fakeserver")
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": strings.ReplaceAll(pipeline, "FAKE", fmt.Sprintf("%q", fake))})
	p.Write("~/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", p.Dir))
	p.Write("~/.claude/settings.json", `{"enableAllProjectMcpServers": true}`)
	p.Env = append(p.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	p.Env = append(p.Env, env...)
	return p
}

// examine returns doctor's findings but for the notes, and checks that each has a remedy.
func examine(t *testing.T, p *testkit.Project, code int, args ...string) (findings []finding) {
	t.Helper()
	var diagnosis struct {
		Targets []struct{ Findings []finding }
	}
	if err := json.Unmarshal([]byte(p.Run(code, append([]string{"doctor", "--json", "--timeout=1m"}, args...)...).Stdout), &diagnosis); err != nil {
		t.Fatal(err)
	}
	for _, target := range diagnosis.Targets {
		findings = append(findings, target.Findings...)
	}
	for _, f := range findings {
		if f.Remedy == "" {
			t.Errorf("no remedy: %+v", f)
		}
	}
	return slices.DeleteFunc(findings, func(f finding) bool { return f.Severity == "note" })
}

func only(t *testing.T, findings []finding, check string) finding {
	t.Helper()
	if len(findings) != 1 || findings[0].Check != check {
		t.Fatalf("want one finding of the check %q, got %+v", check, findings)
	}
	return findings[0]
}

// mend adds a finding's line to the pipeline, after which doctor must be content.
func mend(t *testing.T, p *testkit.Project, f finding) {
	t.Helper()
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\n"+f.Fix+"\n")
	p.Run(0, "run")
	if left := examine(t, p, 0); len(left) > 0 {
		t.Errorf("after %s: %+v", f.Fix, left)
	}
}

func TestAnEnvFileThatACloneLacksIsNamed(t *testing.T) {
	p := newProject(t, "server \"db\" {\ncommand = FAKE\nenv_file = \"db.env\"\n}\ntarget \"codex\" { paths = \"absolute\" }\n")
	p.Run(0, "run")
	f := only(t, examine(t, p, 1, "--no-start"), "variable")
	testkit.Contains(t, f.Summary, "cannot read the env_file", "db.env")
	testkit.Contains(t, p.Run(1, "probe").Stderr, "Create or mend its env_file")

	p.Write("db.env", "A=1\n")
	if left := examine(t, p, 0, "--no-start"); len(left) > 0 {
		t.Errorf("with the file: %+v", left)
	}
}

func TestMissingVariablesAreFoundAndMended(t *testing.T) {
	const server = "server \"aws\" {\ncommand = FAKE\nargs = [\"-needs\", %q]\nenv = { A = \"1\" }\n%s\n}\n"
	for name, c := range map[string]struct{ target, needs, more, fix string }{
		"allow-list": {"codex", "AWS_PROFILE", "", `override "aws" { env = { AWS_PROFILE = env.AWS_PROFILE } }`},
		"two":        {"codex", "AWS_PROFILE MY_KEY", "", `override "aws" { env = { AWS_PROFILE = env.AWS_PROFILE, MY_KEY = env.MY_KEY } }`},
		"bridged":    {"codex", "AWS_PROFILE", `cwd = "."`, `override "aws" { env = { AWS_PROFILE = env.AWS_PROFILE } }`},
		"deny-list":  {"gemini", "AWS_PROFILE MY_KEY", "", `override "aws" { env = { MY_KEY = env.MY_KEY } }`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, fmt.Sprintf(server+"target %q {}\ntarget \"claude-code\" {}\n", c.needs, c.more, c.target), "AWS_PROFILE=work-account", "MY_KEY=k")
			p.Run(0, "run")
			f := only(t, examine(t, p, 1), "start")
			if f.Fix != c.fix {
				t.Errorf("fix = %s, want %s", f.Fix, c.fix)
			}
			said := p.Run(1, "probe", "--timeout=1m", "--as", c.target).Stderr
			testkit.Contains(t, said, c.fix)
			testkit.Lacks(t, said, "work-account")
			mend(t, p, f)
		})
	}
}

func TestGatewayGetsTheClientsVariablesToo(t *testing.T) {
	p := newProject(t, "server \"aws\" {\ncommand = FAKE\nargs = [\"-needs\", \"AWS_PROFILE\"]\n}\ntarget \"codex\" { gateway = true }\n", "AWS_PROFILE=work")
	p.Run(0, "run")
	f := only(t, examine(t, p, 1), "start")
	if diff := cmp.Diff([]string{"AWS_PROFILE"}, f.Variables); diff != "" {
		t.Error(diff)
	}
	mend(t, p, f)
}

func TestVariableThatNoEntryCanGetGoesInAnEnvFile(t *testing.T) {
	p := newProject(t, "server \"gh\" {\ncommand = FAKE\nargs = [\"-needs\", \"GITHUB_TOKEN\"]\n}\ntarget \"copilot\" { scope = \"user\" }\n", "GITHUB_TOKEN=made-up")
	p.Run(0, "run")
	f := only(t, examine(t, p, 1), "start")
	testkit.Contains(t, f.Fix, "env_file")
	p.Write(".mcpipe/secrets/gh.env", "GITHUB_TOKEN=made-up\n")
	mend(t, p, f)
}

func TestServerThatNeedsTheProjectsFolder(t *testing.T) {
	p := newProject(t, "server \"db\" {\ncommand = FAKE\nargs = [\"-needs-file\", \"marker\"]\n}\ntarget \"claude-desktop\" {}\n")
	p.Write("marker", "")
	p.Run(0, "run")
	f := only(t, examine(t, p, 1), "start")
	testkit.Contains(t, f.Fix, "cwd")
	mend(t, p, f)
}

func TestWhatTheClientReads(t *testing.T) {
	const theirs = `{"db": {"command": "other"}}`
	write := func(name, content string) func(*testkit.Project) {
		return func(p *testkit.Project) { p.Write(name, strings.ReplaceAll(content, "ROOT", filepath.ToSlash(p.Dir))) }
	}
	replace := func(name, from, to string) func(*testkit.Project) {
		return func(p *testkit.Project) { p.Write(name, strings.Replace(p.Read(name), from, to, 1)) }
	}
	for name, c := range map[string]struct {
		target      string
		spoil       func(*testkit.Project)
		check, file string
	}{
		"broken":         {`"claude-code" {}`, write(".mcp.json", "{"), "file", ".mcp.json"},
		"comment":        {`"claude-code" {}`, replace(".mcp.json", "{", "{ // ours\n"), "file", ".mcp.json"},
		"no entry":       {`"claude-code" {}`, write(".mcp.json", "{}"), "entry", ".mcp.json"},
		"stale":          {`"claude-code" {}`, replace("pipeline.hcl", "[]", `["-slow=0"]`), "entry", ".mcp.json"},
		"off in entry":   {`"codex" {}`, replace(".codex/config.toml", "command", "enabled = false\ncommand"), "switch", ".codex/config.toml"},
		"off in a list":  {`"claude-code" {}`, write("~/.claude.json", `{"projects": {"ROOT": {"disabledMcpServers": ["db"]}}}`), "switch", "~/.claude.json"},
		"rejected":       {`"claude-code" {}`, write(".claude/settings.local.json", `{"disabledMcpjsonServers": ["db"]}`), "switch", ".claude/settings.local.json"},
		"off in gemini":  {`"gemini" {}`, write("~/.gemini/mcp-server-enablement.json", `{"db": {"enabled": false}}`), "switch", "~/.gemini/mcp-server-enablement.json"},
		"local beats it": {`"claude-code" {}`, write("~/.claude.json", `{"projects": {"ROOT": {"mcpServers": `+theirs+`}}}`), "scope", "~/.claude.json"},
		"project does":   {`"claude-code" { scope = "user" }`, write(".mcp.json", `{"mcpServers": `+theirs+`}`), "scope", ".mcp.json"},
		"untrusted":      {`"codex" {}`, write("~/.codex/config.toml", ""), "trust", ".codex/config.toml"},
		"user is weaker": {`"claude-code" {}`, write("~/.claude.json", `{"mcpServers": `+theirs+`}`), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "server \"db\" {\ncommand = FAKE\nargs = []\n}\ntarget "+c.target)
			p.Run(0, "run")
			c.spoil(p)
			if c.check == "" {
				if findings := examine(t, p, 0, "--no-start"); len(findings) > 0 {
					t.Errorf("got %+v", findings)
				}
			} else if f := only(t, examine(t, p, 1, "--no-start"), c.check); filepath.ToSlash(f.File) != c.file {
				t.Errorf("file = %s, want %s", f.File, c.file)
			}
		})
	}
}

func TestANoteOnTheClientIsPassedOn(t *testing.T) {
	p := newProject(t, "server \"db\" { command = FAKE }\ntarget \"continue\" {}\n")
	p.Run(0, "run")
	testkit.Contains(t, p.Run(0, "doctor", "--no-start").Stdout, "not in its command line")
}

func TestOutputIsSafeToPaste(t *testing.T) {
	const token = "Zq8xW2vN5mK1pL7r"
	p := newProject(t, "server \"db\" {\ncommand = FAKE\nargs = [\"-needs\", \"NEVER\", \"-stderr\", \"saw $UNRELATED_TOKEN in $HOME/x\"]\n}\n"+
		"target \"claude-code\" { scope = \"user\" }\n", "UNRELATED_TOKEN="+token)
	for _, args := range [][]string{{"doctor", "--timeout=1m"}, {"doctor", "--timeout=1m", "--json"}} {
		result := p.Run(1, args...)
		testkit.Contains(t, result.Stdout, "has not been written yet", "fails in any client", "in ~/x")
		testkit.Lacks(t, result.Stdout+result.Stderr, token, p.Home)
	}
}

func TestUsage(t *testing.T) {
	p := newProject(t, "server \"db\" {\ncommand = FAKE\nenabled = false\n}\ntarget \"codex\" {}\ntarget \"copilot-cloud\" {}\n")
	testkit.Contains(t, p.Run(1, "doctor", "db", "--target", "codex").Stdout, "disabled in the pipeline")
	testkit.Contains(t, p.Run(1, "doctor", "bd").Stderr, `no server "bd"`)
	testkit.Contains(t, p.Run(1, "probe", "--as", "codx").Stderr, `no target "codx"`)
	testkit.Contains(t, p.Run(1, "probe", "--as", "copilot-cloud").Stderr, "another machine")
	p.Run(2, "probe", "--as", "codex", "--pin")
	p.Run(2, "probe", "--as", "codex", "--", "true")
}
