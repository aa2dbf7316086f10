package safefile

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// Spelled gives the names in an absolute path the case that they have on disk, where the file system ignores case.
func Spelled(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path {
		return path
	}
	dir = Spelled(dir)
	if !ignoresCase(dir, name) {
		return filepath.Join(dir, name)
	}
	return filepath.Join(dir, depend.NameOnDisk(filepath.Join(dir, name)))
}

func ignoresCase(dir, name string) bool {
	if strings.ToUpper(name) == strings.ToLower(name) {
		return false
	}
	upper, err := depend.Lstat(filepath.Join(dir, strings.ToUpper(name)))
	if err != nil {
		return false
	}
	lower, err := depend.Lstat(filepath.Join(dir, strings.ToLower(name)))
	return err == nil && os.SameFile(upper, lower)
}
