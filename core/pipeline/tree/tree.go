// Package tree holds a small folder in memory, and replaces one on disk as a whole.
// It is not part of the Go API that mcpipe offers.
package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Tree maps a path with slashes to its file. Like git, it knows no empty folder. A nil Tree is a folder that does not exist.
type Tree map[string]File

// File is a regular file, or a link whose Content is where it leads.
type File struct {
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"`
}

// IsText tells text as git does.
func (f File) IsText() bool { return !bytes.Contains(f.Content, []byte{0}) }

// Executable reports whether the file's owner may run it.
func (f File) Executable() bool { return f.Mode&0o100 != 0 }

// SameContent reports whether two files differ at most in the line ends that git gave them.
func (f File) SameContent(other File) bool { return bytes.Equal(f.withLF(), other.withLF()) }

func (f File) withLF() []byte {
	if !f.IsText() {
		return f.Content
	}
	return bytes.ReplaceAll(f.Content, []byte("\r\n"), []byte("\n"))
}

// Names lists the files in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Hash is the same in every checkout, so it ignores line ends and executable bits. It is empty for a nil Tree.
func (t Tree) Hash() string {
	if t == nil {
		return ""
	}
	sum := sha256.New()
	for _, name := range t.Names() {
		fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(t[name].withLF()))
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// Equal compares the contents, and the executable bits on a system that has them.
func (t Tree) Equal(other Tree) bool {
	return (t == nil) == (other == nil) && maps.EqualFunc(t, other, func(a, b File) bool {
		return a.SameContent(b) && (runtime.GOOS == "windows" || a.Executable() == b.Executable())
	})
}

// IsByproduct reports whether a file or folder of this name is one that tools leave behind by themselves.
func IsByproduct(name string) bool {
	return slices.Contains([]string{".DS_Store", "Thumbs.db", "__pycache__"}, name)
}

const (
	maxFiles = 1000
	maxBytes = 32 << 20
)

// Budget bounds what is read into one Tree.
type Budget struct {
	files int
	bytes int64
}

// Spend counts a file or a folder, and fails once there are too many or they are too large.
func (b *Budget) Spend(info fs.FileInfo) error {
	b.files++
	if info.Mode().IsRegular() {
		b.bytes += info.Size() //nolint:forbidigo // Callers get it from depend.Details.
	}
	switch {
	case b.files > maxFiles:
		return fmt.Errorf("it is over the limit of %d files and folders", maxFiles)
	case b.bytes > maxBytes:
		return fmt.Errorf("it is over the limit of %d MiB", maxBytes>>20)
	}
	return nil
}

// Read returns a folder without its byproducts, or nil if there is none. It follows no link.
func Read(dir string) (Tree, error) {
	info, err := depend.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, errors.New("it is a file or a link, not a folder")
	}
	found := Tree{}
	var budget Budget
	return found, fs.WalkDir(track.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case IsByproduct(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case IsByproduct(entry.Name()):
			return nil
		}
		path := filepath.Join(dir, name)
		info, err := depend.Details(path)
		if err == nil {
			err = budget.Spend(info)
		}
		if err != nil || entry.IsDir() {
			return err
		}
		found[name], err = readFile(path, info.Mode())
		return err
	})
}

func readFile(path string, mode fs.FileMode) (File, error) {
	switch {
	case mode&fs.ModeSymlink != 0:
		target, err := depend.Readlink(path)
		return File{Content: []byte(target), Mode: fs.ModeSymlink}, err
	case !mode.IsRegular():
		return File{}, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := depend.ReadFile(path)
	return File{Content: content, Mode: mode.Perm()}, err
}
