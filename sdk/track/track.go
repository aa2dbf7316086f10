// Package track reads files for a plugin whose description is Cacheable, and tells mcpipe what was read or
// looked for. mcpipe then reuses the plugin's reply for as long as all of that is unchanged.
//
// Such a plugin reads files only through this package and package document, and reads them anew in each call.
// It calls [Uncacheable] when a reply depends on anything else, such as the network, the clock or another program.
package track

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/syntax"
)

// ReadFile is [os.ReadFile], for a file of at most 64 MiB.
func ReadFile(path string) ([]byte, error) { return depend.ReadAtMost(path, syntax.MaxSize) }

// ReadDir is [os.ReadDir]. It records the entries' names and types.
func ReadDir(path string) ([]fs.DirEntry, error) { return depend.ReadDir(path) }

// Stat is [os.Stat]. It records only the file's type, so a reply must not depend on its size, time or permissions.
func Stat(path string) (fs.FileInfo, error) { return depend.Stat(path) }

// Lstat is [Stat], but does not follow a symbolic link.
func Lstat(path string) (fs.FileInfo, error) { return depend.Lstat(path) }

// EvalSymlinks is [filepath.EvalSymlinks].
func EvalSymlinks(path string) (string, error) { return depend.EvalSymlinks(path) }

// Uncacheable keeps mcpipe from reusing the reply to the present call.
func Uncacheable() { depend.Uncacheable() }

// DirFS is [os.DirFS], for [fs.Glob], [fs.WalkDir] and [fs.ReadFile]. To open a file in it makes the reply [Uncacheable].
func DirFS(dir string) fs.FS { return dirFS(dir) }

type dirFS string

func (dir dirFS) Open(name string) (fs.File, error) {
	Uncacheable()
	return os.DirFS(string(dir)).Open(name)
}

func (dir dirFS) ReadFile(name string) ([]byte, error) { return readIn(dir, name, ReadFile) }

func (dir dirFS) ReadDir(name string) ([]fs.DirEntry, error) { return readIn(dir, name, ReadDir) }

func (dir dirFS) Stat(name string) (fs.FileInfo, error) { return readIn(dir, name, Stat) }

func readIn[T any](dir dirFS, name string, read func(string) (T, error)) (result T, err error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return result, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return read(filepath.Join(string(dir), local))
}
