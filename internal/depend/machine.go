package depend

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
)

// This file has the reads that only the core makes. The plugin protocol does not name their aspects.
const (
	details    = "details"
	linkTarget = "link-target"
	program    = "program"
)

// Getenv is [os.Getenv].
func Getenv(name string) string {
	value, _ := LookupEnv(name)
	return value
}

// LookupEnv is [os.LookupEnv].
func LookupEnv(name string) (string, bool) {
	OnVariable(name)
	return os.LookupEnv(name)
}

// Details is [Lstat] for a caller that uses the permissions, the size or the file's identity.
func Details(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	onFile(path, details, func() string { return detailsState(info, err) })
	return info, err
}

func detailsState(info fs.FileInfo, err error) string {
	if err != nil || !info.Mode().IsRegular() {
		return typeState(info, err)
	}
	return fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
}

// Readlink is [os.Readlink].
func Readlink(path string) (string, error) {
	target, err := os.Readlink(path)
	onFile(path, linkTarget, func() string { return stateOr(target, err) })
	return target, err
}

// LookPath is [exec.LookPath]. The search is repeated, so another PATH that finds the same program is no change.
func LookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	observe(observation{path: name, aspect: program, state: stateOr(path, err)})
	return path, err
}
