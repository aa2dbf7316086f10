package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// together has two clients call a tool at once, each with its own text.
func together(ctx context.Context, ann, bob *client, tool string) (answers [2]string, err error) {
	var calls errgroup.Group
	calls.Go(func() (err error) { answers[0], err = ann.try(ctx, tool, "for-ann"); return err })
	calls.Go(func() (err error) { answers[1], err = bob.try(ctx, tool, "for-bob"); return err })
	return answers, calls.Wait()
}

func TestClientsOfOneConnectionAreKeptApart(t *testing.T) {
	t.Parallel()
	for _, revisions := range [][2]string{{oldRevision, oldRevision}, {oldRevision, newRevision}, {newRevision, oldRevision}, {newRevision, newRevision}} {
		t.Run(revisions[0]+" to "+revisions[1], func(t *testing.T) {
			t.Parallel()
			p := newProject(t, stdioServer(t, "s", "", "-revision", revisions[1]))
			_, url := serveHTTP(t, p, "--share")
			ann, bob := dialAs(t, overHTTP(url), revisions[0], "ann"), dialAs(t, overHTTP(url), revisions[0], "bob")
			ann.awaitTool("s__echo")
			ann.wantLogs()
			bob.wantLogs()

			testkit.Must(t, ann.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
			eventually(t, "an update", func() bool { bob.call("s__touch", ""); return strings.Contains(ann.heard.String(), "updated") })
			_, err := together(t.Context(), ann, bob, "s__meet_and_report")
			testkit.Must(t, err)
			ann.heard.await(t, "progress token for-ann")
			bob.heard.await(t, "progress token for-bob")

			answers, err := together(t.Context(), ann, bob, "s__meet_and_ask")
			if revisions[1] == newRevision {
				testkit.Must(t, err)
				testkit.Contains(t, answers[0], "form of ann", "model of ann", "file:///ann")
				testkit.Contains(t, answers[1], "form of bob", "model of bob", "file:///bob")
			} else {
				testkit.Contains(t, fmt.Sprint(err), "cannot tell which of its clients")
			}
			testkit.Lacks(t, ann.heard.String(), "for-bob")
			testkit.Lacks(t, bob.heard.String(), "for-ann", "updated")
			equal(t, journal(p, "s", "start"), 1)
		})
	}
}

func TestAnOlderClientThatTakesQuestionsGetsItsOwnConnection(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", ""), stdioServer(t, "unused", ""))
	_, url := serveHTTP(t, p)
	ann, bob := dialAs(t, overHTTP(url), oldRevision, "ann"), dialAs(t, overHTTP(url), oldRevision, "bob")
	ann.awaitTool("s__echo")
	go bob.try(t.Context(), "s__hang", "") //nolint:errcheck // It ends with the test.
	awaitJournal(t, p, "s", "hang")
	testkit.Contains(t, ann.call("s__ask", "for-ann"), "form of ann")
	testkit.Lacks(t, bob.heard.String(), "for-ann")

	plain, other := dial(t, overHTTP(url), oldRevision), dial(t, overHTTP(url), newRevision)
	equal(t, plain.call("s__pid", ""), other.call("s__pid", ""))
	equal(t, journal(p, "s", "start"), 3)
	awaitJournal(t, p, "unused", "start")
	equal(t, journal(p, "unused", "start"), 1)

	pid := ann.call("s__pid", "")
	testkit.Must(t, ann.Close())
	testkit.WantEnded(t, pid)
}

func TestAServerThatRunsOnlyOnceIsShared(t *testing.T) {
	t.Parallel()
	_, url := serveHTTP(t, newProject(t, stdioServer(t, "s", "", "-once", "lock")))
	ann := dialAs(t, overHTTP(url), oldRevision, "ann")
	ann.awaitTool("s__ask")
	testkit.Contains(t, ann.call("s__ask", ""), "form of ann")
}

func TestACancelledCallsMessagesReachNoOtherClient(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", ""))
	_, url := serveHTTP(t, p, "--share")
	ann, bob := dial(t, overHTTP(url), oldRevision), dial(t, overHTTP(url), oldRevision)
	ann.awaitTool("s__hang")
	bob.wantLogs()
	ctx, cancel := context.WithCancel(t.Context())
	go ann.try(ctx, "s__hang", "for-ann") //nolint:errcheck // It is cancelled.
	awaitJournal(t, p, "s", "hang")
	go bob.try(t.Context(), "s__meet_and_report", "for-bob") //nolint:errcheck // Its progress is awaited.
	awaitJournal(t, p, "s", "meet")
	cancel()
	awaitJournal(t, p, "s", "cancelled")
	bob.call("s__meet_and_report", "for-bob")
	bob.heard.await(t, "progress token for-bob")
	testkit.Lacks(t, bob.heard.String(), "for-ann")
}

// send makes a request with headers given as name and value in turn, and returns the status and body.
func send(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testkit.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return response.Status + " " + string(answer)
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
	`"clientInfo":{"name":"test","version":"1"}}}`

func TestHTTPRefusals(t *testing.T) {
	t.Parallel()
	_, url := serveHTTP(t, newProject(t), "--allow-origin", "https://app.example")
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	modern := func(method string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	}
	for _, test := range []struct {
		want, body string
		headers    []string
	}{
		{"200 OK", initialize, []string{"Host", "localhost:1", "Origin", "http://localhost:6274"}},
		{"200 OK", initialize, []string{"Origin", "https://app.example"}},
		{"403 Forbidden", initialize, []string{"Host", "other.example"}},
		{"403 Forbidden", initialize, []string{"Origin", "http://localhost.other.example"}},
		{"403 Forbidden", initialize, []string{"Origin", "null"}},
		{"415 Unsupported", initialize, []string{"Content-Type", "text/plain"}},
		{"400 Bad Request", "{", nil},
		{"400 Bad Request", list, nil},
		{"404 Not Found", list, []string{"Mcp-Session-Id", "ended"}},
		{"-32022", list, []string{"Mcp-Protocol-Version", "1999-01-01"}},
		{"-32020", modern("tools/list"), []string{"Mcp-Protocol-Version", newRevision, "Mcp-Method", "prompts/list"}},
		{"404 Not Found", modern("no/such"), []string{"Mcp-Protocol-Version", newRevision, "Mcp-Method", "no/such"}},
		{`{"cacheScope":"private","resultType":"complete","tools":[],"ttlMs":0}`, modern("tools/list"), []string{"Mcp-Protocol-Version", newRevision, "Mcp-Method", "tools/list"}},
		{"413 Request", strings.Repeat(" ", 32<<20+1), nil},
	} {
		testkit.Contains(t, send(t, http.MethodPost, url, test.body, test.headers...), test.want)
	}
}

func TestTokenAndHealth(t *testing.T) {
	t.Parallel()
	p := newProject(t, `server "time" { builtin = "example" }`)
	// The address is refused before any socket is opened.
	testkit.Contains(t, p.Run(2, "serve", "--http", "0.0.0.0:0").Stderr, "--token-env")
	testkit.Contains(t, p.Run(2, "serve", "--http", "0", "--token-env", "GATE").Stderr, "GATE")

	p.Env = append(p.Env, "GATE=open-sesame")
	p.Write("pipeline.hcl", stdioServer(t, "s", ""))
	_, url := serveHTTP(t, p, "--token-env", "GATE")
	testkit.Contains(t, send(t, http.MethodPost, url, initialize), "401")
	testkit.Contains(t, send(t, http.MethodPost, url, initialize, "Authorization", "Bearer wrong"), "401")
	testkit.Contains(t, send(t, http.MethodPost, url, initialize, "Authorization", "Bearer open-sesame"), "200 OK")
	health := strings.TrimSuffix(url, "/mcp") + "/healthz"
	equal(t, send(t, http.MethodGet, health, ""), `200 OK {"status":"ok"}`)
	eventually(t, "the server's health", func() bool {
		return strings.Contains(send(t, http.MethodGet, health, "", "Authorization", "Bearer open-sesame"), `"servers":{"s":{"status":"ok"}}`)
	})
}

func TestAnEndpointThatWantsATokenSaysHowToGiveOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, `server "time" { builtin = "example" }`)
	p.Env = append(p.Env, "GATE=open-sesame")
	_, url := serveHTTP(t, p, "--token-env", "GATE")
	probe := []string{"probe", "--timeout=1m", "--json", "--url", url}
	without, wrong := p.Run(1, probe...), p.Run(1, append(probe, "--token", "not-the-one")...)
	testkit.Contains(t, without.Stdout, `"status": "needs_login"`, "HTTP 401", "mcpipe login", "--token-env")
	testkit.Contains(t, wrong.Stdout, `"status": "failed"`, "renew the token")
	testkit.Lacks(t, wrong.Stdout, "mcpipe login")
	testkit.Contains(t, p.Run(1, "login", url, "--no-browser").Stderr, "no OAuth metadata", "Authorization header")
	p.Run(0, append(probe, "--token-env", "GATE")...)
}

func TestAStopLetsCallsFinish(t *testing.T) {
	testkit.NeedInterrupt(t)
	t.Parallel()
	p := newProject(t)
	behind := remoteServer(t, p, "remote", "-transport", "http")
	p.Write("pipeline.hcl", fmt.Sprintf("server \"remote\" { url = %q }\n", behind)+stdioServer(t, "local", ""))
	gateway, url := serveHTTP(t, p)
	c := dial(t, overHTTP(url), newRevision)
	c.awaitTool("remote__echo")
	c.awaitTool("local__pid")
	pid := c.call("local__pid", "")

	var call errgroup.Group
	call.Go(func() error { _, err := c.try(t.Context(), "remote__meet_and_report", ""); return err })
	awaitJournal(t, p, "remote", "meet")
	testkit.Must(t, testkit.Interrupt(gateway.Cmd))
	gateway.log.await(t, "Stopping")
	dial(t, overHTTP(behind), oldRevision).call("meet_and_report", "")
	testkit.Must(t, call.Wait())
	testkit.Must(t, gateway.Wait())
	testkit.WantEnded(t, pid)
}
