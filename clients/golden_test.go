package clients

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/sdktest"
)

func sampleServers() []sdk.Server {
	command, address := sdk.Text("db-mcp"), sdk.Text("https://example.com/mcp")
	return []sdk.Server{
		{Name: "bridge", Command: sdk.Text("mcpipe"), Args: texts("connect", "db"), Forward: []string{"DB_TOKEN"}, Bridge: &sdk.Bridge{Required: []string{"DB_TOKEN"}}},
		{Name: "builtin", Builtin: "example"},
		{Name: "filtered", Command: command, Tools: []string{"query", "drop"}, ExcludeTools: []string{"drop"}, Timeout: 90 * time.Second},
		{Name: "headers", URL: address, Headers: map[string]sdk.Value{
			"Authorization": bearer("TOK")["Authorization"], "X-Static": sdk.Text("1"), "X-Team": sdk.Variable("TEAM"),
		}},
		{Name: "local", Description: "Queries", Command: command, Args: texts("--ro"), Env: map[string]sdk.Value{"DB_TOKEN": sdk.Variable("DB_TOKEN"), "N": sdk.Text("1")}},
		{Name: "oauth", URL: address, OAuth: &sdk.OAuth{ClientID: sdk.Text("app"), Scopes: []string{"read", "write"}, CallbackPort: 8123}},
		{Name: "off", Command: command, Disabled: true},
		{
			Name: "paths", Command: command, Args: []sdk.Value{sdk.Join(sdk.Home(), sdk.Text("/db"))},
			Cwd: sdk.Join(sdk.ProjectRoot(), sdk.Text("/db")), EnvFile: sdk.Join(sdk.ProjectRoot(), sdk.Text("/.env")),
		},
		{Name: "sse", Transport: sdk.SSE, URL: sdk.Text("https://example.com/sse")},
		{Name: "variables", Command: command, Args: []sdk.Value{sdk.Variable("TEAM")}, Env: map[string]sdk.Value{"LEVEL": sdk.VariableOr("LOG", "info")}},
	}
}

func TestGoldenFiles(t *testing.T) {
	for _, d := range All() {
		t.Run(d.Name, func(t *testing.T) {
			result := emit(t, d, machine(t, nil), sampleServers()...)
			checkGolden(t, filepath.Join("testdata", d.Name+".golden"), render(t, result.Documents[0])+"\n"+remarks(result))
		})
	}
}

func TestPluginsKeepTheRules(t *testing.T) {
	dialects := All()
	if testing.Short() {
		dialects = dialects[:2]
	}
	for _, d := range dialects {
		t.Run(d.Name, func(t *testing.T) {
			document := emit(t, d, machine(t, nil), sampleServers()...).Documents[0]
			name := filepath.Base(document.Path)
			sdktest.Check(t, d.Emitter(), sdktest.Block{})
			sdktest.Check(t, d.Loader(), sdktest.Block{Path: name, Files: map[string]string{name: render(t, document)}})
		})
	}
}
