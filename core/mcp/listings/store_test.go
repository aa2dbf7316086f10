package listings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/mcp"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func memoryOf(t *testing.T, dir string, args ...string) Memory {
	store := Store{Dir: dir, Resolver: resolve.Resolver{Root: "/project", Secrets: &secret.Masker{}}, Logger: hclog.NewNullLogger()}
	server := sdk.Server{Name: "db", Command: sdk.Text("db-mcp")}
	for _, arg := range args {
		server.Args = append(server.Args, sdk.Text(arg))
	}
	return store.Of(t.Context(), server)
}

func listingOf(tools ...string) Listing {
	listing := Listing{
		Info: mcpclient.Info{
			Transport: sdk.Stdio, Revision: "2025-11-25", ServerInfo: json.RawMessage(`{"name":"db","version":"1"}`),
			Capabilities: jsonrpc.Object{"tools": json.RawMessage(`{}`)}, Instructions: "Ask before you write.",
		},
		Items: map[mcp.MCPMethod][]json.RawMessage{mcp.MethodToolsList: nil, mcp.MethodPromptsList: nil},
	}
	for _, name := range tools {
		tool := json.RawMessage(`{"name": "` + name + `", "inputSchema": {"maximum": 18446744073709551615}}`)
		listing.Items[mcp.MethodToolsList] = append(listing.Tools(), tool)
	}
	return listing
}

func declaring(capabilities string) Client {
	return Client{Capabilities: jsonrpc.Fields(json.RawMessage(capabilities)), Revision: "2025-11-25"}
}

func TestVersion1StillOpens(t *testing.T) {
	memory := memoryOf(t, filepath.Join("testdata", "v1"))
	for capabilities, want := range map[string]Listing{`{"roots":{}}`: listingOf("query"), `{"sampling":{}}`: listingOf("query", "ask")} {
		got, found := memory.Recall(declaring(capabilities))
		if !found || !same(got, want) || string(got.Tools()[0]) != string(want.Tools()[0]) {
			t.Errorf("%s: got %s", capabilities, encode(got, false))
		}
	}
}

func TestWhichClientsAProbeStandsFor(t *testing.T) {
	for _, c := range []struct {
		capabilities string
		agreed, want bool
	}{
		{`{}`, false, true},
		{`{"sampling":{}}`, false, false},
		{`{"sampling":{},"roots":{"listChanged":true},"experimental":{}}`, true, true},
		{`{"extensions":{"io.modelcontextprotocol/ui":{}}}`, true, true},
		{`{"extensions":{"com.example/novel":{}}}`, true, false},
		{`{"experimental":{"novel":{}}}`, true, true},
		{`{"novel":{}}`, true, false},
	} {
		memory := memoryOf(t, t.TempDir())
		widest := listingOf("query")
		if !c.agreed {
			widest = listingOf("query", "ask")
		}
		testkit.Must(t, memory.RememberProbed(listingOf("query"), widest))
		if _, found := memory.Recall(declaring(c.capabilities)); found != c.want {
			t.Errorf("%+v: found is %t", c, found)
		}
	}
}

func TestAProbeThatFindsAChangeReplacesWhatClientsWereTold(t *testing.T) {
	memory, client := memoryOf(t, t.TempDir()), declaring(`{"sampling":{}}`)
	testkit.Must(t, memory.RememberProbed(listingOf("old"), listingOf("old")))
	testkit.Must(t, memory.Remember(client, listingOf("old", "ask")))
	for _, c := range []struct{ probed, want Listing }{{listingOf("old"), listingOf("old", "ask")}, {listingOf("new"), listingOf("new")}} {
		testkit.Must(t, memory.RememberProbed(c.probed, c.probed))
		if got, _ := memory.Recall(client); !same(got, c.want) {
			t.Errorf("got %s, want %s", got.Tools(), c.want.Tools())
		}
	}
}

func TestADamagedOrNewerFileIsNotUsedAndIsReplaced(t *testing.T) {
	whole := string(encode(listingOf("query"), false))
	for name, content := range map[string]string{
		"empty":    "",
		"cut":      whole[:len(whole)/2],
		"zeros":    strings.Repeat("\x00", len(whole)),
		"null":     "null",
		"newer":    strings.Replace(whole, `"version":1`, `"version":2`, 1),
		"no tools": strings.Replace(whole, "tools/list", "tools/lost", 1),
		"bad item": strings.Replace(whole, `"{\"name`, `"[\"name`, 1),
	} {
		memory, client := memoryOf(t, t.TempDir()), declaring(`{}`)
		testkit.Must(t, os.MkdirAll(memory.dir, 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(memory.dir, client.file()), []byte(content), 0o600))
		if _, found := memory.Recall(client); found {
			t.Errorf("%s: it was used", name)
		}
		testkit.Must(t, memory.Remember(client, listingOf("query")))
		if _, found := memory.Recall(client); !found {
			t.Errorf("%s: it was not replaced", name)
		}
	}
}

func TestAnInheritedSecretIsNotWritten(t *testing.T) {
	t.Setenv("UNDECLARED_TOKEN", "made-up-0123456789")
	memory := memoryOf(t, t.TempDir())
	if err := memory.Remember(declaring(`{}`), listingOf("as made-up-0123456789")); err == nil {
		t.Error("no error")
	}
	if _, found := memory.Fullest(); found {
		t.Error("it was written")
	}
}

func TestOldDefinitionsAreRemoved(t *testing.T) {
	dir, client := t.TempDir(), declaring(`{}`)
	old, recent := memoryOf(t, dir, "v1"), memoryOf(t, dir, "v2")
	testkit.Must(t, old.Remember(client, listingOf("query")))
	testkit.Must(t, recent.Remember(client, listingOf("query")))
	testkit.Must(t, os.Chtimes(old.dir, time.Time{}, time.Now().Add(-maxAge-time.Hour)))
	testkit.Must(t, memoryOf(t, dir, "v3").Remember(client, listingOf("query")))
	_, hasOld := old.Recall(client)
	_, hasRecent := recent.Recall(client)
	if hasOld || !hasRecent {
		t.Errorf("the old one is kept: %t; the recent one: %t", hasOld, hasRecent)
	}
}
