package gateway_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// These tests hold servers that work in a client's own entry, and must work through a bridge too.

func TestAnOddToolCostsNoOtherServerItsTools(t *testing.T) {
	t.Parallel()
	odd := mcptest.Fake{Tools: `[{"name":"typeless","description":null,"inputSchema":{"anyOf":[{"type":"object"}]}},` +
		`{"name":"hopeless","inputSchema":{"type":"string"}}]`}
	p := newProject(t, scriptedServer(t, "good", "", mcptest.Fake{}, nil), scriptedServer(t, "odd", "", odd, nil))
	gateway := command(t, p, "serve")
	list := startWire(t, gateway, oldRevision, `{}`).listWith("tools/list", "good__echo", "odd__typeless")
	testkit.Contains(t, list, `{"inputSchema":{"anyOf":[{"type":"object"}],"type":"object"},"name":"odd__typeless"}`)
	testkit.Lacks(t, list, "hopeless")
	gateway.log.await(t, "is withheld: server=odd name=hopeless")
	testkit.Contains(t, p.Run(0, "probe", "odd", "--timeout", "1m").Stderr,
		`"typeless" breaks the specification in its description and inputSchema`, "`mcpipe serve` withholds it")
}

func TestOutputThatIsNoObjectIsWrappedForAnOlderClient(t *testing.T) {
	t.Parallel()
	fake := mcptest.Fake{Tools: `[{"name":"rows","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}]`}
	p := newProject(t, scriptedServer(t, "s", "", fake, onlyNewer(func(_ http.ResponseWriter, _ *http.Request, m mcptest.Message) string {
		return map[string]string{"tools/call": `{"resultType":"complete","content":[],"structuredContent":[1,2]}`}[m.Method]
	})))
	for name, args := range map[string][]string{"s__rows": {"serve"}, "rows": {"connect", "s"}} {
		older := startWire(t, command(t, p, args...), oldRevision, `{}`)
		testkit.Contains(t, older.listWith("tools/list", name), `{"properties":{"result":{"type":"array"}},"required":["result"],"type":"object"}`)
		testkit.Contains(t, older.call(name), `"structuredContent":{"result":[1,2]}`, `"text":"[1,2]"`)
		newer := startWire(t, command(t, p, args...), newRevision, `{}`)
		testkit.Contains(t, newer.listWith("tools/list", name), `"outputSchema":{"type":"array"}`)
		testkit.Contains(t, newer.call(name), `"structuredContent":[1,2]`)
	}
}

func TestABridgeToAURLGetsTheProxyAndCertificateVariables(t *testing.T) {
	t.Parallel()
	const remote = "server \"r\" {\nurl = \"https://r.example/sse\"\ntransport = \"sse\"\n}\n"
	for _, target := range []string{`target "codex" {}`, `target "codex" { gateway = true }`} {
		p := newProject(t, remote, target)
		p.Run(0, "run")
		testkit.Contains(t, p.Read(".codex/config.toml"), `"HTTPS_PROXY"`, `"http_proxy"`, `"NO_PROXY"`, `"SSL_CERT_FILE"`, `"NODE_EXTRA_CA_CERTS"`)
	}
}

func TestAnAuthorityThatNodeTrustsIsTrusted(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(mcptest.Fake{})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	p := newProject(t)
	testkit.Contains(t, p.Run(1, "probe", "--timeout", "1m", "--url", server.URL).Stderr, "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")
	p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Env = append(p.Env, "NODE_EXTRA_CA_CERTS="+p.Path("ca.pem"))
	p.Run(0, "probe", "--timeout", "1m", "--url", server.URL)
}

// forgetful is a server that answers a session which it has forgotten in a given way.
type forgetful struct {
	status int
	body   string

	mu            sync.Mutex
	session, runs int
}

func (f *forgetful) script(w http.ResponseWriter, r *http.Request, m mcptest.Message) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch id := r.Header.Get("Mcp-Session-Id"); {
	case m.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", strconv.Itoa(f.session))
	case id != strconv.Itoa(f.session):
		w.WriteHeader(f.status)
		_, _ = io.WriteString(w, f.body)
		return answered
	case m.Method == "tools/call":
		f.runs++
	}
	return ""
}

