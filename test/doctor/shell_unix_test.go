//go:build unix

package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestBridgeThatIsNotOnTheLoginPath(t *testing.T) {
	const pipeline = "server \"db\" {\ncommand = FAKE\nexclude_tools = [\"drop\"]\n}\ntarget \"vscode\" {}\ntarget \"claude-code\" {}\n"
	p := newProject(t, pipeline, "SHELL=/bin/sh")
	p.Write("~/.profile", "echo Welcome\nexport PATH=/nowhere\n")
	folder := filepath.Dir(testkit.Build(t, "./cmd/mcpipe"))
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, "vscode: mcpipe is not on the PATH of your login shell", folder)
	testkit.Lacks(t, said, "claude-code: mcpipe")
	only(t, examine(t, p, 1), "bridge")
	p.Run(1, "probe", "--as", "vscode")

	p.Write("~/.profile", "export PATH='"+folder+"'\n")
	if err := os.Remove(p.Path(".vscode/mcp.json")); err != nil {
		t.Fatal(err)
	}
	testkit.Lacks(t, p.Run(0, "run").Stderr, "PATH of")
	if findings := examine(t, p, 0); len(findings) > 0 {
		t.Errorf("got %+v", findings)
	}
}

func TestProgramThatOnlyTheTerminalFinds(t *testing.T) {
	p := newProject(t, "server \"db\" { command = \"db-mcp\" }\ntarget \"claude-desktop\" {}\n")
	p.Write("~/tools/README", "")
	if err := os.Symlink(testkit.Build(t, "./internal/testing/mcptest/fakeserver"), p.Path("~/tools/db-mcp")); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+p.Path("~/tools"))
	p.Run(0, "run")
	f := only(t, examine(t, p, 1), "program")
	testkit.Lacks(t, f.Fix, p.Home)
	p.Write("~/.profile", "case $- in *i*) export PATH=$HOME/tools;; esac\n")
	if findings := examine(t, p, 0); len(findings) > 0 {
		t.Errorf("the bridge asks the shell, yet: %+v", findings)
	}
	p.Write("~/.profile", "")
	mend(t, p, f)
}

func TestVariablesThatOnlyTheTerminalHas(t *testing.T) {
	const pipeline = "server \"db\" {\ncommand = FAKE\nargs = [\"-needs\", \"INHERITED\"]\nenv = { T = env.NAMED }\n}\ntarget \"vscode\" {}\n"
	p := newProject(t, pipeline, "SHELL=/bin/sh", "NAMED=1", "INHERITED=1")
	p.Run(0, "run")
	testkit.Contains(t, only(t, examine(t, p, 1), "variable").Summary, "NAMED", "login shell")
	p.Write("~/.profile", "export NAMED=1\n")
	testkit.Contains(t, only(t, examine(t, p, 1), "start").Remedy, "INHERITED", "profile")
	p.Write("~/.profile", "exit 3\n")
	only(t, examine(t, p, 0), "environment")
}

func TestAVariableThatDiffersIsNotCalledMissing(t *testing.T) {
	const pipeline = "server \"db\" {\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"test $STAGE = dev && exec $0\", FAKE]\n}\ntarget \"vscode\" {}\n"
	p := newProject(t, pipeline, "SHELL=/bin/sh", "STAGE=dev")
	p.Write("~/.profile", "export STAGE=live\n")
	p.Run(0, "run")
	testkit.Contains(t, only(t, examine(t, p, 1), "start").Summary, "needs STAGE, which differs between this terminal and your login shell")
}

func TestAFailedFirstStartIsBlamedOnNoVariable(t *testing.T) {
	// It fails without ending, since a server that ends at once may be started again within one probe.
	const pipeline = `server "db" {
  command = "/bin/sh"
  args    = ["-c", "test -e $HOME/fetched && exec $0; : > $HOME/fetched; exec $0 -revision 1999-01-01", FAKE]
}
`
	p := newProject(t, pipeline+"target \"codex\" {}\ntarget \"claude-code\" {}\n", "UNRELATED=1")
	p.Run(0, "run")
	for _, target := range []string{"codex", "claude-code"} {
		testkit.Contains(t, p.Run(0, "doctor", "--timeout=1m", "--target", target).Stdout, "did not work at its first start")
		testkit.Must(t, os.Remove(p.Path("~/fetched")))
	}
}

func TestNoLineIsOfferedThatCannotHelp(t *testing.T) {
	const pipeline = "server \"native\" { command = \"runtime\" }\nserver \"db-script\" {\ncommand = \"db-script\"\nexclude_tools = [\"a\"]\n}\n" +
		"target \"vscode\" { paths = \"absolute\" }\n"
	p := newProject(t, pipeline, "SHELL=/bin/sh")
	p.Write("~/tools/db-script", "#!/usr/bin/env runtime\n")
	testkit.Must(t, os.Chmod(p.Path("~/tools/db-script"), 0o755))
	testkit.Must(t, os.Symlink("/bin/sh", p.Path("~/tools/runtime")))
	p.Env = append(p.Env, "PATH="+p.Path("~/tools"))
	p.Run(0, "run")
	findings := examine(t, p, 1, "--no-start")
	if len(findings) != 2 {
		t.Fatalf("got %+v", findings)
	}
	for _, f := range findings {
		testkit.Equal(t, f.Fix, "")
		testkit.Contains(t, f.Remedy, "tools to PATH")
	}
}

func TestABridgeThatOnlyNpxFinds(t *testing.T) {
	p := newProject(t, "server \"db\" {\ncommand = FAKE\ncwd = \".\"\n}\ntarget \"claude-code\" {}\n", "npm_execpath=npm-cli.js")
	testkit.Install(t, testkit.Build(t, "./cmd/mcpipe"), p.Path("node_modules/.bin/mcpipe"))
	p.Env = append(p.Env, "PATH="+p.Path("node_modules/.bin"))
	testkit.Contains(t, p.Run(0, "run").Stderr, "mcpipe is not on PATH", "bridge { command")
	testkit.Contains(t, only(t, examine(t, p, 1, "--no-start"), "bridge").Remedy, "bridge { command")

	// Behind npx, a server may be one of the project's npm programs.
	testkit.Install(t, testkit.Build(t, "./internal/testing/mcptest/fakeserver"), p.Path("node_modules/.bin/db-mcp"))
	testkit.Install(t, testkit.Build(t, "./cmd/mcpipe"), p.Path("~/tools/npx"))
	p.Env = append(p.Env, "PATH="+p.Path("node_modules/.bin")+":"+p.Path("~/tools"))
	mend(t, p, finding{Fix: `bridge { command = ["npx", "--no-install", "@mcpipe/mcpipe"] }` + "\n" + `override "db" { command = "db-mcp" }`})
}
