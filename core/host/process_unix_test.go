//go:build unix

package host

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func TestCloseEndsAStoppedPluginAndItsChildren(t *testing.T) {
	plugin := mustStart(t, acting("loader"), sdk.KindLoader, "acme")
	report := mustLoad(t, plugin, "report")
	guard := strconv.Itoa(plugin.process.guard.process.Shell.Process.Pid)
	if err := plugin.process.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	plugin.Close()
	wantGone(t, report["private"], report["pid"], report["child"], guard)
}

func TestOneGuardEndsEveryPluginThatIsLeft(t *testing.T) {
	h := acting("loader")
	mustStart(t, h, sdk.KindLoader, "acme").Close() // its guard ends with it
	var plugins []*Plugin
	var reports []map[string]string
	for range 3 {
		plugin := mustStart(t, h, sdk.KindLoader, "acme")
		plugins, reports = append(plugins, plugin), append(reports, mustLoad(t, plugin, "report"))
	}
	plugins[0].Close()
	h.guard.process.Input.Close() // as the host's death would
	for _, report := range reports {
		testkit.WantEnded(t, report["pid"], report["child"])
	}
}

func TestSocketFolderIsPrivateAndShort(t *testing.T) {
	h := acting("loader")
	h.Dir, _ = filepath.EvalSymlinks(t.TempDir())
	long := filepath.Join(h.Dir, strings.Repeat("long", 30))
	if err := os.Mkdir(long, 0o755); err != nil {
		t.Fatal(err)
	}
	defer syscall.Umask(syscall.Umask(0))
	for _, temp := range []string{long, "/nowhere"} {
		t.Setenv("TMPDIR", temp)
		report := mustLoad(t, mustStart(t, h, sdk.KindLoader, "acme"), "report")
		if info, err := os.Stat(report["private"]); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("the socket's folder is %v, %v", info, err)
		}
		if report["dir"] != h.Dir {
			t.Errorf("the plugin ran in %s, want %s", report["dir"], h.Dir)
		}
	}
}