// forget ends the session, and returns how many calls have run.
func (f *forgetful) forget() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session++
	return f.runs
}

func TestACallToAForgottenSessionIsSentAgain(t *testing.T) {
	t.Parallel()
	failure := func(text string) string {
		return `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"` + text + `"}}`
	}
	for name, server := range map[string]*forgetful{
		"404":                 {status: 404},
		"410":                 {status: 410},
		"400 no valid id":     {status: 400, body: failure("Bad Request: No valid session ID provided")},
		"400 not initialized": {status: 400, body: failure("Bad Request: Server not initialized")},
		"401":                 {status: 401, body: "Unauthorized: Session not found"},
		"200":                 {status: 200, body: failure("Session not found")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, scriptedServer(t, "s", `tools = ["echo"]`, mcptest.Fake{}, server.script))
			w := startWire(t, command(t, p, "connect", "s"), oldRevision, `{}`)
			// So many rounds would have a server that crashes backed off for longer than a call waits.
			const rounds, atOnce = 7, 3
			for range rounds {
				server.forget()
				var ids []int
				for range atOnce {
					ids = append(ids, w.post("tools/call", `{"name":"echo"}`))
				}
				for _, id := range ids {
					testkit.Contains(t, w.answer(id), `"text":"done"`)
				}
			}
			equal(t, server.forget(), rounds*atOnce)
			testkit.Contains(t, w.ask("tools/list", `{}`), `"echo"`)
		})
	}
}

func TestACallThatMayHaveRunIsNotSentAgain(t *testing.T) {
	t.Parallel()
	server := &forgetful{status: 500, body: "session not found"}
	w := startWire(t, command(t, newProject(t, scriptedServer(t, "s", "", mcptest.Fake{}, server.script)), "connect", "s"), oldRevision, `{}`)
	server.forget()
	testkit.Contains(t, w.call("echo"), "was not repeated")
	testkit.Contains(t, w.call("echo"), `"text":"done"`)
	equal(t, server.forget(), 1)
}

func TestASlowServerIsInTheListOfAClientThatListsOnce(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	slow := scriptedServer(t, "slow", "", mcptest.Fake{}, func(_ http.ResponseWriter, r *http.Request, _ mcptest.Message) string {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return ""
	})
	p := newProject(t, slow, "target \"codex\" { gateway = true }\ntarget \"cursor\" { gateway = true }\n")
	once := startWire(t, command(t, p, "serve", "--target", "codex"), oldRevision, `{}`)
	first := once.post("tools/list", `{}`)
	// By the time that a later gateway gives up on the server, the earlier one would have too.
	again := startWire(t, command(t, p, "serve", "--target", "cursor"), oldRevision, `{}`)
	testkit.Contains(t, again.ask("tools/list", `{}`), `"tools":[]`)
	close(release)
	testkit.Contains(t, once.answer(first), "slow__echo")
}

func TestATargetsGatewayLeavesRoomForTheClientsPrefix(t *testing.T) {
	t.Parallel()
	const long = "search_documents_by_title_author_and_date_range"
	fake := mcptest.Fake{Tools: `[{"name":"` + long + `","inputSchema":{"type":"object"}}]`}
	p := newProject(t, scriptedServer(t, "other", "", fake, nil), `target "claude-code" { gateway = true }`)
	w := startWire(t, command(t, p, "serve", "--target", "claude-code"), oldRevision, `{}`)
	name := regexp.MustCompile(`other__\w+`).FindString(w.listWith("tools/list", "other__"))
	equal(t, len("mcp__mcpipe__"+name), 64)
	for _, callable := range []string{name, "other__" + long} {
		testkit.Contains(t, w.call(callable), `"got":{"name":"`+long+`"}`)
	}
	startWire(t, command(t, p, "serve"), oldRevision, `{}`).listWith("tools/list", "other__"+long)
}

func plainServer(t *testing.T, args ...string) string {
	return stdioServer(t, "s", `tools = ["echo"]`, append([]string{"-transport", "plain"}, args...)...)
}

