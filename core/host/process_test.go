package host

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func wantGone(t *testing.T, privateDir string, pids ...string) {
	t.Helper()
	testkit.WantEnded(t, pids...)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(privateDir); err != nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", privateDir)
		}
	}
}

func TestCloseEndsAPluginAndItsChildren(t *testing.T) {
	plugin := mustStart(t, acting("loader"), sdk.KindLoader, "acme")
	report := mustLoad(t, plugin, "report")
	plugin.Close()
	wantGone(t, report["private"], report["pid"], report["child"])
}

func TestPluginsDieWithAKilledHostAndNeverReadItsInput(t *testing.T) {
	host := exec.CommandContext(t.Context(), os.Args[0], "act", "host")
	host.Stdin = strings.NewReader("a client's message")
	stdout, err := host.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var pid, child, privateDir, stdin string
	if _, err := fmt.Fscan(stdout, &pid, &child, &privateDir, &stdin); err != nil || stdin != `stdin=""` {
		t.Errorf("got %s, %v", stdin, err)
	}
	_ = host.Process.Kill()
	_ = host.Wait()
	if runtime.GOOS == "windows" { // where no guard is left to remove the folder
		testkit.WantEnded(t, pid, child)
		_ = os.RemoveAll(privateDir)
	}
	wantGone(t, privateDir, pid, child)
}
