//nolint:staticcheck // Sampling, roots and logging are deprecated, and must still pass through.
package gateway_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestServeRoutesAmongServers(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "a", ""), stdioServer(t, "b", ""), stdioServer(t, "off", "enabled = false"),
		stdioServer(t, "Synapse.org", `tools = ["echo"]`), `server "time" { builtin = "example" }`+"\n")
	c := dialAs(t, command(t, p, "serve").stdio(), oldRevision, "ann")
	for _, tool := range []string{"a__pid", "b__pid", "time__current_time"} {
		c.awaitTool(tool)
	}
	equal(t, c.read("test://b/note"), "read by b")
	equal(t, c.read("test://a/items/1"), "read by a")
	testkit.Contains(t, c.call("time__current_time", ""), "T")
	var mended string
	eventually(t, "the mended name", func() bool { mended = c.tools()[0]; return strings.HasPrefix(mended, "Synapse_org__echo_") })
	equal(t, c.call(mended, "hi"), "hi")
	equal(t, journal(p, "off", "start"), 0)

	c.owner.AddRoots(&mcp.Root{URI: "file:///more"})
	awaitJournal(t, p, "b", "roots changed")

	pids := []string{c.call("a__pid", ""), c.call("b__pid", "")}
	testkit.Must(t, c.Close())
	testkit.WantEnded(t, pids...)
}

func TestASlowOrDeadServerHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "quick", ""), stdioServer(t, "late", "", "-gate", "go"),
		`server "dead" { command = "no-such-program-here" }`+"\n")
	gateway := command(t, p, "serve")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("quick__echo")
	equal(t, slices.Contains(c.tools(), "late__echo"), false)
	equal(t, c.call("quick__echo", "hi"), "hi")
	testkit.Contains(t, c.refused("dead__echo"), `server "dead" is not available`, "no-such-program-here")

	changes := strings.Count(c.heard.String(), "tools changed")
	p.Write("go", "")
	eventually(t, "list_changed", func() bool { return strings.Count(c.heard.String(), "tools changed") > changes })
	equal(t, c.call("late__echo", "here"), "here")
}

func TestACrashedServerIsRestartedAndTheCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", ""))
	gateway := command(t, p, "serve")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("s__echo")
	testkit.Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
	for range 3 {
		before := c.call("s__pid", "")
		testkit.Contains(t, c.refused("s__crash"), "was not repeated")
		equal(t, c.call("s__pid", "") == before, false)
	}
	equal(t, journal(p, "s", "crash"), 3)
	eventually(t, "the restored subscription", func() bool {
		c.call("s__touch", "")
		return strings.Contains(c.heard.String(), "updated")
	})
	testkit.Contains(t, gateway.log.String(), "retry_in=250ms")
}

func TestRestartsBackOff(t *testing.T) {
	t.Parallel()
	gateway, _ := serveHTTP(t, newProject(t, stdioServer(t, "s", "", "-no-such-flag")), "--log-level", "debug")
	gateway.log.await(t, "retry_in=1s")
	testkit.Contains(t, gateway.log.String(), "retry_in=250ms", "retry_in=500ms")
}

func TestAChangedPipelineIsPickedUp(t *testing.T) {
	t.Parallel()
	kept := stdioServer(t, "kept", "")
	p := newProject(t, kept, stdioServer(t, "gone", ""), stdioServer(t, "changed", `env = { WORD = "old" }`))
	gateway := command(t, p, "serve")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("kept__pid")
	c.awaitTool("gone__pid")
	keptPID, gonePID := c.call("kept__pid", ""), c.call("gone__pid", "")

	p.Write("pipeline.hcl", "server {{{")
	gateway.log.await(t, "last good")
	equal(t, c.call("gone__pid", ""), gonePID)

	// By a rename, since a slow machine may leave the file empty for longer than the watcher waits.
	p.Write("next.hcl", stdioServer(t, "kept", `exclude_tools = ["echo"]`)+stdioServer(t, "changed", `env = { WORD = "new" }`)+`source "vscode" {}`)
	testkit.Must(t, os.Rename(p.Path("next.hcl"), p.Path("pipeline.hcl")))
	p.Write(".vscode/mcp.json", fmt.Sprintf(`{"servers": {"added": {"command": %q}}}`, fixture(t)))
	c.awaitTool("added__echo")
	testkit.WantEnded(t, gonePID)
	c.heard.await(t, "tools changed")
	testkit.Lacks(t, strings.Join(c.tools(), " "), "gone__", "kept__echo")
	equal(t, c.call("kept__pid", ""), keptPID)
	equal(t, c.call("changed__getenv", "WORD"), "new")

	addedPID, complaints := c.call("added__pid", ""), strings.Count(gateway.log.String(), "last good")
	p.Write(".vscode/mcp.json", "{broken")
	eventually(t, "the complaint", func() bool { return strings.Count(gateway.log.String(), "last good") > complaints })
	equal(t, c.call("added__pid", ""), addedPID)
}

