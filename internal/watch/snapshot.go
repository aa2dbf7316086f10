package watch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/internal/relpath"
)

// Snapshot maps absolute paths to a digest of their content, which is empty for a missing file.
type Snapshot map[string]string

// Take reads the files as they are now.
func Take(paths []string) Snapshot {
	snapshot := Snapshot{}
	for _, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			snapshot[absolute] = digest(absolute)
		}
	}
	return snapshot
}

// Add takes in the files that a run has read without a snapshot of them. One that may have changed since the run
// started counts as changed. The run's own writes do not.
func (s Snapshot) Add(read []string, started time.Time, written ...string) {
	for _, path := range read {
		path, err := filepath.Abs(path)
		if _, known := s[path]; known || err != nil {
			continue
		}
		s[path] = digest(path)
		// A file that was renamed into place or removed shows only in the time of its folder.
		folder := nearestFolder(path)
		wroteThere := slices.ContainsFunc(written, func(own string) bool { return relpath.Below(folder, own) })
		if path != folder && modifiedAfter(path, started) || !wroteThere && modifiedAfter(folder, started) {
			s[path] = "saved during the run"
		}
	}
	for _, path := range written {
		if _, known := s[path]; known {
			s[path] = digest(path)
		}
	}
}

func modifiedAfter(path string, moment time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && info.ModTime().After(moment)
}

func digest(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	hash := sha256.New()
	if info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			fmt.Fprintln(hash, entry.Name())
		}
	} else if info.Mode().IsRegular() { // opening a pipe would block
		file, err := os.Open(path)
		if err != nil {
			return "unreadable"
		}
		defer file.Close()
		_, _ = io.Copy(hash, file) // a short read shows as a change
	}
	return string(hash.Sum(nil))
}
