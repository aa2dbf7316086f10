//go:build external && linux

package clients

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const insideNamespace = "MCPIPE_TEST_NAMESPACE"

// TestMain starts the tests again in a network namespace that has only
// loopback, so that no client can reach anything but our recorder.
func TestMain(m *testing.M) {
	setUp := rerunIsolated
	if os.Getenv(insideNamespace) != "" {
		setUp = raiseLoopback
	}
	var exit *exec.ExitError
	switch err := setUp(); {
	case errors.As(err, &exit):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "cannot make a network namespace for the clients:", err)
		os.Exit(1)
	case os.Getenv(insideNamespace) != "":
		os.Exit(m.Run())
	}
}

func rerunIsolated() error {
	// mcpipe is built in there, so its modules must be here first.
	fetch := exec.Command("go", "list", "-deps", "../../cmd/mcpipe")
	fetch.Stderr = os.Stderr
	if err := fetch.Run(); err != nil {
		return err
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), insideNamespace+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
