package tree

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Windows renames no folder while a file in it is open.
func TestAFolderIsReplacedOnceItsReaderIsDone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "skill")
	write := func(content string) {
		if err := (Tree{"SKILL.md": {Content: []byte(content), Mode: 0o644}}).Stage(dir); err != nil {
			t.Fatal(err)
		}
		if err := Commit(dir); err != nil {
			t.Fatal(err)
		}
	}
	write("old")
	reader, err := os.Open(filepath.Join(dir, "SKILL.md"))
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(200*time.Millisecond, func() { reader.Close() })
	write("new")
	if got, err := os.ReadFile(filepath.Join(dir, "SKILL.md")); string(got) != "new" {
		t.Errorf("got %q, %v", got, err)
	}
}
