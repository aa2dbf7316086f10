//go:build unix

package gateway_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func poseAsHolder(t *testing.T, socket string, answer func(io.ReadWriter)) {
	listener, err := net.Listen("unix", socket)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			answer(conn)
			conn.Close()
		}
	}()
}

func TestOnlyThisUserCanOpenTheHoldersFolder(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared))
	dir := filepath.Dir(socket)
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	testkit.Must(t, os.Chmod(dir, 0o777))
	c := connectTo(t, p)
	info, err := os.Stat(dir)
	testkit.Must(t, err)
	equal(t, info.Mode().Perm(), 0o700)
	holder := holderPID(t, p)
	testkit.Must(t, c.Close())
	testkit.WantEnded(t, strconv.Itoa(holder))

	// A folder that leads elsewhere is not told the server's environment.
	testkit.Must(t, os.RemoveAll(dir))
	testkit.Must(t, os.Symlink(t.TempDir(), dir))
	bridge := command(t, p, "connect", "s")
	equal(t, dial(t, bridge.stdio(), oldRevision).call("echo", "works"), "works")
	bridge.log.await(t, "is not a folder of this user's own")
}
