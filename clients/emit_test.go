package clients

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func withEnv(name string, value sdk.Value) sdk.Server {
	return sdk.Server{Name: "s", Command: sdk.Text("x"), Env: map[string]sdk.Value{name: value}}
}

func withArg(value sdk.Value) sdk.Server {
	return sdk.Server{Name: "s", Command: sdk.Text("x"), Args: []sdk.Value{value}}
}

func remote(address sdk.Value, headers map[string]sdk.Value) sdk.Server {
	return sdk.Server{Name: "s", URL: address, Headers: headers}
}

func bridgeFor(required string) sdk.Server {
	return sdk.Server{Name: "s", Command: sdk.Text("mcpipe"), Forward: []string{required, "OPTIONAL"}, Bridge: &sdk.Bridge{Required: []string{required}}}
}

func TestNativeEntries(t *testing.T) {
	u := sdk.Text("https://h")
	for _, test := range []struct {
		client string
		server sdk.Server
		want   string
	}{
		{"vscode", remote(u, bearer("TOK")), `"Bearer ${env:TOK}"`},
		{"cursor", remote(u, bearer("TOK")), `"Bearer ${env:TOK}"`},
		{"opencode", remote(u, bearer("TOK")), `"Bearer {env:TOK}"`},
		{"codex", withEnv("GH_TOKEN", sdk.Variable("GH_TOKEN")), `{"command":"x","env_vars":["GH_TOKEN"]}`},
		{"codex", remote(u, map[string]sdk.Value{"A": sdk.Text("b")}), `"http_headers":{"A":"b"}`},
		{"codex", sdk.Server{Command: sdk.Text("x"), Extra: map[string]json.RawMessage{"codex": []byte(`{"oauth_resource":"r","required":true}`)}}, `{"command":"x","required":true}`},
		{"codex", withArg(sdk.Text("${A}")), `"${A}"`},
		{"claude-code", remote(u, nil), `"type":"http"`},
		{"claude-code", sdk.Server{Transport: sdk.SSE, URL: u}, `"type":"sse"`},
		{"claude-code", withEnv("NPM_TOKEN", sdk.Variable("NPM_TOKEN")), `"${NPM_TOKEN}"`},
		{"claude-code", withArg(sdk.Text("$A {env:A}")), `"$A {env:A}"`},
		{"vscode", withArg(sdk.Join(sdk.ProjectRoot(), sdk.Text("/s.js"))), `"${workspaceFolder}/s.js"`},
		{"vscode", withArg(sdk.VariableOr("A", "")), `"${env:A}"`},
		{"vscode", withArg(sdk.Text("${A}")), `"${A}"`},
		{"gemini", sdk.Server{Command: sdk.Text("x"), Cwd: sdk.ProjectRoot()}, `"cwd":"."`},
		{"copilot", remote(sdk.Join(sdk.Text("https://"), sdk.Variable("HOST")), nil), `"https://${HOST}"`},
		{"vscode", remote(sdk.Join(sdk.Text("http://h:"), sdk.Variable("PORT"), sdk.Text("/a%20b")), nil), `"http://h:${env:PORT}/a%20b"`},
		{"kimi", remote(u, bearer("TOK")), `{"url":"https://h","bearerTokenEnvVar":"TOK"}`},
		{"crush", withArg(sdk.Text(`C:\dir`)), `"C:\\dir"`},
		{"cline", bridgeFor("A"), `"env":{"MCPIPE_ENV_A":"${env:A}","MCPIPE_ENV_OPTIONAL":"${env:OPTIONAL}"}`},
		{"continue", bridgeFor("A"), `"env":{"A":"${{ secrets.A }}"}`},
		{"goose", remote(u, bearer("TOK")), `"env_keys":["TOK"]`},
	} {
		result := emit(t, client(test.client), machine(t, nil), test.server)
		if got := string(result.Documents[0].Entries[0].Value); !strings.Contains(got, test.want) || len(result.Gaps) > 0 {
			t.Errorf("%s wrote %s with %v, want %s", test.client, got, result.Gaps, test.want)
		}
	}
}

