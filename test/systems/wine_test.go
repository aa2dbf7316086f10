//go:build external && linux

package systems_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const mixedPipeline = `team { systems = ["linux", "windows"] }
include "base" { path = "config\\base.hcl" }
source "claude-plugin" { path = "plugin" }
server "npm" {
  command = "npx"
  args    = ["-y", "db-mcp@^1.2", "${project_root}/data", "${home}/notes"]
  env     = { TOKEN = env.TOKEN }
}
server "local" {
  command  = "tools\\srv"
  cwd      = "packages\\api"
  env_file = ".env"
}
server "script" {
  command = "node"
  args = ["-e", <<EOT
first()
second()
EOT
  ]
}
server "remote" { url = "https://docs.example.com/mcp" }
target "claude-code" {}
target "copilot" {}
target "cursor" {}
target "vscode" {}
target "codex" {}
target "gemini" {}
target "continue" {}
target "claude-sdk" {}
`

func mixedProject(t *testing.T) *testkit.Project {
	others := bundlePlugin(t)
	others["config/base.hcl"] = "server \"base\" {\n  command = \"uvx\"\n  cwd     = \"work\"\n}\n"
	others[".env"] = "A=1\n"
	return project(t, mixedPipeline, others)
}

// onWindows runs the Windows build in the project, and fails the test unless it exits with the wanted code.
func onWindows(t *testing.T, p *testkit.Project, wantCode int, args ...string) {
	t.Helper()
	program := os.Getenv("MCPIPE_FOR_WINDOWS")
	if program == "" {
		t.Skip("this is a part of `make test-windows`")
	}
	cmd := exec.Command("wine", append([]string{program}, args...)...)
	cmd.Dir = p.Dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("mcpipe.exe %q: %v, want exit code %d\n%s", args, err, wantCode, output)
	}
}

// checkOut gives a teammate the project's files, with these line ends.
func checkOut(t *testing.T, from *testkit.Project, lineEnd string) *testkit.Project {
	to := testkit.NewProject(t, nil)
	testkit.Must(t, fs.WalkDir(os.DirFS(from.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data := []byte(from.Read(name))
		if filepath.Ext(name) != ".mcpb" {
			data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte(lineEnd))
		}
		to.Write(name, string(data))
		return nil
	}))
	return to
}

func TestAProjectFromLinuxPassesCheckUnderWine(t *testing.T) {
	linux := mixedProject(t)
	linux.Run(0, "run")
	windows := checkOut(t, linux, "\r\n")
	onWindows(t, windows, 0, "check")
	windows.Write("pipeline.hcl", strings.Replace(windows.Read("pipeline.hcl"), "second", "third", 1))
	onWindows(t, windows, 3, "check")
}

func TestAProjectWrittenUnderWinePassesCheckOnLinux(t *testing.T) {
	windows := checkOut(t, mixedProject(t), "\r\n")
	onWindows(t, windows, 0, "run")
	checkOut(t, windows, "\n").Run(0, "check")
	checkOut(t, windows, "\r\n").Run(0, "check")
}
