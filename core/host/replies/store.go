// Package replies keeps plugins' replies, and the results that commands made of them, on disk under all that they depend on.
// It is not part of the Go API that mcpipe offers.
package replies

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/internal/safefile"
)

// The first hex digit of a key names one of 16 folders. Each is bounded by itself, so that a write looks at few files.
const (
	maxFolderFiles = 256
	maxFolderBytes = 8 << 20
)

// store is a folder of files, each named by its key.
type store string

func (s store) path(key string) string { return filepath.Join(string(s), key[:1], key) }

// read returns nil if there is no file that write could have made.
func (s store) read(key string) []byte {
	if info, err := os.Stat(s.path(key)); err != nil || !info.Mode().IsRegular() || info.Size() > maxFolderBytes {
		return nil
	}
	data, _ := os.ReadFile(s.path(key)) // What cannot be read is a miss.
	return data
}

func (s store) write(key string, data []byte) error {
	if len(data) > maxFolderBytes {
		return errTooLarge
	}
	folder := filepath.Dir(s.path(key))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	makeRoom(folder, key, int64(len(data)))
	return safefile.WriteUnsynced(s.path(key), data)
}

// makeRoom removes the oldest files until a new one fits. What a killed process left goes the same way.
func makeRoom(folder, key string, size int64) {
	entries, _ := os.ReadDir(folder) // The write reports a folder that is of no use.
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != key {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		size += file.Size()
		if i+1 >= maxFolderFiles || size > maxFolderBytes {
			_ = os.Remove(filepath.Join(folder, file.Name())) // Another process may have been faster.
		}
	}
}