func TestSilentFailuresAreGaps(t *testing.T) {
	u, x := sdk.Text("https://h"), sdk.Text("x")
	for _, test := range []struct {
		client string
		server sdk.Server
		want   string
	}{
		{"codex", withEnv("GH_TOKEN", sdk.Variable("OTHER")), "expands no variable in env"},
		{"claude-code", remote(u, bearer("NPM_TOKEN")), "blanks NPM_TOKEN"},
		{"claude-code", withArg(sdk.Text("${A}")), "literal text in args"},
		{"claude-code", withArg(sdk.VariableOr("A", "}")), "in a variable's default"},
		{"claude-code", sdk.Server{Command: x, Timeout: 500 * time.Millisecond}, "cannot wait 500ms for a tool, only 1s"},
		{"claude-code", sdk.Server{URL: u, HeadersHelper: &sdk.HeadersHelper{Command: x, Cwd: sdk.Text("/plugin")}}, "headers helper its folder"},
		{"copilot", remote(u, bearer("GITHUB_TOKEN")), "keeps GITHUB_TOKEN from"},
		{"copilot", sdk.Server{Command: x, Forward: []string{"GITHUB_TOKEN"}}, "keeps GITHUB_TOKEN from"},
		{"copilot", remote(sdk.Join(sdk.Variable("BASE"), sdk.Text("/mcp")), nil), "URL that parses"},
		{"copilot", remote(sdk.Join(sdk.Text("http://h:"), sdk.Variable("PORT")), nil), "URL that parses"},
		{"copilot", withEnv("X", sdk.Text("HOME")), "replaces the value of X"},
		{"gemini", withEnv("X", sdk.Text("ab$cd")), "literal text in env"},
		{"gemini", withEnv("X", sdk.Text("${workspaceFolder:a}")), "literal $ in env"},
		{"opencode", withArg(sdk.Text("{file:a}")), "literal text in args"},
		{"vscode", withArg(sdk.Text("${file}")), "literal text in args"},
		{"vscode", withArg(sdk.SecretCommand("pass")), "runs no secret command"},
		{"vscode", sdk.Server{Command: sdk.Variable("A"), EnvFile: sdk.Text("/.env")}, "from its env file"},
		{"factory", sdk.Server{Command: x, Tools: []string{}}, "filter gap: : Factory Droid cannot hide all"},
		{"goose", sdk.Server{Command: x, Tools: []string{"a"}, ExcludeTools: []string{"a"}}, "filter gap: : Goose cannot hide all"},
		{"goose", withEnv("Path", x), "set Path"},
		{"roo", sdk.Server{Command: x, Timeout: 2 * time.Hour}, "only 1h0m0s"},
		{"zed", sdk.Server{Command: x, Timeout: 1500 * time.Millisecond}, "only 2s"},
		{"vscode", remote(sdk.Text("https://h?k=a%2bb"), nil), "decodes the escapes"},
		{"vscode", withArg(sdk.Text("~/x")), "expand the ~ in args"},
		{"cursor", withArg(sdk.Text("~")), "expand the ~ in args"},
		{"cursor", withArg(sdk.Text("${A}")), "literal text in args"},
		{"cursor", withArg(sdk.ProjectRoot()), "not in its SDK"},
		{"cline", withEnv("A", sdk.Variable("A")), "not in its command line"},
		{"amazon-q", withEnv("A", sdk.Variable("A")), "not in its editor plugin"},
		{"kilo", withArg(sdk.Variable("A")), "expands no variable in args"},
		{"kiro", remote(sdk.Text("http://intranet/mcp"), nil), "only on localhost"},
	} {
		result := emit(t, client(test.client), machine(t, nil), test.server)
		testkit.Contains(t, remarks(sdk.EmitResult{Gaps: result.Gaps}), test.want)
	}
}

// Under unsupported = "warn" a gap is written as the nearest entry. These would run code, or cost the file its other servers.
func TestHarmfulEntriesAreLeftOut(t *testing.T) {
	wholeURL := remote(sdk.Variable("U"), nil)
	for name, servers := range map[string][]sdk.Server{
		"vscode":      {wholeURL},
		"cline":       {wholeURL, remote(sdk.Join(sdk.Text("https://"), sdk.Variable("HOST")), nil)},
		"roo":         {wholeURL},
		"kimi":        {wholeURL},
		"claude-code": {wholeURL},
		"kilo":        {withArg(sdk.Text("{env:A}")), withEnv("A", sdk.Text("{file:a}"))},
		"crush": {
			withEnv("A", sdk.Text("$(id)")), withArg(sdk.Text("`id`")), withArg(sdk.VariableOr("A", "$(id)")), withArg(sdk.Text(`a\\b`)),
			remote(sdk.Text("https://h/?$top=1"), nil), {Command: sdk.Text("mcpipe"), Args: texts("connect", "$(id)"), Bridge: &sdk.Bridge{}},
		},
	} {
		for _, server := range servers {
			request := sdk.EmitRequest{Settings: machine(t, nil), Servers: []sdk.Server{server}, Targets: []string{name, "kimi"}}
			result, err := client(name).Emitter().Emit(t.Context(), request)
			if err != nil || len(result.Gaps) == 0 || len(result.Documents[0].Entries) > 0 {
				t.Errorf("%s wrote %s with %v, %v", name, render(t, result.Documents[0]), result.Gaps, err)
			}
		}
	}
}