func TestCallsReachTheServerInOrder(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{oldRevision, newRevision} {
		t.Run(revision, func(t *testing.T) {
			eachCommand(t, func(t *testing.T, prefix string, args ...string) {
				p := newProject(t, plainServer(t))
				w := startWire(t, command(t, p, args...), revision, `{}`)
				w.listWith("tools/list", "echo")
				var want strings.Builder
				for n := range 200 {
					w.post("tools/call", fmt.Sprintf(`{"name":"%secho","arguments":{"text":"%d"}}`, prefix, n))
					w.post("tools/call", `{"name":"`+prefix+`refused"}`)
					fmt.Fprintf(&want, "call %d\n", n)
				}
				awaitJournal(t, p, "s", "call 199")
				testkit.Contains(t, p.Read("s.journal"), want.String())
			})
		})
	}
}

func TestACallToAStartingServerHoldsUpNoCallToAnother(t *testing.T) {
	t.Parallel()
	p := newProject(t, plainServer(t), stdioServer(t, "late", "", "-gate", "go"))
	w := startWire(t, command(t, p, "serve", "--search"), oldRevision, `{}`)
	held := w.post("tools/call", `{"name":"call_tool","arguments":{"name":"late__echo","arguments":{"text":"at last"}}}`)
	testkit.Lacks(t, w.ask("tools/call", `{"name":"call_tool","arguments":{"name":"s__echo"}}`), "isError")
	p.Write("go", "")
	testkit.Contains(t, w.answer(held), "at last")
}

func TestAServerGetsTimeToSave(t *testing.T) {
	eachCommand(t, func(t *testing.T, prefix string, args ...string) {
		p := newProject(t, plainServer(t, "-saving", "400ms"))
		pipe(t, command(t, p, args...), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+prefix+`echo"}}`)
		equal(t, journal(p, "s", "saved"), 1)
	})
}

func TestAnAnswerThatIsNoJSONFailsItsCall(t *testing.T) {
	t.Parallel()
	bridge := command(t, newProject(t, plainServer(t)), "connect", "s")
	w := startWire(t, bridge, oldRevision, `{}`)
	testkit.Contains(t, w.ask("tools/call", `{"name":"echo","arguments":{"text":"NaN"}}`), `"error"`, "not valid JSON-RPC")
	bridge.log.await(t, "not valid JSON-RPC: server=s")
	testkit.Lacks(t, bridge.log.String(), "mean")
	testkit.Contains(t, w.call("echo"), `"result"`)
}

func TestAChangedEnvFileRestartsItsServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", `env_file = "s.env"`), stdioServer(t, "other", ""))
	p.Write("s.env", "LEVEL=1\n")
	gateway := command(t, p, "serve", "--log-level", "info")
	c := dial(t, gateway.stdio(), oldRevision)
	c.awaitTool("s__getenv")
	p.Write("s.env", "# Only a comment is new.\nLEVEL=1\n")
	gateway.log.await(t, "loaded the changed pipeline")
	p.Write("s.env", "LEVEL=2\n")
	eventually(t, "the new value", func() bool {
		level, _ := c.try(t.Context(), "s__getenv", "LEVEL")
		return level == "2"
	})
	equal(t, journal(p, "s", "start"), 2)
	equal(t, journal(p, "other", "start"), 1)
}

func TestAKilledGatewayLeavesNoServerBehindAShell(t *testing.T) {
	t.Parallel()
	shell := `command = "sh"` + "\n" + `args = ["-c", "\"$0\" -transport plain -saving 2m; true", %q]`
	if runtime.GOOS == "windows" {
		shell = `command = "cmd"` + "\n" + `args = ["/c", %q, "-transport", "plain", "-saving", "2m"]`
	}
	p := newProject(t, fmt.Sprintf("server \"s\" {\n"+shell+"\n}\n", fixture(t)))
	gateway := command(t, p, "serve")
	w := startWire(t, gateway, oldRevision, `{}`)
	w.listWith("tools/list", "s__echo")
	pid := regexp.MustCompile(`"text":"(\d+)"`).FindStringSubmatch(w.call("s__echo"))[1]
	testkit.Must(t, gateway.Process.Kill())
	testkit.WantEnded(t, pid)
}
