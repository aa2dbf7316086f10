package systems_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func serverBlock(name, command string, args ...string) string {
	list, _ := json.Marshal(args)
	return fmt.Sprintf("server %q {\ncommand = %q\nargs = %s\n}\n", name, command, list)
}

func TestOddArgumentsPassTheRealNpx(t *testing.T) {
	if _, err := exec.LookPath("npx.cmd"); err != nil && !testkit.UnderWine() {
		t.Skip("Node is not installed")
	}
	odd := []string{"postgres://h/db?a=1&sslmode=require", "pkg@^1.2.0", "pkg>=1.2", "two words", `{"a": "b&c"}`, "hey!", `C:\a dir\`, ""}
	p := project(t, serverBlock("odd", "npx", odd...)+serverBlock("percent", "npx", "%USERPROFILE%"), files{
		// Node runs this before npx's own script, so the test needs no registry.
		"show.cjs": `if (process.argv[1].endsWith("npx-cli.js")) { require("fs").writeFileSync("args.json", JSON.stringify(process.argv.slice(2))); process.exit(0) }`,
	})
	p.Env = append(p.Env, "NODE_OPTIONS=--require ./show.cjs")
	p.Run(0, "connect", "odd")
	var got []string
	testkit.Must(t, json.Unmarshal([]byte(p.Read("args.json")), &got))
	testkit.Equal(t, got, odd)
	testkit.Contains(t, p.Run(1, "connect", "percent").Stderr, "cannot pass %USERPROFILE% as text", "${env.USERPROFILE}")
}

func TestAKilledBridgeTakesItsServerAlong(t *testing.T) {
	family := mcptest.NewFamily(t)
	p := project(t, serverBlock("a", "./server.cmd", "-family", family.Address()), files{
		"server.cmd": "@\"" + testkit.Build(t, "./internal/testing/mcptest/fakeserver") + "\" %*\r\n",
	})
	bridge := p.Command("connect", "a")
	testkit.Must(t, bridge.Start())
	family.AwaitBirth()
	testkit.Must(t, bridge.Process.Kill())
	family.AwaitDeath()
	_ = bridge.Wait()
}

func TestAClientThatStartsNoBatchFileGetsTheWrapperInUserScope(t *testing.T) {
	p := project(t, serverBlock("plain", "shim", "-y", "a b")+serverBlock("odd", "shim", "a&b")+`
target "claude-code" { scope = "user" }
target "cursor" { scope = "user" }
target "claude-code" {}
`, nil)
	p.Env = append(p.Env, "PATH="+program(t, p, "~/bin/shim.cmd", ""))
	testkit.Contains(t, p.Run(0, "run").Stderr, `team { systems = ["windows"] }`)
	testkit.Equal(t, commandLine(t, p, "~/.claude.json", "plain"), []string{"cmd", "/c", "shim", "-y", "a b"})
	testkit.Equal(t, commandLine(t, p, "~/.claude.json", "odd")[1:3], []string{"connect", "odd"})
	testkit.Equal(t, commandLine(t, p, "~/.cursor/mcp.json", "plain"), []string{"shim", "-y", "a b"})
	testkit.Equal(t, commandLine(t, p, ".mcp.json", "plain"), []string{"shim", "-y", "a b"})
	p.Run(0, "check")
}

func TestClaudeCodesProjectIsFoundUnderASmallDriveLetter(t *testing.T) {
	p := project(t, "server \"a\" { command = \"node\" }\ntarget \"claude-code\" { scope = \"local\" }\n", nil)
	key := filepath.ToSlash(strings.ToLower(p.Dir[:1]) + p.Dir[1:])
	p.Write("~/.claude.json", fmt.Sprintf(`{"projects": {%q: {}}}`, key))
	p.Run(0, "run")
	var file struct {
		Projects map[string]struct{ McpServers map[string]any }
	}
	testkit.Must(t, json.Unmarshal([]byte(p.Read("~/.claude.json")), &file))
	testkit.Equal(t, len(file.Projects), 1)
	testkit.Equal(t, len(file.Projects[key].McpServers), 1)
}

func TestAFileWithSecretsIsPrivateAlsoAfterUndo(t *testing.T) {
	p := project(t, "server \"a\" { command = \"node\" }\ntarget \"cursor\" { secrets = \"inline\" }\n", files{".cursor/mcp.json": "{}"})
	p.Run(0, "run")
	testkit.WantPrivate(t, p.Path(".cursor/mcp.json"))
	p.Run(0, "check")
	p.Write("pipeline.hcl", strings.Replace(p.Read("pipeline.hcl"), "node", "deno", 1))
	p.Run(0, "run")
	p.Run(0, "undo")
	testkit.WantPrivate(t, p.Path(".cursor/mcp.json"))
}
