package track_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func hold(dependencies *pluginv1.Dependencies) bool {
	return dependencies != nil && depend.Unchanged(dependencies)
}

func TestARecordHoldsUntilWhatWasReadChanges(t *testing.T) {
	walk := func() { _ = fs.WalkDir(track.DirFS("."), "dir", func(string, fs.DirEntry, error) error { return nil }) }
	for name, test := range map[string]struct {
		read func()
		// A write to harmless must not matter, and one to changed must.
		harmless, changed string
	}{
		"a file":           {func() { _, _ = track.ReadFile("dir/a.json") }, "dir/b.json", "dir/a.json"},
		"a missing file":   {func() { _, _ = document.Read("dir/b.json", sdk.JSON) }, "dir/a.json", "dir/b.json"},
		"a type":           {func() { _, _ = track.Stat("new") }, "dir/b.json", "new/a.json"},
		"a folder":         {func() { _, _ = track.ReadDir("dir") }, "dir/a.json", "dir/b.json"},
		"a missing folder": {func() { _, _ = fs.Glob(track.DirFS("."), "new/*") }, "dir/b.json", "new/a.json"},
		"a tree":           {walk, "b.json", "dir/deep/b.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "dir/a.json", "1")
			write(t, "dir/deep/a.json", "1")
			recording := depend.Record()
			test.read()
			dependencies := recording.Stop(nil)
			write(t, test.harmless, "2")
			if !hold(dependencies) {
				t.Errorf("%v do not outlast a write to %s", dependencies, test.harmless)
			}
			write(t, test.changed, "2")
			if hold(dependencies) {
				t.Errorf("%v outlast a write to %s", dependencies, test.changed)
			}
		})
	}
}

func TestALinkThatMovesIsAChange(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a", "same")
	write(t, "b", "same")
	testkit.Symlink(t, "a", "link")
	link, _ := filepath.Abs("link")
	recording := depend.Record()
	_, _ = track.EvalSymlinks(link)
	dependencies := recording.Stop(nil)
	held := hold(dependencies)
	_ = os.Remove("link")
	testkit.Symlink(t, "b", "link")
	if !held || hold(dependencies) {
		t.Errorf("%v should hold only until the link moves", dependencies)
	}
}

func TestWhatCannotBeRecordedNeverHolds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	for name, test := range map[string]struct {
		read     func()
		admitted []string
	}{
		"another program": {read: func() { process.Command(t.Context(), "git") }},
		"an open file":    {read: func() { _, _ = track.DirFS(path).Open("a") }},
		"a read with os":  {read: func() { _, _ = os.ReadFile(path) }, admitted: []string{path}},
		"a file that changes between two reads": {read: func() {
			_, _ = track.ReadFile(path)
			write(t, path, "new")
			_, _ = track.ReadFile(path)
		}},
	} {
		recording := depend.Record()
		test.read()
		if dependencies := recording.Stop(test.admitted); hold(dependencies) {
			t.Errorf("after %s, %v hold", name, dependencies)
		}
	}
}
