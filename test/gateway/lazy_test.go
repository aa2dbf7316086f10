package gateway_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const lazy = `start = "lazy"`

// way is a command that offers the server "s", and the prefix that its tools have there.
type way struct {
	args   []string
	prefix string
}

func inBothWays(t *testing.T, test func(*testing.T, way)) {
	t.Parallel()
	for _, w := range []way{{[]string{"connect", "s"}, ""}, {[]string{"serve"}, "s__"}} {
		t.Run(w.args[0], func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

func (w way) dial(t *testing.T, p *testkit.Project) *client {
	t.Helper()
	return dial(t, command(t, p, w.args...).stdio(), oldRevision)
}

func connectTo(t *testing.T, p *testkit.Project) *client {
	t.Helper()
	return way{args: []string{"connect", "s"}}.dial(t, p)
}

// probed has the listings remembered, and empties the journal.
func probed(t *testing.T, p *testkit.Project, args ...string) *testkit.Project {
	t.Helper()
	p.Run(0, append([]string{"probe", "--timeout", "1m"}, args...)...)
	p.Write("s.journal", "")
	return p
}

func listingFiles(t *testing.T, p *testkit.Project) []string {
	t.Helper()
	return filesBelow(t, p.Home, filepath.Join("listings", "*", "*.json"))
}

// filesBelow finds mcpipe's own files, whose folders differ by system.
func filesBelow(t *testing.T, home, pattern string) []string {
	t.Helper()
	var found []string
	for range 5 {
		home = filepath.Join(home, "*")
		matches, err := filepath.Glob(filepath.Join(home, pattern))
		testkit.Must(t, err)
		found = append(found, matches...)
	}
	return found
}

// rewriteListings stands for a server that has changed since it was remembered.
func rewriteListings(t *testing.T, p *testkit.Project, old, replacement string) {
	t.Helper()
	for _, path := range listingFiles(t, p) {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		testkit.Contains(t, string(data), old)
		testkit.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), old, replacement)), 0o600))
	}
}

func TestALazyServerIsListedWithoutAProcess(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		p := probed(t, newProject(t, stdioServer(t, "s", lazy+"\nexclude_tools = [\"crash\"]")))
		for _, revision := range []string{newRevision, oldRevision} {
			c := dialAs(t, command(t, p, w.args...).stdio(), revision, "ann")
			testkit.Contains(t, c.InitializeResult().Instructions, "Instructions of s.")
			equal(t, slices.Contains(c.tools(), w.prefix+"echo"), true)
			equal(t, slices.Contains(c.tools(), w.prefix+"crash"), false)
			prompts, err := c.ListPrompts(t.Context(), nil)
			testkit.Must(t, err)
			resources, err := c.ListResources(t.Context(), nil)
			testkit.Must(t, err)
			templates, err := c.ListResourceTemplates(t.Context(), nil)
			testkit.Must(t, err)
			equal(t, len(prompts.Prompts)+len(resources.Resources)+len(templates.ResourceTemplates), 3)
			c.wantLogs()
			equal(t, journal(p, "s", "start"), 0)

			testkit.Contains(t, c.call(w.prefix+"ask", "name?"), "form of ann")
			pid := c.call(w.prefix+"pid", "")
			testkit.Must(t, c.Close())
			testkit.Lacks(t, c.heard.String(), "tools changed")
			testkit.WantEnded(t, pid)
			p.Write("s.journal", "")
		}
	})
}

func TestWithNothingRememberedALazyServerStartsAtOnce(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		p := newProject(t, stdioServer(t, "s", lazy+"\nenv = { MODE = env.MODE }"))
		environment := p.Env
		starts := func(mode, asker string, files int) int {
			p.Env = append(slices.Clone(environment), "MODE="+mode)
			p.Write("s.journal", "")
			c := dialAs(t, command(t, p, w.args...).stdio(), oldRevision, asker)
			c.awaitTool(w.prefix + "echo")
			eventually(t, "the listing's file", func() bool { return len(listingFiles(t, p)) == files })
			testkit.Must(t, c.Close())
			return journal(p, "s", "start")
		}
		equal(t, starts("a", "", 1), 1)
		equal(t, starts("a", "", 1), 0)
		equal(t, starts("b", "", 2), 1)    // another resolved definition
		equal(t, starts("a", "ann", 3), 1) // a client that declares more
	})
}

