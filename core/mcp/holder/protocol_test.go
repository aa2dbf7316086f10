package holder

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// A holder outlives an upgrade, so a later mcpipe must read these lines, and write them as they are.
func TestVersion1LinesStayTheSame(t *testing.T) {
	readsAndWritesWhole[request](t, "requests.jsonl")
	readsAndWritesWhole[reply](t, "replies.jsonl")
}

func readsAndWritesWhole[Message any](t *testing.T, name string) {
	t.Helper()
	stored, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(stored) {
		var message Message
		if err := readLine(bufio.NewReader(bytes.NewReader(line)), &message); err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		if err := writeLine(&written, message); err != nil || !bytes.Equal(written.Bytes(), line) {
			t.Errorf("%s: wrote %s (%v), want %s", name, &written, err, line)
		}
	}
}