func TestWhichFileIsWritten(t *testing.T) {
	const cline = "settings/cline_mcp_settings.json"
	present := map[string]string{"~/.config/goose/config.yaml": "", "~/.cline/data/" + cline: "{}", ".amazonq/agents/default.json": "{}"}
	for _, test := range []struct{ client, variable, want string }{
		{"goose", "GOOSE_PATH_ROOT", "moved/config/config.yaml"},
		{"cline", "CLINE_DIR", "moved/data/" + cline},
		{"cline", "CLINE_DATA_DIR", "moved/" + cline},
		{"cline", "CLINE_MCP_SETTINGS_PATH", "moved"},
		{"amazon-q", "", ".amazonq/mcp.json"},
	} {
		settings := machine(t, present)
		settings.Env = map[string]string{test.variable: filepath.Join(settings.ProjectRoot, "moved")}
		if got := emit(t, client(test.client), settings).Documents[0].Path; got != filepath.Join(settings.ProjectRoot, test.want) {
			t.Errorf("%s with %s writes %s", test.client, test.variable, got)
		}
	}
}

func TestCaveatsHitOnlyTheirValues(t *testing.T) {
	for _, test := range []struct {
		client      string
		server      sdk.Server
		harmed, not string
	}{
		{"gemini", withEnv("X", sdk.Variable("A")), "pa$word", "pa$"},
		{"opencode", withArg(sdk.Variable("A")), `a"b`, "a'b$"},
		{"claude-code", remote(sdk.Text("https://h"), bearer("A")), "a${B}", "a$B"},
		{"claude-code", withArg(sdk.VariableOr("A", "x")), "", "a"},
	} {
		caveats := emit(t, client(test.client), machine(t, nil), test.server).Caveats
		if len(caveats) != 1 || caveats[0].Variable != "A" {
			t.Fatalf("%s: %v", test.client, caveats)
		}
		if pattern := regexp.MustCompile(caveats[0].Pattern); !pattern.MatchString(test.harmed) || pattern.MatchString(test.not) {
			t.Errorf("%s: %s", test.client, pattern)
		}
	}
}

func TestNames(t *testing.T) {
	keys := func(name string, names ...string) (string, string) {
		var servers []sdk.Server
		for _, name := range names {
			servers = append(servers, sdk.Server{Name: name, Command: sdk.Text("x")})
		}
		result := emit(t, client(name), machine(t, nil), servers...)
		var written []string
		for _, entry := range result.Documents[0].Entries {
			written = append(written, entry.Key.Name)
		}
		return strings.Join(written, "|"), remarks(result)
	}
	for _, d := range All() {
		got, said := keys(d.Name, "a b", "a-b", "a_b")
		if got != "a_b-c8687a|a-b|a_b" || strings.Count(said, "would collide") != 1 {
			t.Errorf("%s writes %s and says %s", d.Name, got, said)
		}
	}
	for name, want := range map[string]string{
		"codex":       "Orders_DB_-_read_only|Synapse.org|servers|workspace",
		"claude-code": "Orders DB - read only|Synapse.org|servers|workspace-server",
		"opencode":    "Orders DB - read only|Synapse.org|servers-server|workspace",
	} {
		if got, _ := keys(name, "Orders DB - read only", "Synapse.org", "servers", "workspace"); got != want {
			t.Errorf("%s writes %s", name, got)
		}
	}
}

