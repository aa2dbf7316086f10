package gateway_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAnotherUserCannotOpenTheHoldersSocket(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared))
	connectTo(t, p)
	dir := filepath.Dir(socket)
	// All but the holder's own folder is open, as it may be with a lax umask.
	for _, path := range []string{socket, filepath.Dir(dir), filepath.Dir(filepath.Dir(dir))} {
		testkit.Must(t, os.Chmod(path, 0o777))
	}
	dialAsNobody := func() error {
		failure := make(chan error)
		go func() {
			runtime.LockOSThread() // The thread ends with this goroutine, and its user with it.
			err := syscall.Setfsuid(65534)
			if err == nil {
				var conn net.Conn
				if conn, err = net.Dial("unix", socket); err == nil {
					conn.Close()
				}
			}
			failure <- err
		}()
		return <-failure
	}
	if err := dialAsNobody(); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v, want a refusal", err)
	}
	testkit.Must(t, os.Chmod(dir, 0o755))
	testkit.Must(t, dialAsNobody())
}
