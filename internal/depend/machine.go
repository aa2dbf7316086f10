package depend

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// This file has the reads that only the core makes. The plugin protocol does not name their aspects.
const (
	details    = "details"
	linkTarget = "link-target"
	program    = "program"
	spelling   = "spelling"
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

// NameOnDisk is a path's last name, in the case that its folder lists it in. The folder's other entries may change.
func NameOnDisk(path string) string {
	name := nameOnDisk(path)
	onFile(path, spelling, func() string { return name })
	return name
}

func nameOnDisk(path string) string {
	name := filepath.Base(path)
	entries, _ := os.ReadDir(filepath.Dir(path)) // in a folder that cannot be listed, the name stays as it was typed
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return entry.Name()
		}
	}
	return name
}

// LookPath is [exec.LookPath]. The search is repeated, so another PATH that finds the same program is no change.
func LookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	observe(observation{path: name, aspect: program, state: stateOr(path, err)})
	return path, err
}
