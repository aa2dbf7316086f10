package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// ReleaseSource returns a folder with the files of the last release, whose commit MCPIPE_RELEASE names.
func ReleaseSource(tb testing.TB) string {
	tb.Helper()
	commit := os.Getenv("MCPIPE_RELEASE")
	if commit == "" {
		tb.Fatal("MCPIPE_RELEASE names no commit: run this through the Makefile")
	}
	source := tb.TempDir()
	archive := filepath.Join(tb.TempDir(), "release.tar")
	Exec(tb, Root(), "git", "archive", "--output", archive, commit)
	Exec(tb, source, "tar", "-xf", archive)
	return source
}
