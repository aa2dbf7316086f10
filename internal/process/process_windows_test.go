package process

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestArgumentsPassABatchFileUnchanged(t *testing.T) {
	self, err := os.Executable()
	testkit.Must(t, err)
	dir := filepath.Join(t.TempDir(), "Program Files (x86)")
	testkit.Must(t, os.Mkdir(dir, 0o755))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "shim.cmd"), []byte("@\""+self+"\" %*\r\n"), 0o644))
	args := []string{
		"plain", "", "two words", "postgres://h/db?a=1&sslmode=require", "pkg@^1.2.0", "pkg>=1.2", "a|b", "a<b", "(a)", "a,b;c", "hey!", "!OS!",
		`{"a": "b&c"}`, `"&"`, `"a\&\" b"c"`, `""`, `C:\dir\`, `C:\a dir\`, "é日本",
	}
	if !testkit.UnderWine() { // Wine's cmd.exe reads the text of %* again, and drops percent signs
		args = append(args, "100%", "p%40ss%20w", "%NOT_SET%")
	}
	for _, arg := range args {
		cmd := Command(t.Context(), filepath.Join(dir, "shim"), arg, "last")
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), roleVariable+"=echo")
		output, err := cmd.Output()
		var got []string
		if json.Unmarshal(output, &got) != nil || !slices.Equal(got, []string{arg, "last"}) {
			t.Errorf("%q arrives as %s (%v)", arg, output, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("an argument made a file: %v", files)
	}
}
