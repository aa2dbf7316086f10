package gateway_test

import (
	"crypto/rand"
	"io"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// poseAsHolder answers the next few clients, each on an instance of the pipe.
func poseAsHolder(t *testing.T, socket string, answer func(io.ReadWriter)) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	testkit.Must(t, err)
	access := &windows.SecurityAttributes{}
	access.Length = uint32(unsafe.Sizeof(*access))
	access.SecurityDescriptor, err = windows.SecurityDescriptorFromString("O:" + user.User.Sid.String())
	testkit.Must(t, err)
	id := rand.Text()
	name := `\\.\pipe\mcpipe-` + id
	for range 8 {
		pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), windows.PIPE_ACCESS_DUPLEX, 0, windows.PIPE_UNLIMITED_INSTANCES, 1<<16, 1<<16, 0, access)
		testkit.Must(t, err)
		conn := os.NewFile(uintptr(pipe), name)
		go func() {
			defer conn.Close()
			_ = windows.ConnectNamedPipe(pipe, nil) // It fails if the client came first.
			answer(conn)
		}()
	}
	testkit.Must(t, os.WriteFile(socket, []byte(id), 0o600))
}

func TestOnlyThisUserCanReadThePipesName(t *testing.T) {
	t.Parallel()
	p, socket := sharedProject(t, stdioServer(t, "s", shared))
	connectTo(t, p).call("echo", "")
	testkit.WantPrivate(t, socket)
}