func TestAFailedOverrideCostsOnlyItsServer(t *testing.T) {
	t.Parallel()
	servers := "builtins { enabled = [\"mcpipe\"] }\n" + stdioServer(t, "good", "") + stdioServer(t, "bad", "")
	p := newProject(t, servers, "override \"bad\" {\nexclude_tools = [\"crash\"]\nurl = \"ftp://127.0.0.1/\"\n}\n")
	gateway := command(t, p, "serve")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("good__echo")
	c.awaitTool("mcpipe__check_server")
	gateway.log.await(t, "its override failed: server=bad")
	testkit.Contains(t, c.refused("bad__crash"), "unknown tool")
	testkit.Contains(t, c.checkServer("mcpipe__", "bad"), `"status":"failed"`, "its override failed")
	p.Run(1, "connect", "bad")
	equal(t, journal(p, "bad", "start"), 0)

	p.Write("pipeline.hcl", servers+`override "bad" { exclude_tools = ["crash"] }`)
	c.awaitTool("bad__echo")
}

// eachCommand runs a test of one server named s through serve and through connect.
func eachCommand(t *testing.T, test func(t *testing.T, prefix string, args ...string)) {
	t.Parallel()
	t.Run("serve", func(t *testing.T) { t.Parallel(); test(t, "s__", "serve") })
	t.Run("connect", func(t *testing.T) { t.Parallel(); test(t, "", "connect", "s") })
}

func TestATransportThatIsLeftOutIsDetected(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t)
		p.Write("pipeline.hcl", `server "s" { url = "`+remoteServer(t, p, "s", "-transport", "sse", "-revision", "2024-11-05")+`" }`)
		c := dial(t, command(t, p, args...).stdio(), oldRevision)
		c.awaitTool(prefix + "echo")
		equal(t, c.call(prefix+"echo", "found"), "found")
	})
}

func TestAFilterHoldsOnCalls(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t, stdioServer(t, "s", "tools = [\"echo\", \"crash\"]\nexclude_tools = [\"crash\"]"))
		c := dial(t, command(t, p, args...).stdio(), oldRevision)
		c.awaitTool(prefix + "echo")
		equal(t, len(c.tools()), 1)
		testkit.Contains(t, c.refused(prefix+"crash")+c.refused(prefix+"pid"), `unknown tool "`+prefix+`crash"`, `unknown tool "`+prefix+`pid"`)
		equal(t, journal(p, "s", "crash"), 0)
	})
}

func TestAToolAddedAfterPinningIsWithheld(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t, stdioServer(t, "s", ""))
		p.Run(0, "probe", "--pin", "--timeout", "1m")
		gateway := command(t, p, args...)
		c := dial(t, gateway.stdio(), oldRevision)
		c.awaitTool(prefix + "grow")
		c.call(prefix+"grow", "sprout")
		gateway.log.await(t, "tool=sprout")
		testkit.Contains(t, c.refused(prefix+"sprout"), "since its server was pinned")
		equal(t, slices.Contains(c.tools(), prefix+"sprout"), false)
	})
}

func TestAChangedToolIsWithheldUntilPinnedAgain(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t, stdioServer(t, "s", ""))
		p.Run(0, "probe", "--pin", "--timeout", "1m")
		p.Write("pipeline.hcl", stdioServer(t, "s", "", "-wording", "Now it says something else."))
		gateway := command(t, p, args...)
		c := dial(t, gateway.stdio(), oldRevision)
		c.awaitTool(prefix + "pid")
		testkit.Contains(t, c.refused(prefix+"echo"), "since its server was pinned")
		equal(t, slices.Contains(c.tools(), prefix+"echo"), false)
		gateway.log.await(t, "tool=echo")
		pid := c.call(prefix+"pid", "")

		p.Run(0, "probe", "--pin", "--timeout", "1m")
		c.awaitTool(prefix + "echo")
		equal(t, c.call(prefix+"echo", "back"), "back")
		equal(t, c.call(prefix+"pid", ""), pid)
	})
}

func TestATimeoutBoundsACall(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t, stdioServer(t, "s", `timeout = "3s"`))
		c := dial(t, command(t, p, args...).stdio(), oldRevision)
		c.awaitTool(prefix + "hang")
		testkit.Contains(t, c.refused(prefix+"hang"), "timeout of 3s")
		awaitJournal(t, p, "s", "cancelled")
	})
}

