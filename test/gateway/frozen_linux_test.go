//go:build external

package gateway_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// These tests wait out real timeouts.

// freeze suspends a process, as Ctrl-Z does, and returns the function that lets it go on.
func freeze(t *testing.T, pid int) (thaw func()) {
	testkit.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	thaw = func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
	t.Cleanup(thaw)
	return thaw
}

func TestAFrozenHolderLeavesTheClientItsOwnServer(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared))
	held := connectTo(t, p).call("pid", "")
	freeze(t, holderPID(t, p))
	bridge := command(t, p, "connect", "s")
	equal(t, dial(t, bridge.stdio(), oldRevision).call("pid", "") != held, true)
	bridge.log.await(t, "the holder does not answer")
	testkit.Contains(t, p.Run(1, "ps").Stderr, "the holder does not answer")
}

func TestAFrozenClientDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	p, _ := sharedProject(t, stdioServer(t, "s", shared))
	bridge := command(t, p, "connect", "s")
	frozen, other := dial(t, bridge.stdio(), oldRevision), connectTo(t, p)
	testkit.Must(t, frozen.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "test://s/note"}))
	thaw := freeze(t, bridge.Process.Pid)
	// Each update takes room in the frozen client's socket, until the holder gives up on it.
	eventually(t, "the frozen client to be dropped", func() bool {
		for range 100 {
			other.call("touch", "")
		}
		return strings.Contains(p.Read("s.journal"), "unsubscribe")
	})
	thaw()
	eventually(t, "its subscription to be restored", func() bool { return journal(p, "s", "subscribe") == 2 })
	equal(t, frozen.call("pid", ""), other.call("pid", ""))
}
