package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/safefile"
)

// A folder is replaced by way of hidden neighbours, whose names end in these.
const (
	newSuffix = ".mcpipe-new"
	// oldSuffix marks the whole of the old folder, between the two renames.
	oldSuffix = ".mcpipe-old"
	// goneSuffix marks what is being removed, and may be incomplete.
	goneSuffix = ".mcpipe-gone"
)

func beside(dir, suffix string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+suffix)
}

// Stage writes the tree beside a folder, for [Commit] to put in its place. The caller keeps other writers out, and calls [Discard].
func (t Tree) Stage(dir string) error {
	Discard(dir)
	staged := beside(dir, newSuffix)
	if err := os.MkdirAll(staged, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(staged)
	if err != nil {
		return err
	}
	defer root.Close()
	var writing errgroup.Group
	writing.SetLimit(16) // each file waits for the disk
	for name, file := range t {
		writing.Go(func() error { return file.create(root, filepath.FromSlash(name)) })
	}
	return writing.Wait()
}

func (f File) create(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if f.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(f.Content), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = file.Write(f.Content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Discard drops what was staged for a folder and not committed.
func Discard(dir string) {
	_ = os.RemoveAll(beside(dir, newSuffix)) // what stays is among the next run's leftovers
}

// Commit puts the staged tree in the folder's place. After a kill, [Tidy] leaves the folder wholly old or wholly new.
func Commit(dir string) error {
	staged := beside(dir, newSuffix)
	old := beside(dir, oldSuffix)
	err := safefile.Rename(dir, old)
	if errors.Is(err, fs.ErrNotExist) {
		return safefile.Rename(staged, dir)
	}
	if err != nil {
		return err
	}
	if err := safefile.Rename(staged, dir); err != nil {
		return errors.Join(err, safefile.Rename(old, dir))
	}
	return Remove(old)
}

// Remove takes a folder away in one step, and then deletes it.
func Remove(dir string) error {
	gone := beside(dir, goneSuffix)
	if err := safefile.Rename(dir, gone); err != nil {
		return err
	}
	return safefile.Retry(func() error { return os.RemoveAll(gone) })
}

// Leftovers lists what a killed process left among the folders in parent.
func Leftovers(parent string) (paths []string) {
	entries, _ := depend.ReadDir(parent) // a missing folder holds none
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && (suffix == newSuffix || suffix == oldSuffix || suffix == goneSuffix) {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	return paths
}

// Tidy removes a leftover. An old folder whose new one never arrived is put back.
func Tidy(leftover string) error {
	name, isOld := strings.CutSuffix(filepath.Base(leftover)[1:], oldSuffix)
	if !isOld {
		return os.RemoveAll(leftover)
	}
	if _, err := depend.Lstat(leftover); errors.Is(err, fs.ErrNotExist) {
		return nil // it was that of a live process, which has finished
	}
	dir := filepath.Join(filepath.Dir(leftover), name)
	if _, err := depend.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return safefile.Rename(leftover, dir)
	}
	return Remove(leftover)
}