func TestLogsHoldNoArgumentsOrSecrets(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t)
		p.Env = append(p.Env, "API_TOKEN=hush-hush-value")
		url := remoteServer(t, p, "s", "-transport", "http")
		p.Write("pipeline.hcl", fmt.Sprintf("server \"s\" {\nurl = \"%s?key=${env.API_TOKEN}\"\nheaders = { Authorization = \"Bearer ${env.API_TOKEN}\" }\n}\n", url)+
			stdioServer(t, "leaky", "", "-${env.API_TOKEN}"))
		gateway := command(t, p, append(args, "--log-level", "trace")...)
		c := dial(t, gateway.stdio(), oldRevision)
		c.awaitTool(prefix + "report")
		c.wantLogs()
		c.call(prefix+"report", "private-argument")
		if prefix != "" {
			gateway.log.await(t, "the server is down")
		}
		testkit.Must(t, c.Close())
		testkit.Contains(t, gateway.log.String(), "tool=report")
		testkit.Lacks(t, gateway.log.String(), "private-argument", "hush-hush-value")
	})
}

func TestSearchOffersTwoTools(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", `exclude_tools = ["crash"]`), `server "time" { builtin = "example" }`+"\n")
	c := dialAs(t, command(t, p, "serve", "--search").stdio(), newRevision, "ann")
	equal(t, strings.Join(c.tools(), " "), "find_tools call_tool")
	run := func(tool string, arguments map[string]any) string {
		result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		testkit.Must(t, err)
		return textOf(result)
	}
	eventually(t, "the server", func() bool { return strings.Contains(run("find_tools", nil), "s__echo\n") })
	found := run("find_tools", map[string]any{"query": "reading variables", "limit": 1})
	testkit.Contains(t, found, `"name":"s__getenv"`, "inputSchema")
	testkit.Lacks(t, found, "s__echo")
	equal(t, run("find_tools", map[string]any{"server": "time"}), "time__current_time")
	testkit.Contains(t, run("find_tools", map[string]any{"query": "dies"}), "No tool matches")
	testkit.Contains(t, run("call_tool", map[string]any{"name": "s__crash"}), "unknown tool")
	equal(t, run("call_tool", map[string]any{"name": "s__echo", "arguments": map[string]any{"text": "hi"}}), "hi")
	equal(t, run("call_tool", map[string]any{"name": "s__echo", "arguments": `{"text": "quoted"}`}), "quoted")
	testkit.Contains(t, run("call_tool", map[string]any{"name": "s__ask"}), "form of ann")
}

func TestAGatewayTargetServesOnlyItsServers(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "mine", ""), stdioServer(t, "theirs", `targets = ["vscode"]`),
		"target \"cursor\" { gateway = true }\ntarget \"vscode\" {}\n")
	p.Run(0, "run")
	gateway := command(t, p, entryArgs(t, p, ".cursor/mcp.json")...)
	testkit.Must(t, os.Mkdir(p.Path("below"), 0o755))
	gateway.Dir = p.Path("below")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("mine__echo")
	equal(t, journal(p, "theirs", "start"), 0)
	testkit.Contains(t, p.Run(1, "serve", "--target", "cursr").Stderr, "cursor")
}

func TestTheMcpipeBuiltinTellsWhyAServerIsDown(t *testing.T) {
	t.Parallel()
	p := newProject(t, "builtins { enabled = [\"mcpipe\"] }\n", stdioServer(t, "s", ""), stdioServer(t, "off", "enabled = false"),
		"server \"needy\" {\ncommand = \"true\"\nenv = { KEY = env.NOT_SET_HERE }\n}\n")
	p.Run(0, "probe", "mcpipe", "--timeout", "1m")
	testkit.Contains(t, p.Run(0, "call", "mcpipe", "list_servers").Stdout, "not_checked")
	for prefix, args := range map[string][]string{"mcpipe__": {"serve"}, "": {"connect", "mcpipe"}} {
		c := dial(t, command(t, p, args...).stdio(), oldRevision)
		c.awaitTool(prefix + "list_servers")
		testkit.Contains(t, c.call(prefix+"list_servers", ""), `"name":"s"`, `"file":"pipeline.hcl","line":2`, `"status":"disabled"`)
		for name, want := range map[string]string{"needy": "NOT_SET_HERE", "s": `"status":"ok"`, "nedy": "needy"} {
			eventually(t, want, func() bool { return strings.Contains(c.checkServer(prefix, name), want) })
		}
	}
}

func TestTheMcpipeBuiltinDetectsATransportThatIsLeftOut(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	url := remoteServer(t, p, "s", "-transport", "sse", "-revision", "2024-11-05")
	p.Write("pipeline.hcl", fmt.Sprintf("builtins { enabled = [\"mcpipe\"] }\nserver \"s\" { url = %q }\n", url))
	c := dial(t, command(t, p, "connect", "mcpipe").stdio(), oldRevision)
	eventually(t, "the server", func() bool { return strings.Contains(c.checkServer("", "s"), `"status":"ok"`) })
}

func (c *client) checkServer(prefix, name string) string {
	c.tb.Helper()
	result, err := c.CallTool(c.tb.Context(), &mcp.CallToolParams{Name: prefix + "check_server", Arguments: map[string]string{"name": name}})
	testkit.Must(c.tb, err)
	return textOf(result)
}
