// Package watch tells when the content of files has changed.
//
// It is not part of the Go API that mcpipe offers.
package watch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle is how long a save may take, from its first event to its last.
const settle = 100 * time.Millisecond

// Since sends whenever one of the files has been created, removed or given other
// content since the snapshot or the last send. A path may be a folder, whose content
// is its list of names, and need not exist. The channel is closed when ctx ends.
func Since(ctx context.Context, snapshot Snapshot) (<-chan struct{}, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching files: %w", err)
	}
	w := &watcher{notifier: notifier, last: maps.Clone(snapshot), touched: make(chan struct{}, 1)}
	go w.listen()
	if err := w.subscribe(); err != nil {
		notifier.Close()
		return nil, err
	}
	changes := make(chan struct{}, 1)
	go w.run(ctx, changes)
	return changes, nil
}

type watcher struct {
	notifier *fsnotify.Watcher
	last     Snapshot
	// relevant holds the paths whose events matter: the files, their link targets and the folders above.
	relevant sync.Map
	// contents holds the paths that, if they are folders, change with each event in them.
	contents sync.Map
	// touched says that a file may have changed.
	touched chan struct{}
}

// subscribe watches folders, not files: editors save by renaming a new file over the old one.
func (w *watcher) subscribe() (failure error) {
	for path := range w.last {
		w.contents.Store(path, true)
		paths := []string{path}
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
			paths = append(paths, target)
		}
		for _, path := range paths {
			for above := path; !has(&w.relevant, above); above = filepath.Dir(above) {
				w.relevant.Store(above, true)
			}
			for _, folder := range []string{nearestFolder(path), nearestFolder(filepath.Dir(path))} {
				if err := w.notifier.Add(folder); err != nil && !os.IsNotExist(err) && !os.IsPermission(err) {
					failure = fmt.Errorf("watching %s: %w", folder, err)
				}
			}
		}
	}
	return failure
}

func has(set *sync.Map, path string) bool {
	_, found := set.Load(path)
	return found
}

// listen has a goroutine to itself: on Windows, adding a folder waits until every earlier event has been taken.
func (w *watcher) listen() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-w.notifier.Events:
			name := filepath.Clean(event.Name)
			if !has(&w.relevant, name) && !has(&w.contents, filepath.Dir(name)) {
				continue
			}
		case _, open = <-w.notifier.Errors: // events were lost
		}
		notify(w.touched)
	}
}

// notify sends, unless an earlier notice is still waiting.
func notify(notices chan<- struct{}) {
	select {
	case notices <- struct{}{}:
	default:
	}
}

func nearestFolder(path string) string {
	for {
		if info, err := os.Stat(path); err == nil && info.IsDir() || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (w *watcher) run(ctx context.Context, changes chan<- struct{}) {
	defer close(changes)
	defer w.notifier.Close()
	check := time.NewTimer(settle) // a save may be under way, with its file empty for now
	defer check.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.touched:
			check.Reset(settle)
		case <-check.C:
			_ = w.subscribe() // folders come and go; the next event retries any that failed
			if w.refresh() {
				notify(changes)
			}
		}
	}
}

func (w *watcher) refresh() (changed bool) {
	for path, before := range w.last {
		w.last[path] = digest(path)
		changed = changed || w.last[path] != before
	}
	return changed
}

// Loop calls run, and again whenever a file that it read has changed, until ctx
// ends. run returns absolute paths. Its own writes start no run, and a file
// stays watched when a later run fails before it gets that far.
// waiting is called after each run; any change from then on starts the next run.
// The files that are known beforehand are compared by content, which is surer than their times.
func Loop(ctx context.Context, known []string, run func() (read, written []string), waiting func()) error {
	for ctx.Err() == nil {
		started := time.Now()
		watched := Take(known)
		read, written := run()
		watched.Add(read, started, written...)
		known = slices.Collect(maps.Keys(watched))
		if ctx.Err() == nil {
			waiting()
		}
		if err := Await(ctx, watched); err != nil {
			return err
		}
	}
	return nil
}

// Await returns when a file differs from the snapshot, or when ctx ends.
func Await(ctx context.Context, watched Snapshot) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, err := Since(ctx, watched)
	if err == nil {
		<-changes
	}
	return err
}
