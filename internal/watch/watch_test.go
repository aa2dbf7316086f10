package watch_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/internal/watch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func write(t *testing.T, path, text string) {
	t.Helper()
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, os.WriteFile(path+".new", []byte(text), 0o644))
	testkit.Must(t, os.Rename(path+".new", path))
}

func expectChange(t *testing.T, changes <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-changes:
	case <-time.After(time.Minute):
		t.Fatalf("%s went unnoticed", what)
	}
}

// since stops watching before the test's folders are removed.
func since(t *testing.T, snapshot watch.Snapshot) <-chan struct{} {
	changes, err := watch.Since(t.Context(), snapshot)
	testkit.Must(t, err)
	t.Cleanup(func() {
		for open := true; open; {
			_, open = <-changes
		}
	})
	return changes
}

func TestAFileIsFollowedThroughItsLife(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a", "b", "mcp.json")
	changes := since(t, watch.Take([]string{path}))
	for _, text := range []string{"created with its folders", "saved by rename", "saved again"} {
		write(t, path, text)
		expectChange(t, changes, text)
	}
	write(t, path, "saved again")
	write(t, path+".swp", "a neighbour")
	select {
	case <-changes:
		t.Error("the same content or a neighbour counted as a change")
	case <-time.After(400 * time.Millisecond):
	}
	t.Run("and its folder's", func(t *testing.T) {
		testkit.SkipUnderWine(t, "removes no folder that is open")
		testkit.Must(t, os.RemoveAll(filepath.Join(dir, "a")))
		expectChange(t, changes, "removing the folder")
		write(t, path, "back")
		expectChange(t, changes, "its return")
	})
}

func TestABusyNeighbourHoldsUpNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipeline.hcl")
	changes := since(t, watch.Take([]string{path}))
	for _, text := range []string{"first", "second"} {
		write(t, path, text)
		for start := time.Now(); time.Since(start) < 200*time.Millisecond; {
			testkit.Must(t, os.WriteFile(path+".log", nil, 0o644))
		}
		expectChange(t, changes, text)
	}
}

func TestALinkIsFollowed(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	write(t, target, "old")
	testkit.Symlink(t, target, link)
	changes := since(t, watch.Take([]string{link}))
	for _, text := range []string{"new", "newer"} {
		write(t, target, text)
		expectChange(t, changes, text)
	}
}

func TestAChangeBeforeWatchingIsNotMissed(t *testing.T) {
	dir := t.TempDir()
	snapshot := watch.Take([]string{dir})
	write(t, filepath.Join(dir, "new"), "")
	changes := since(t, snapshot)
	expectChange(t, changes, "a new name in a folder")
}

func TestASaveThatBeganBeforeTheWatchGetsTimeToEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipeline.hcl")
	before := watch.Take([]string{path})
	write(t, path, "")
	began := time.Now()
	changes := since(t, before)
	if expectChange(t, changes, "the save"); time.Since(began) < 100*time.Millisecond {
		t.Error("the empty file was reported at once")
	}
}

// An editor writes its new file first, and so that file's time may be from before the run.
func TestAChangeDuringTheFirstRunStartsAnother(t *testing.T) {
	for name, test := range map[string]struct{ known, removed bool }{
		"a known file is replaced": {known: true},
		"a known file is removed":  {known: true, removed: true},
		"a found file is replaced": {},
		"a found file is removed":  {removed: true},
	} {
		t.Run(name, func(t *testing.T) {
			path, draft := filepath.Join(t.TempDir(), "pipeline.hcl"), filepath.Join(t.TempDir(), "draft")
			write(t, path, "old")
			write(t, draft, "new")
			var known []string
			if test.known {
				known = []string{path}
			}
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			runs := 0
			testkit.Must(t, watch.Loop(ctx, known, func() (read, _ []string) {
				runs++
				if !test.known {
					time.Sleep(clockTick)
				}
				switch {
				case runs > 1:
					stop()
				case test.removed:
					testkit.Must(t, os.Remove(path))
				default:
					testkit.Must(t, os.Rename(draft, path))
				}
				return []string{path}, nil
			}, func() {}))
			testkit.Equal(t, runs, 2)
		})
	}
}

// clockTick is longer than a step of the clock that gives files their times.
const clockTick = 50 * time.Millisecond

func TestARunsOwnWriteIsNoChangeOfItsNeighbour(t *testing.T) {
	source := filepath.Join(t.TempDir(), "source.json")
	target := filepath.Join(filepath.Dir(source), "client", "mcp.json")
	write(t, source, "read")
	time.Sleep(clockTick)
	started := time.Now()
	time.Sleep(clockTick)
	write(t, target, "written")
	got := watch.Snapshot{}
	got.Add([]string{source, target}, started, target)
	testkit.Equal(t, got, watch.Take([]string{source, target}))
}
