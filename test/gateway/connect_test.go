package gateway_test

import (
	"encoding/json"
	"fmt"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// entryArgs returns the arguments of the one entry in a client's file.
func entryArgs(t *testing.T, p *testkit.Project, file string) []string {
	t.Helper()
	var config struct {
		MCPServers map[string]struct{ Args []string }
	}
	testkit.Must(t, json.Unmarshal([]byte(p.Read(file)), &config))
	equal(t, len(config.MCPServers), 1)
	for _, entry := range config.MCPServers {
		return entry.Args
	}
	return nil
}

func TestConnectBecomesAPlainServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", "cwd = \"work\"\nenv = { WORD = \"${env.OUTER} $x\" }"), `source "vscode" {}`)
	p.Write(".vscode/mcp.json", "{an unrelated source that is broken")
	p.Write("work/.keep", "")
	p.Env = append(p.Env, "OUTER=é")
	bridge := command(t, p, "connect", "s")
	c := dial(t, bridge.stdio(), oldRevision)
	equal(t, c.call("getenv", "WORD"), "é $x")
	equal(t, journal(p, "work/s", "start"), 1)
	if runtime.GOOS != "windows" {
		equal(t, c.call("pid", ""), strconv.Itoa(bridge.Process.Pid))
	}
}

func TestABridgeEntryWorksFromAnotherFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, "server \"time\" { builtin = \"example\" }\ntarget \"cursor\" {}\n")
	p.Run(0, "run")
	bridge := command(t, p, entryArgs(t, p, ".cursor/mcp.json")...)
	bridge.Dir = p.Home
	c := dial(t, bridge.stdio(), newRevision)
	equal(t, c.InitializeResult().ServerInfo.Name, "example")
	testkit.Contains(t, c.call("current_time", ""), "Z")
}

func TestConnectMendsTheEnvironmentThatAClientGives(t *testing.T) {
	account, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	home := "HOME"
	if runtime.GOOS == "windows" {
		home = "USERPROFILE"
	}
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", ""))
	// The XDG variables keep mcpipe out of the real home folder.
	p.Env = []string{"XDG_STATE_HOME=" + p.Home, "XDG_CACHE_HOME=" + p.Home, "XDG_DATA_HOME=" + p.Home, "UNSET=${env:UNSET}", "OTHER=${env:UNSET}"}
	c := dial(t, command(t, p, "connect", "s").stdio(), oldRevision)
	equal(t, c.call("getenv", home), account.HomeDir)
	equal(t, c.call("getenv", "UNSET"), "")
	equal(t, c.call("getenv", "OTHER"), "${env:UNSET}")
}

func TestConnectAsksForASecretAgainAfterA401(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("token", "first-token")
	url := remoteServer(t, p, "s", "-transport", "http", "-token-file", p.Path("token"))
	p.Write("pipeline.hcl", fmt.Sprintf("server \"s\" {\nurl = %q\nheaders = { Authorization = \"Bearer ${secret_command(\"cat\", \"token\")}\" }\n}\n", url))
	c := dial(t, command(t, p, "connect", "s").stdio(), oldRevision)
	equal(t, c.call("echo", "one"), "one")
	p.Write("token", "second-token")
	equal(t, c.call("echo", "two"), "two")
}

func TestConnectTellsTheClientWhyItCannotStart(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("token", "never-sent")
	p.Write("pipeline.hcl", fmt.Sprintf("server \"s\" { url = %q }", remoteServer(t, p, "s", "-transport", "http", "-token-file", p.Path("token"))))
	bridge := command(t, p, "connect", "s")
	bridge.Stdin = strings.NewReader(initialize)
	output, _ := bridge.Output()
	equal(t, bridge.ProcessState.ExitCode(), 1)
	testkit.Contains(t, string(output), `"error"`, "mcpipe login s")
	testkit.Contains(t, bridge.log.String(), "mcpipe login s")
}

func TestConnectRefusals(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "off", "enabled = false"), stdioServer(t, "needy", "env = { KEY = env.NOT_SET_HERE }"),
		"server \"missing\" { command = \"no-such-program-here\" }\n",
		"server \"ping\" {\ncommand = \"mcpipe\"\nargs = [\"connect\", \"pong\"]\n}\n",
		"server \"pong\" {\ncommand = \"mcpipe\"\nargs = [\"connect\", \"ping\"]\n}\n")
	for name, want := range map[string]string{
		"off": "disabled", "needy": "NOT_SET_HERE", "nedy": `"needy"`, "missing": "no-such-program-here", "ping": "in a loop",
	} {
		result := p.Run(1, "connect", name)
		testkit.Contains(t, result.Stderr, want)
		equal(t, result.Stdout, "")
	}
	p.Run(2, "connect")
}

func TestServeRefusesToServeItself(t *testing.T) {
	t.Parallel()
	gateway, _ := serveHTTP(t, newProject(t, "server \"me\" {\ncommand = \"mcpipe\"\nargs = [\"serve\"]\n}\n"))
	gateway.log.await(t, "in a loop")
}