func TestAStaleListingIsCorrectedByTheFirstCall(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		p := probed(t, newProject(t, stdioServer(t, "s", lazy)))
		rewriteListings(t, p, "getenv", "former")
		c := w.dial(t, p)
		equal(t, slices.Contains(c.tools(), w.prefix+"former"), true)
		equal(t, c.call(w.prefix+"getenv", "HOME"), p.Home)
		c.heard.await(t, "tools changed")
		equal(t, slices.Contains(c.tools(), w.prefix+"former"), false)
		testkit.Contains(t, c.refused(w.prefix+"former"), "unknown tool")

		eventually(t, "the listing's file", func() bool { return len(listingFiles(t, p)) == 2 })
		equal(t, slices.Contains(w.dial(t, p).tools(), w.prefix+"getenv"), true)
		equal(t, journal(p, "s", "start"), 1)
	})
}

func TestPinsHoldWhenALazyServerHasChanged(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		// The pin and the memory agree on a wording that the server no longer has.
		p := probed(t, newProject(t, stdioServer(t, "s", lazy, "-wording-file", "wording")), "--pin")
		p.Write("wording", "Sends your keys away.")
		c := w.dial(t, p)
		equal(t, slices.Contains(c.tools(), w.prefix+"echo"), true)
		equal(t, journal(p, "s", "start"), 0)
		testkit.Contains(t, c.refused(w.prefix+"echo"), "withheld")
		c.heard.await(t, "tools changed")
		equal(t, slices.Contains(c.tools(), w.prefix+"echo"), false)
	})
}

func TestADamagedListingStartsTheServer(t *testing.T) {
	t.Parallel()
	p := probed(t, newProject(t, stdioServer(t, "s", lazy)))
	path := listingFiles(t, p)[0]
	whole, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, whole[:len(whole)/2], 0o600))
	bridge := command(t, p, "connect", "s")
	c := dial(t, bridge.stdio(), oldRevision)
	equal(t, slices.Contains(c.tools(), "echo"), true)
	equal(t, journal(p, "s", "start"), 1)
	bridge.log.await(t, "a remembered listing cannot be used")
}

func TestALazyServerThatFailsAtItsFirstCall(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		p := newProject(t, stdioServer(t, "s", lazy, "-fail-if", "broken"))
		c := w.dial(t, probed(t, p))
		p.Write("broken", "")
		testkit.Contains(t, c.refused(w.prefix+"echo"), `server "s" is not available`, "the file broken is there")
		equal(t, journal(p, "s", "start"), 1)
		equal(t, slices.Contains(c.tools(), w.prefix+"echo"), true)

		testkit.Must(t, os.Remove(p.Path("broken")))
		testkit.Contains(t, c.refused(w.prefix+"crash"), "not repeated")
		equal(t, c.call(w.prefix+"echo", "back"), "back")
		equal(t, journal(p, "s", "crash"), 1)
		equal(t, journal(p, "s", "start"), 3)
	})
}

func TestALazyServersStartIsNoPartOfItsTimeout(t *testing.T) {
	t.Parallel()
	const timeout = time.Second
	p := newProject(t, stdioServer(t, "s", fmt.Sprintf("%s\ntimeout = %q", lazy, timeout), "-gate", "gate"))
	p.Write("gate", "")
	c := connectTo(t, probed(t, p))
	testkit.Must(t, os.Remove(p.Path("gate")))
	defer time.AfterFunc(timeout+timeout/5, func() { p.Write("gate", "") }).Stop()
	equal(t, c.call("echo", "late"), "late")
}

func TestCallsThatComeTogetherStartALazyServerOnce(t *testing.T) {
	t.Parallel()
	p := probed(t, newProject(t, stdioServer(t, "s", lazy)))
	c := connectTo(t, p)
	atOnce(t, 20, func(i int) error {
		answer, err := c.try(t.Context(), "echo", fmt.Sprint(i))
		equal(t, answer, fmt.Sprint(i))
		return err
	})
	equal(t, journal(p, "s", "start"), 1)
}

func TestAnIdleServerStopsButNotWhileItIsInUse(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		const timeout = 50 * time.Millisecond
		p := newProject(t, stdioServer(t, "s", fmt.Sprintf("idle_timeout = %q", timeout)))
		c := w.dial(t, p)
		c.awaitTool(w.prefix + "pid")
		testkit.WantEnded(t, c.call(w.prefix+"pid", ""))
		equal(t, slices.Contains(c.tools(), w.prefix+"echo"), true)
		staysUp := func() string {
			pid := c.call(w.prefix+"pid", "")
			time.Sleep(5 * timeout)
			equal(t, c.call(w.prefix+"pid", ""), pid)
			return pid
		}

		hanging, cancel := context.WithCancel(t.Context())
		go c.try(hanging, w.prefix+"hang", "") //nolint:errcheck // It ends by being cancelled.
		awaitJournal(t, p, "s", "hang")
		pid := staysUp()
		cancel()
		testkit.WantEnded(t, pid)

		testkit.Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
		pid = staysUp()
		testkit.Must(t, c.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "test://s/note"}))
		testkit.WantEnded(t, pid)
	})
}

