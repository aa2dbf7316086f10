package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const shared = "shared = true"

// sharedProject has a short state folder, so that the holder's socket lies in it.
func sharedProject(tb testing.TB, blocks ...string) (p *testkit.Project, socket string) {
	state, err := os.MkdirTemp("", "state")
	testkit.Must(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(state) })
	p = newProject(tb, blocks...)
	p.Env = append(p.Env, "XDG_STATE_HOME="+state)
	return p, filepath.Join(state, "mcpipe", "holder", "socket")
}

type heldServers struct {
	Holder  *struct{ PID int }
	Servers []struct {
		Name         string
		PID, Clients int
	}
}

func ps(t *testing.T, p *testkit.Project) (held heldServers) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(p.Run(0, "ps", "--json").Stdout), &held))
	return held
}

func holderPID(t *testing.T, p *testkit.Project) int {
	t.Helper()
	held := ps(t, p)
	if held.Holder == nil {
		t.Fatal("no holder runs")
	}
	return held.Holder.PID
}

func atOnce(t *testing.T, count int, do func(i int) error) {
	t.Helper()
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	testkit.Must(t, group.Wait())
}

func TestTwentyClientsAtOnceShareOneHolderAndOneProcess(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared, "-revision", newRevision))
	clients := make([]*client, 20)
	pids := make([]string, len(clients))
	atOnce(t, len(clients), func(i int) (err error) {
		bridge := command(t, p, "connect", "s")
		c := &client{tb: t}
		c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), bridge.stdio(),
			&mcp.ClientSessionOptions{ProtocolVersion: []string{oldRevision, newRevision}[i%2]})
		if err != nil {
			return err
		}
		t.Cleanup(func() { _ = c.Close() })
		clients[i] = c
		pids[i], err = c.try(t.Context(), "pid", "")
		return err
	})
	equal(t, len(slices.Compact(slices.Clone(pids))), 1)
	equal(t, journal(p, "s", "start"), 1)
	held := ps(t, p)
	equal(t, fmt.Sprint(held.Servers), fmt.Sprintf("[{s %s 20}]", pids[0]))
	testkit.Contains(t, p.Run(0, "ps").Stdout, pids[0], "Held by process "+strconv.Itoa(held.Holder.PID))

	// Every client uses the same request ids.
	atOnce(t, len(clients), func(i int) error {
		answer, err := clients[i].try(t.Context(), "echo", fmt.Sprint(i))
		equal(t, answer, fmt.Sprint(i))
		return err
	})
	atOnce(t, len(clients)-1, func(i int) error { return clients[i+1].Close() })
	equal(t, clients[0].call("pid", ""), pids[0])
	testkit.Must(t, clients[0].Close())
	testkit.WantEnded(t, pids[0], strconv.Itoa(held.Holder.PID))
	equal(t, p.Run(0, "ps").Stdout, "No shared server is running.\n")
	if _, err := os.Lstat(socket); err == nil {
		t.Error("the socket is left behind")
	}
}

func TestOnlyEqualResolvedDefinitionsShare(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared+"\nenv = { WHO = env.WHO }"))
	environment := p.Env
	as := func(variables ...string) *client {
		p.Env = slices.Concat(environment, variables)
		return connectTo(t, p)
	}
	ann, bob, annAgain := as("WHO=ann", "INHERITED=of ann"), as("WHO=bob"), as("WHO=ann")
	equal(t, ann.call("pid", ""), annAgain.call("pid", ""))
	equal(t, ann.call("getenv", "WHO")+bob.call("getenv", "WHO"), "annbob")
	equal(t, ann.call("getenv", "INHERITED"), "of ann")
	equal(t, bob.call("getenv", "INHERITED"), "")
	equal(t, len(ps(t, p).Servers), 2)
}

func TestClientsOfASharedServerGetOnlyTheirOwnMessages(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{oldRevision, newRevision} {
		p, _ := sharedProject(t, stdioServer(t, "s", shared, "-revision", revision))
		ann := dialAs(t, command(t, p, "connect", "s").stdio(), oldRevision, "ann")
		bob := dialAs(t, command(t, p, "connect", "s").stdio(), newRevision, "bob")
		ann.wantLogs()
		testkit.Must(t, ann.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
		testkit.Contains(t, ann.call("ask", "for ann"), "form of ann", "model of ann")
		testkit.Contains(t, bob.call("ask", "for bob"), "form of bob", "model of bob")

		clients := map[string]*client{"ann": ann, "bob": bob}
		names := []string{"ann", "bob"}
		atOnce(t, 2, func(i int) error {
			_, err := clients[names[i]].try(t.Context(), "meet_and_report", "of "+names[i])
			return err
		})
		bob.call("touch", "")
		ann.heard.await(t, "updated test://s/note")
		ann.heard.await(t, "progress token of ann")
		bob.heard.await(t, "progress token of bob")
		// A question that could be for either is refused, or goes to the right one.
		atOnce(t, 2, func(i int) error {
			answer, _ := clients[names[i]].try(t.Context(), "meet_and_ask", "of "+names[i])
			testkit.Lacks(t, answer, names[1-i])
			return nil
		})
		testkit.Lacks(t, ann.heard.String(), "bob")
		testkit.Lacks(t, bob.heard.String(), "ann", "updated")
	}
}

func TestALogLineDoesNotReachTheNextCallerOfASharedServer(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared, "-revision", newRevision))
	ann := dial(t, command(t, p, "connect", "s").stdio(), newRevision)
	bob := dial(t, command(t, p, "connect", "s").stdio(), newRevision)
	ann.call("echo", "")
	// A line this soon after ann's call could be a late one about it.
	bob.call("report", "maybe ann's")
	bob.heard.await(t, "progress token maybe")
	testkit.Lacks(t, bob.heard.String(), "log error")
}

