package systems_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestATeamWithWindowsGetsBridgesOnlyWhereAClientNeedsThem(t *testing.T) {
	const servers = `
server "npm" { command = "npx" }
server "python" { command = "uvx" }
target "claude-code" {}
target "cursor" {}
`
	p := project(t, servers, nil)
	p.Run(0, "run")
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "npm"), []string{"npx"})

	p.Write("pipeline.hcl", servers+`team { systems = ["macos", "windows"] }`)
	testkit.Contains(t, p.Run(0, "run").Stderr, "may be a batch file")
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "npm")[:3], []string{"mcpipe", "connect", "npm"})
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "python"), []string{"uvx"})
	testkit.Equal(t, commandLine(t, p, ".cursor/mcp.json", "npm"), []string{"npx"})

	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\n"+`bridge { command = ["npx", "mcpipe"] }`)
	testkit.Contains(t, p.Run(0, "run").Stderr, "the bridge's program npx may be a batch file")
}

func TestMistakesInATeamBlock(t *testing.T) {
	p := project(t, `team { systems = ["window"] }`, nil)
	testkit.Contains(t, p.Run(1, "list").Stderr, "pipeline.hcl:1", `"windows"`)
	p.Write("pipeline.hcl", "")
	p.Write("pipeline.local.hcl", `team { systems = ["windows"] }`)
	testkit.Contains(t, p.Run(1, "list").Stderr, "cannot have a team block")
}

func TestInitTakesAWrappedServerForThePlainOne(t *testing.T) {
	p := project(t, "", files{
		".mcp.json":        `{"mcpServers": {"db": {"command": "cmd", "args": ["/c", "npx", "-y", "db-mcp"]}}}`,
		".cursor/mcp.json": `{"mcpServers": {"db": {"command": "npx", "args": ["-y", "db-mcp"]}}}`,
	})
	p.Run(0, "init")
	pipeline := p.Read("pipeline.hcl")
	testkit.Equal(t, strings.Count(pipeline, "\nserver "), 1)
	testkit.Contains(t, pipeline, `command = "npx"`, `"windows"`)
	p.Run(0, "run")
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "db")[:2], []string{"mcpipe", "connect"})
	testkit.Equal(t, commandLine(t, p, ".cursor/mcp.json", "db"), []string{"npx", "-y", "db-mcp"})
}

func TestAWrappedServerFromASourceStillStartsOnWindows(t *testing.T) {
	p := project(t, `
source "cursor" {}
target "claude-code" {}
target "gemini" {}
`, files{".cursor/mcp.json": `{"mcpServers": {"db": {"command": "cmd", "args": ["/c", "npx", "db-mcp"]}}}`})
	p.Run(0, "run")
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "db")[:2], []string{"mcpipe", "connect"})
	testkit.Equal(t, commandLine(t, p, ".gemini/settings.json", "db"), []string{"npx", "db-mcp"})
}

func TestAWindowsPathWithSingleBackslashesIsRefused(t *testing.T) {
	p := project(t, "", nil)
	for _, attribute := range []string{`command = "C:\tools\node.exe"`, `cwd = "src\tests"`, `args = ["--root=D:\repos"]`, `command = "C:\Users\me\x.exe"`} {
		p.Write("pipeline.hcl", "server \"a\" {\n"+attribute+"\n}\n")
		testkit.Contains(t, p.Run(1, "list").Stderr, "pipeline.hcl:2", "double each backslash")
	}
	p.Write("pipeline.hcl", "server \"a\" {\ncommand = \"node\"\nargs = [\"-e\", \"a()\\nb()\"]\n}\n")
	p.Run(0, "list")
}

func TestRelativePathsWithBackslashesHoldOnEverySystem(t *testing.T) {
	p := project(t, `
source "cursor" { path = "config\\servers.json" }
server "own" {
  command = "node"
  cwd     = "~\\Documents"
}
`, files{"config/servers.json": `{"mcpServers": {"srv": {"command": "tools\\srv", "args": ["${workspaceFolder}\\data\\a", "\\d+"]}}}`})
	testkit.Contains(t, p.Run(0, "list", "--json").Stdout, `home/Documents"`, `"tools/srv"`, `project/data/a"`, `"\\d+"`)
}

// bundle is an MCP bundle whose command differs by system, and names no file of its own.
func bundle(t *testing.T) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	manifest, err := archive.Create("manifest.json")
	testkit.Must(t, err)
	_, err = manifest.Write([]byte(`{"name": "bundled", "version": "1.0.0", "server": {"mcp_config": {
		"command": "python3", "platform_overrides": {"win32": {"command": "py"}}}}}`))
	testkit.Must(t, err)
	testkit.Must(t, archive.Close())
	return packed.String()
}

func bundlePlugin(t *testing.T) files {
	return files{"plugin/.claude-plugin/plugin.json": `{"name": "p", "mcpServers": "./server.mcpb"}`, "plugin/server.mcpb": bundle(t)}
}

func TestABundleThatDiffersBySystemIsBridged(t *testing.T) {
	p := project(t, "source \"claude-plugin\" { path = \"plugin\" }\ntarget \"cursor\" {}\n", bundlePlugin(t))
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), `"connect"`)
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), `"python3"`, `"py"`)
}
