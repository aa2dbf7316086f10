package depend

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// The aspects of a path. plugin.proto says how each one's state is spelled.
const (
	content  = "content"
	listing  = "listing"
	fileType = "type"
	linkType = "link-type"
	realPath = "real-path"
)

// The errors of [ReadAtMost], inside an [fs.PathError].
var (
	ErrFolder   = errors.New("it is a folder")
	ErrTooLarge = errors.New("it is too large")
)

// ReadFile is [os.ReadFile].
func ReadFile(path string) ([]byte, error) { return ReadAtMost(path, math.MaxInt64-1) }

// ReadAtMost is [ReadFile] for a file of at most limit bytes.
func ReadAtMost(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		onFile(path, content, func() string { return typeState(info, err) })
	}
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrFolder}
	}
	data, err := readLimited(path, info.Size(), limit)
	if err != nil || !info.Mode().IsRegular() {
		Uncacheable()
		return data, err
	}
	onFile(path, content, func() string { return fmt.Sprintf("%x", sha256.Sum256(data)) })
	return data, nil
}

func readLimited(path string, size, limit int64) ([]byte, error) {
	tooLarge := &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	if size > limit {
		return nil, tooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A pipe or a device tells no size, so the limit applies to the reading too.
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	read, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if read > limit {
		return nil, tooLarge
	}
	return data.Bytes(), err
}

// ReadDir is [os.ReadDir].
func ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	onFile(path, listing, func() string { return listingState(entries, err) })
	return entries, err
}

// Stat is [os.Stat].
func Stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	onFile(path, fileType, func() string { return typeState(info, err) })
	return info, err
}

// Lstat is [os.Lstat].
func Lstat(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	onFile(path, linkType, func() string { return typeState(info, err) })
	return info, err
}

// EvalSymlinks is [filepath.EvalSymlinks].
func EvalSymlinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	onFile(path, realPath, func() string { return stateOr(resolved, err) })
	return resolved, err
}

// Unchanged reports whether all the files are still as they were seen.
func Unchanged(dependencies *pluginv1.Dependencies) bool { return Changed(dependencies) == nil }

// Changed returns the first file that is not as it was seen, or nil.
func Changed(dependencies *pluginv1.Dependencies) *pluginv1.FileDependency {
	for _, file := range dependencies.GetFiles() {
		if !holds(file) {
			return file
		}
	}
	return nil
}

// holds is false for an aspect from a later protocol.
func holds(file *pluginv1.FileDependency) bool {
	path := file.GetPath()
	var now string
	switch file.GetAspect() {
	case content:
		now = ContentState(path)
	case listing:
		now = listingState(os.ReadDir(path))
	case fileType:
		now = typeState(os.Stat(path))
	case linkType:
		now = typeState(os.Lstat(path))
	case realPath:
		now = stateOr(filepath.EvalSymlinks(path))
	case details:
		now = detailsState(os.Lstat(path))
	case linkTarget:
		now = stateOr(os.Readlink(path))
	case spelling:
		now = nameOnDisk(path)
	case program:
		return stateOr(exec.LookPath(path)) == file.GetState()
	default:
		return false
	}
	return filepath.IsAbs(path) && now == file.GetState()
}

// IsContent reports whether the plugin read the file, and did not only look for it.
func IsContent(file *pluginv1.FileDependency) bool { return file.GetAspect() == content }

// ContentState is the SHA-256 of a regular file, or else a word for what is there. It never opens a pipe.
func ContentState(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return typeState(info, err)
	}
	return stateOr(Checksum(path))
}

// Checksum is the SHA-256 of a file, in hex.
func Checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func listingState(entries []fs.DirEntry, err error) string {
	hash := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(hash, "%s %s\x00", typeName(entry.Type()), entry.Name())
	}
	return stateOr(hex.EncodeToString(hash.Sum(nil)), err)
}

func typeState(info fs.FileInfo, err error) string {
	if err != nil {
		return stateOr("", err)
	}
	return typeName(info.Mode())
}

func typeName(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "folder"
	case mode&fs.ModeSymlink != 0:
		return "link"
	}
	return "other"
}

// stateOr returns the state of a read that succeeded, or else that of its error.
func stateOr(state string, err error) string {
	switch {
	case err == nil:
		return state
	case errors.Is(err, fs.ErrNotExist):
		return "missing"
	}
	return "error: " + err.Error()
}