func TestAKilledHolderFailsItsCallsOnceAndIsReplaced(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared))
	ann, bob := connectTo(t, p), connectTo(t, p)
	server, killed := ann.call("pid", ""), holderPID(t, p)
	failure := make(chan error)
	go func() {
		_, err := ann.try(t.Context(), "hang", "")
		failure <- err
	}()
	awaitJournal(t, p, "s", "hang")
	process, err := os.FindProcess(killed)
	testkit.Must(t, err)
	testkit.Must(t, process.Kill())
	testkit.Contains(t, fmt.Sprint(<-failure), "the holder of the shared server has ended", "not repeated")
	testkit.WantEnded(t, server)

	// Its socket is still there.
	_, err = os.Lstat(socket)
	testkit.Must(t, err)
	equal(t, len(ps(t, p).Servers), 0)
	equal(t, ann.call("pid", ""), bob.call("pid", ""))
	equal(t, holderPID(t, p) != killed, true)
	equal(t, journal(p, "s", "hang"), 1)
	equal(t, journal(p, "s", "start"), 2)
}

func TestAHolderOfAnotherVersionLeavesTheClientItsOwnServer(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared))
	testkit.Must(t, os.MkdirAll(filepath.Dir(socket), 0o700))
	poseAsHolder(t, socket, func(conn io.ReadWriter) {
		_, _ = bufio.NewReader(conn).ReadString('\n')
		fmt.Fprintln(conn, `{"protocol":99,"pid":4242,"version":"v9.0.0","servers":[{"name":"later","novel":true}]}`)
	})
	bridge := command(t, p, "connect", "s")
	equal(t, dial(t, bridge.stdio(), oldRevision).call("echo", "works"), "works")
	bridge.log.await(t, "the holder (process 4242) is mcpipe v9.0.0")
	testkit.Contains(t, p.Run(0, "ps").Stdout, "later", "v9.0.0")
}

func TestASharedServerThatDoesNotStartGivesItsCause(t *testing.T) {
	t.Parallel()
	const word = "made-up-word"
	p, socket := sharedProject(t, stdioServer(t, "s", lazy+"\n"+shared+"\nenv = { WORD = sensitive(\""+word+"\") }", "-fail-if", "broken"))
	c := connectTo(t, probed(t, p))
	if _, err := os.Lstat(socket); err == nil {
		t.Error("a holder runs before the first call")
	}
	p.Write("broken", word)
	why := c.refused("echo")
	testkit.Contains(t, why, "the file broken is there: ****")
	testkit.Lacks(t, why, word)
	testkit.Must(t, os.Remove(p.Path("broken")))
	equal(t, c.call("echo", "mended"), "mended")
}

func TestAClientThatLeavesWhileASharedServerStartsLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared, "-gate", "never"))
	bridge := command(t, p, "connect", "s")
	stdin, err := bridge.StdinPipe()
	testkit.Must(t, err)
	testkit.Must(t, bridge.Start())
	fmt.Fprintln(stdin, initialize)
	awaitJournal(t, p, "s", "start")
	holder := holderPID(t, p)
	testkit.Must(t, bridge.Process.Kill())
	_ = bridge.Wait() // It was killed.
	testkit.WantEnded(t, strconv.Itoa(holder))
}

func TestStopSparesAServerThatIsInUse(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared), stdioServer(t, "t", shared))
	testkit.Contains(t, p.Run(1, "stop", "s").Stderr, `no server "s" is held`)
	equal(t, p.Run(0, "stop").Stdout, "No shared server is running.\n")
	c := dial(t, command(t, p, "serve").stdio(), oldRevision)
	c.awaitTool("s__pid")
	c.awaitTool("t__pid")
	first, other := c.call("s__pid", ""), c.call("t__pid", "")

	hanging, cancel := context.WithCancel(t.Context())
	go c.try(hanging, "s__hang", "") //nolint:errcheck // It ends by being cancelled.
	awaitJournal(t, p, "s", "hang")
	testkit.Contains(t, p.Run(1, "stop", "s").Stderr, "keeps running", "--force")
	cancel()
	awaitJournal(t, p, "s", "cancelled")
	equal(t, p.Run(0, "stop", "s").Stdout, "Stopped s, which had 1 client.\n")
	testkit.WantEnded(t, first)
	equal(t, fmt.Sprint(ps(t, p).Servers), fmt.Sprintf("[{t %s 1}]", other))

	testkit.Must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
	second := c.call("s__pid", "")
	testkit.Contains(t, p.Run(1, "stop").Stdout, "Stopped t")
	equal(t, c.call("s__pid", ""), second)
	p.Run(0, "stop", "--force")
	testkit.WantEnded(t, other, second)
}

func TestASharedServerEndsWhenEveryClientIsIdle(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared+"\nidle_timeout = \"50ms\""))
	c := connectTo(t, p)
	testkit.WantEnded(t, c.call("pid", ""))
	eventually(t, "the holder's end", func() bool {
		_, err := os.Lstat(socket)
		return err != nil
	})
	equal(t, c.call("echo", "again"), "again")
}
