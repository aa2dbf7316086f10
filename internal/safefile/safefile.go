// Package safefile replaces files so that each is wholly old or wholly new, even after a crash.
package safefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
)

const tempMark = ".mcpipe-tmp-"

// Real follows the symbolic links in a path, also one to a file that does not exist yet.
func Real(path string) string {
	for range 40 {
		if resolved, err := depend.EvalSymlinks(path); err == nil {
			return resolved
		}
		dir := filepath.Dir(path)
		if dir == path {
			break
		}
		dir = Real(dir)
		link, err := depend.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		path = link
		if !filepath.IsAbs(link) {
			path = filepath.Join(dir, link)
		}
	}
	return path
}

// RealParent is [Real] for the folders above a path. Its last name stays, even if that is a link.
func RealParent(path string) string {
	return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
}

// Write replaces a file, through symbolic links. It keeps the file's mode; a new file gets newMode, less the umask.
// On Windows it keeps the file's access list, and a mode for the owner alone stands for a list that names this user alone.
func Write(path string, data []byte, newMode fs.FileMode) error {
	staged, err := Stage(path, data, newMode)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.CommitAndSync()
}

// Staged is a file's new content, on disk beside it but not yet in its place.
type Staged struct {
	path string
	temp string
}

// Stage does the part of [Write] that can run out of disk space. The folder must exist.
func Stage(path string, data []byte, newMode fs.FileMode) (*Staged, error) {
	if present, err := depend.Stat(path); err == nil {
		return StageWithMode(path, data, present.Mode().Perm())
	}
	return stage(path, data, newMode, isPrivate(newMode), func(*os.File) error { return nil })
}

// StageWithMode is [Stage] for a file that is to have exactly this mode.
func StageWithMode(path string, data []byte, mode fs.FileMode) (*Staged, error) {
	return stage(path, data, 0o600, isPrivate(mode), func(file *os.File) error {
		if present, err := depend.Stat(path); err == nil {
			keepOwner(file, present)
		}
		return file.Chmod(mode)
	})
}

func isPrivate(mode fs.FileMode) bool { return mode&0o077 == 0 }

func stage(path string, data []byte, newMode fs.FileMode, private bool, setPermissions func(*os.File) error) (*Staged, error) {
	path = Real(path)
	s := &Staged{path: path, temp: filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+tempMark+rand.Text()[:8])}
	file, err := create(s.temp, path, newMode, private)
	if err != nil {
		return nil, s.writeError(err)
	}
	_, err = file.Write(data)
	if err == nil {
		err = setPermissions(file)
	}
	if err == nil {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		s.Discard()
		return nil, s.writeError(err)
	}
	return s, nil
}

// writeError names the user's file in an error, not the temporary one.
func (s *Staged) writeError(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: "cannot write", Path: s.path, Err: err}
}

// Commit puts the content in place. [SyncDir] then makes it survive a power cut.
func (s *Staged) Commit() error { return Retry(s.TryCommit) }

// TryCommit is [Staged.Commit] without [Retry].
func (s *Staged) TryCommit() error {
	if err := os.Rename(s.temp, s.path); err != nil {
		return s.writeError(errors.Unwrap(err))
	}
	return nil
}

// CommitAndSync is [Staged.Commit] followed by [SyncDir].
func (s *Staged) CommitAndSync() error {
	if err := s.Commit(); err != nil {
		return err
	}
	return SyncDir(s.path)
}

// Discard drops content that was not committed.
func (s *Staged) Discard() {
	_ = os.Remove(s.temp) // after a commit there is no such file
}

// SyncDir makes a file's creation, replacement or removal survive a power cut.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Sweep removes what a killed process staged for a file. The caller keeps other writers out.
func Sweep(path string) {
	path = Real(path)
	entries, _ := depend.ReadDir(filepath.Dir(path)) // A missing folder holds nothing to remove.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+filepath.Base(path)+tempMark) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}