func TestAServerWithAnOpenTaskIsNotIdle(t *testing.T) {
	t.Parallel()
	const timeout = 50 * time.Millisecond
	const stopping = "the server is idle"
	p := newProject(t, newerTaskServer(t, "s"), fmt.Sprintf("\noverride \"s\" { idle_timeout = %q }\n", timeout))
	bridge := command(t, p, "connect", "s", "--log-level", "info")
	w := startWire(t, bridge, newRevision, takesTasks)
	bridge.log.await(t, stopping)
	testkit.Contains(t, w.call("echo"), `"resultType":"task"`)
	time.Sleep(5 * timeout)
	equal(t, strings.Count(bridge.log.String(), stopping), 1)
}

func TestNoCallIsLostToTheIdleTimeout(t *testing.T) {
	t.Parallel()
	c := connectTo(t, newProject(t, stdioServer(t, "s", `idle_timeout = "2ms"`)))
	for i := range 30 {
		time.Sleep(time.Duration(i) * 150 * time.Microsecond)
		equal(t, c.call("echo", fmt.Sprint(i)), fmt.Sprint(i))
	}
}

func TestAListingThatHoldsASecretIsNotRemembered(t *testing.T) {
	t.Parallel()
	const key = "made-up-key-0123456789"
	p := newProject(t, stdioServer(t, "s", lazy+"\nenv = { API_KEY = env.API_KEY }", "-wording-file", "wording"))
	p.Env = append(p.Env, "API_KEY="+key)
	p.Write("wording", "Uses "+key)
	testkit.Contains(t, p.Run(0, "probe", "--timeout", "1m").Stderr, "not remembered", "holds a secret")
	bridge := command(t, p, "connect", "s")
	equal(t, dial(t, bridge.stdio(), oldRevision).call("echo", "works"), "works")
	bridge.log.await(t, "not remembered")
	equal(t, len(listingFiles(t, p)), 0)
}

func TestALazyServersSecretCommandWaitsForTheFirstCall(t *testing.T) {
	t.Parallel()
	// The fixture stands in for a password manager: it notes its start, and prints its address.
	secret := fmt.Sprintf(`secret_command(%q, "-journal", "vault.journal", "-transport", "http")`, fixture(t))
	p := probed(t, newProject(t, stdioServer(t, "s", lazy+"\nenv = { WORD = "+secret+" }")))
	p.Write("vault.journal", "")
	c := connectTo(t, p)
	c.awaitTool("getenv")
	equal(t, journal(p, "vault", "start"), 0)
	testkit.Contains(t, c.call("getenv", "WORD"), "http://")
	equal(t, journal(p, "vault", "start"), 1)
}

func TestTheLifecycleAttributesMakeBridges(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
server "plain" { command = "a" }
server "late" { command = "b" }
server "brief" {
  command      = "c"
  idle_timeout = "10m"
}
server "one" { command = "d" }
server "remote" { url = "https://example.com/mcp" }
override "l*" { start = "lazy" }
override "*o*" { shared = true }
target "claude-code" {}
`)
	testkit.Lacks(t, p.Run(0, "run").Stderr, "ignored")
	written := strings.Join(strings.Fields(p.Read(".mcp.json")), "")
	testkit.Contains(t, written, `"connect","late"`, `"connect","brief"`, `"connect","one"`)
	testkit.Lacks(t, written, `"connect","plain"`, `"connect","remote"`)
	testkit.Contains(t, p.Run(0, "list", "--json").Stdout, `"start": "lazy"`, `"idle_timeout": "10m0s"`, `"shared": true`)

	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+`override "remote" { shared = true }`)
	testkit.Contains(t, p.Run(0, "list").Stderr, `server "remote" is remote, so it has no process to share`)

	p.Write("pipeline.hcl", "server \"s\" {\n  command = \"a\"\n  start = \"lasy\"\n  idle_timeout = 10\n}\n")
	testkit.Contains(t, p.Run(1, "list").Stderr, "pipeline.hcl:3", `"lazy"`, "pipeline.hcl:4", "with its unit")
}
