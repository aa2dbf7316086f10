package gateway_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// save replaces a file at once, so that no watcher sees it empty.
func save(tb testing.TB, p *testkit.Project, name, text string) {
	p.Write(name+"~", text)
	testkit.Must(tb, os.Rename(p.Path(name+"~"), p.Path(name)))
}

func TestServeFollowsEveryLayer(t *testing.T) {
	t.Parallel()
	p := newProject(t, "include \"base\" { path = \"base.hcl\" }\n", `profile "few" { servers = ["mine"] }`)
	p.Write("base.hcl", stdioServer(t, "first", ""))
	c := dial(t, command(t, p, "serve").stdio(), oldRevision)
	c.awaitTool("first__echo")
	save(t, p, "base.hcl", stdioServer(t, "second", ""))
	c.awaitTool("second__echo")
	save(t, p, "pipeline.local.hcl", stdioServer(t, "mine", ""))
	c.awaitTool("mine__echo")
	p.Run(0, "use", "few")
	eventually(t, "the profile", func() bool { return !slices.Contains(c.tools(), "second__echo") })
}

func TestABridgeOffersNothingOfAServerThatIsOffByChoice(t *testing.T) {
	t.Parallel()
	const off = `override "s" { enabled = false }`
	p := newProject(t, stdioServer(t, "s", `exclude_tools = ["crash"]`))
	running := dial(t, command(t, p, "connect", "s").stdio(), oldRevision)
	running.awaitTool("echo")
	save(t, p, "pipeline.local.hcl", off)
	eventually(t, "no tools", func() bool { return len(running.tools()) == 0 })

	later := dial(t, command(t, p, "connect", "s").stdio(), oldRevision)
	equal(t, len(later.tools()), 0)
	save(t, p, "pipeline.local.hcl", "")
	later.awaitTool("echo")
	running.awaitTool("echo")
}

func TestPinsOfAPersonalServerStayOutOfTheLockFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "team", ""))
	p.Write("pipeline.local.hcl", stdioServer(t, "mine", ""))
	p.Run(0, "probe", "--pin", "--timeout", "1m")
	lock := p.Read("pipeline.lock.json")
	equal(t, strings.Contains(lock, `"team"`) && !strings.Contains(lock, `"mine"`), true)
	p.Write("pipeline.local.hcl", stdioServer(t, "mine", "", "-wording", "Now it says something else."))
	p.Run(3, "probe", "mine", "--timeout", "1m")
}

func TestTheProbedTransportOfAPersonalServerStaysOutOfTheLockFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "probe { timeout = \"1m\" }\ntarget \"claude-code\" {}\n")
	p.Write("pipeline.local.hcl", fmt.Sprintf("server \"mine\" { url = %q }\n", remoteServer(t, p, "mine", "-transport", "sse")))
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".mcp.json"), `"type": "sse"`)
	testkit.Lacks(t, p.Read("pipeline.lock.json"), "mine")
	p.Run(0, "check")
}