func TestVSCodeInputs(t *testing.T) {
	asks := func(name string, input sdk.Input) sdk.Server {
		return sdk.Server{Name: name, Command: sdk.Prompted("key"), Inputs: []sdk.Input{input}}
	}
	secret := sdk.Input{ID: "key", Secret: true}
	settings := machine(t, map[string]string{".vscode/mcp.json": `{"inputs": [{"id": "key", "password": true}]}`})
	var got []string
	for _, entry := range emit(t, vscode(), settings, asks("a", secret), asks("b", secret), asks("c", sdk.Input{ID: "key", Choices: []string{"x"}})).Documents[0].Entries {
		got = append(got, entry.Server+" "+entry.Key.Parent[0]+" "+string(entry.Value)+string(entry.SameAs))
	}
	want := `a servers {"type":"stdio","command":"${input:key}"}
b servers {"type":"stdio","command":"${input:key}"}
c servers {"type":"stdio","command":"${input:c-key}"}
a inputs {"type":"promptString","id":"key","password":true}{"id":"key","password":true}
c inputs {"type":"pickString","id":"c-key","description":"c-key","options":["x"]}`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestProjectRootFromAnotherWorkspace(t *testing.T) {
	settings := machine(t, nil)
	settings.Path = filepath.Join(settings.ProjectRoot, "apps/web/.vscode/mcp.json")
	testkit.Contains(t, render(t, emit(t, vscode(), settings, withArg(sdk.ProjectRoot())).Documents[0]), `"${workspaceFolder}/../.."`)
}

func TestWhatIsLeftToTheUser(t *testing.T) {
	const codexTrusts = "[projects.'ROOT']\ntrust_level = 'trusted'\n"
	type files = map[string]string
	for _, test := range []struct {
		client string
		files  files
		want   string
	}{
		{"claude-code", nil, "note: Claude Code loads"},
		{"claude-code", files{"~/.claude/settings.json": `{"enableAllProjectMcpServers": true}`}, ""},
		{"claude-code", files{".claude/settings.local.json": `{"enabledMcpjsonServers": ["s"]}`}, ""},
		{"claude-code", files{".mcp.json": "{\"a\": \"//,}\" // c\n}"}, "cannot read a file with comments, so"},
		{"codex", files{"~/.codex/config.toml": "[projects.'ROOT-2']\ntrust_level = 'trusted'"}, "note: Codex loads"},
		{"codex", files{"~/.codex/config.toml": codexTrusts + "[mcp_servers.s]\ncommand = 'y'\ntools.a.approval_mode = 'approve'"}, ""},
		{"codex", files{"~/.codex/config.toml": codexTrusts + "[mcp_servers.s]\nurl = 'u'"}, "refuses to start at all"},
		{"codex", files{"~/.codex/config.toml": codexTrusts + "[mcp_servers.s]\ncommand = 'y'\nargs = ['a']\nenv.B = 'b'"}, "inherits args, env.B"},
		{"gemini", files{"~/.gemini/trustedFolders.json": `{"ROOT": "DO_NOT_TRUST"}`}, "note: Gemini CLI loads"},
		{"gemini", files{"~/.gemini/trustedFolders.json": `{"ROOT/sub": "TRUST_PARENT"}`, ".gemini/settings.json": "{} // c"}, ""},
		{"gemini", files{".gemini/settings.json": "\ufeff{\"a\": 1, /* c */}"}, "a byte order mark and trailing commas"},
		{"copilot", files{"~/.copilot/config.json": `{"trustedFolders": ["ROOT"]}`}, ""},
		{"qwen", files{"~/.qwen/mcpApprovals.json": `{"ROOT": {"s": {}}}`, ".qwen/settings.json": `{"mcpServers": {"s": {"command": "y"}}}`}, "note: Qwen Code starts"},
		{"amazon-q", files{".amazonq/agents/default.json": `{"useLegacyMcpJson": false}`}, "set to ignore mcp.json"},
		{"kimi", nil, "note: Kimi Code loads"},
		{"kimi", files{"~/.kimi-code/workspace-trust/any": `{"root": "ROOT"}`}, ""},
		{"continue", nil, "not in its command line"},
		{"vscode", files{".mcp.json": `{"mcpServers": {"old": {"type": "sse", "url": "u"}}}`}, `cannot run "old"`},
		{"vscode", files{".mcp.json": `{"mcpServers": {"s": {"type": "sse", "url": "u"}, "plain": {"command": "x"}}}`}, ""},
		{"factory", files{".factory/mcp.json": "\xff\xfe{\x00}\x00"}, "with UTF-16"},
	} {
		said := remarks(sdk.EmitResult{Diagnostics: emit(t, client(test.client), machine(t, test.files), withEnv("A", sdk.Text("1"))).Diagnostics})
		if !strings.Contains(said, test.want) || test.want == "" && said != "" {
			t.Errorf("%s with %v says %q, want %q", test.client, test.files, said, test.want)
		}
	}
}

func TestVibeTakesACommandWithSpacesAsItIs(t *testing.T) {
	settings := machine(t, nil)
	document := emit(t, vibe(), settings, sdk.Server{Name: "db", Command: sdk.Text(`C:\Program Files\db.exe`)}).Documents[0]
	if got := string(document.Entries[0].Value); !strings.Contains(got, `"command":["C:`) {
		t.Errorf("the command is no list: %s", got)
	}
}
