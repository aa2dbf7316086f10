package approval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestVersion1StillApprovesItsServers(t *testing.T) {
	approved, err := Read(filepath.Join("testdata", "v1"))
	if err != nil {
		t.Fatal(err)
	}
	for _, server := range []sdk.Server{
		{Name: "db", Command: sdk.Join(sdk.ProjectRoot(), sdk.Text("/db")), Args: []sdk.Value{sdk.Text("--dsn"), sdk.Variable("DSN"), sdk.Text("/home/ann/data")}},
		{Name: "docs", URL: sdk.Text("https://docs.acme.example/mcp")},
		{Name: "time", Builtin: "example"},
	} {
		if runs := (Folders{Root: "/app", Home: "/home/ann"}).Of(server); !runs.Equal(approved[server.Name]) {
			t.Errorf("%s runs %+v, and the file has %+v", server.Name, runs, approved[server.Name])
		}
	}
}

func TestOnlyAPathCountsAsThisMachines(t *testing.T) {
	for text, want := range map[string]bool{"/app": true, "--dir=/app/x": true, "/app:/data": true, "data:/app": false, "/apple": false, "https://x.example/app": false} {
		if got := (Folders{Root: "/app", Home: "/"}).In(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

func TestAFileThatCannotBeUnderstoodIsAnError(t *testing.T) {
	for content, want := range map[string]string{`{"version": 2}`: "format version 2", `{"servers": {}}`: "damaged", `{"version": 1, "servers": []}`: "damaged"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}
