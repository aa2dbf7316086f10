package emit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestEverySystemFindsTheSameRelativePaths(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "data", "db"), 0o755); err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]bool{
		"data/db": true, `data\db`: true, `.\server.js`: true, "--dir=../x": true,
		"/": false, "/data": false, `\data`: false, `C:\data`: false, "@acme/db": false,
	} {
		if got := HasRelativePath(sdk.Server{Command: sdk.Text("node"), Args: []sdk.Value{sdk.Text(word)}}, root); got != want {
			t.Errorf("%s: got %v", word, got)
		}
	}
}

func TestOnlyThePathAfterAFolderGetsBackslashes(t *testing.T) {
	for text, want := range map[string]string{
		"/My Notes/a": `\My Notes\a`, "/db/a:/data/a": `\db\a:/data/a`, "/run /q": `\run /q`, "/src/**/a": `\src\**/a`, "-old/a": "-old/a",
	} {
		if got := backslashesAfterFolders(sdk.Join(sdk.Text("a/b="), sdk.Home(), sdk.Text(text))); got[0].Text != "a/b=" || got[2].Text != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
