//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters under sudo and for a shared group. Where it is not allowed, the file becomes ours.
func keepOwner(file *os.File, present fs.FileInfo) {
	if stat, ok := present.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
