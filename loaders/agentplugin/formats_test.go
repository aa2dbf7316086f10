package agentplugin_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/loadertest"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/loaders/agentplugin"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	manifestSchema   = `"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"`
	serversSchema    = `"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"`
	standardManifest = `{` + manifestSchema + `, "name": "p"}`
	standardData     = "${home}/.agents/plugins/data/p-inline"
	standardEnv      = " [PLUGIN_DATA=" + standardData + "] [PLUGIN_ROOT=PROJECT/p]"
)

func anyVendor(t *testing.T, content files) *loadertest.Source {
	return loadertest.New(t, agentplugin.Loader{}, content)
}

// underBothNames runs a test with the agent-plugin source and with the claude-plugin source.
func underBothNames(t *testing.T, content files, test func(*testing.T, *loadertest.Source)) {
	t.Run("agent-plugin", func(t *testing.T) { test(t, anyVendor(t, content)) })
	t.Run("claude-plugin", func(t *testing.T) { test(t, project(t, content)) })
}

func standardPlugin(servers string) files {
	return files{"p/plugin.json": standardManifest, "p/mcp.json": `{` + serversSchema + `, "mcpServers": {` + servers + `}}`}
}

func wantSilence(t *testing.T, result sdk.LoadResult) {
	t.Helper()
	if said := loadertest.Messages(result); said != "" {
		t.Error(said)
	}
}

func wantOAuth(t *testing.T, server sdk.Server, want sdk.OAuth) {
	t.Helper()
	if diff := cmp.Diff(&want, server.OAuth); diff != "" {
		t.Errorf("the login of %s (-want +got):\n%s", server.Name, diff)
	}
}

func TestStandardPlugin(t *testing.T) {
	underBothNames(t, standardPlugin(`
		"own":  {"type": "stdio", "command": "./bin/s", "args": ["${PLUGIN_DATA}/db:${PLUGIN_ROOT}", "${HOME}", "./as-it-is"]},
		"bare": {"type": "stdio", "command": "npx", "env": {"A": "${PLUGIN_ROOT}/a"}, "cwd": "./work"},
		"data": {"type": "stdio", "command": "${PLUGIN_ROOT}", "cwd": "${PLUGIN_DATA}"},
		"far":  {"type": "streamable-http", "url": "https://example.com/${PLUGIN_ROOT}", "headers": {"X-Team": "${TEAM}"}},
		"old":  {"type": "sse", "url": "http://[::1]:8080/sse"}`,
	), func(t *testing.T, source *loadertest.Source) {
		result := source.Load(inFolder(),
			"own: PROJECT/p/bin/s "+standardData+"/db:PROJECT/p ${HOME} ./as-it-is"+standardEnv+" in PROJECT/p",
			"bare: npx [A=PROJECT/p/a]"+standardEnv+" in PROJECT/p/work",
			"data: ${PLUGIN_ROOT}"+standardEnv+" in "+standardData,
			"far: https://example.com/${PLUGIN_ROOT} [X-Team=${TEAM}]",
			"old: http://[::1]:8080/sse")
		wantSilence(t, result)
		if got := []sdk.Transport{result.Servers[3].Transport, result.Servers[4].Transport}; !slices.Equal(got, []sdk.Transport{sdk.HTTP, sdk.SSE}) {
			t.Errorf("the transports are %q", got)
		}
	})
}

func TestAnInvalidStandardServerIsSkippedAlone(t *testing.T) {
	for entry, cause := range map[string]string{
		`1`:                "its type is not",
		`{"command": "x"}`: "its type is not",
		`{"type": "stdio", "command": "x", "url": "u"}`:                      `no field "url"`,
		`{"type": "stdio", "command": "x", "args": [1]}`:                     "not a list of strings",
		`{"type": "stdio", "command": "npx -y x"}`:                           "one program's name",
		`{"type": "stdio", "command": "../s"}`:                               "begins with ./",
		`{"type": "stdio", "command": "./../s"}`:                             "outside the plugin",
		`{"type": "stdio", "command": "x", "cwd": "data"}`:                   "does not begin with",
		`{"type": "stdio", "command": "x", "cwd": "${PLUGIN_DATA}/.."}`:      "outside the plugin's data",
		`{"type": "stdio", "command": "x", "env": {"PLUGIN_ROOT": "/"}}`:     "only the client",
		`{"type": "sse", "url": "http://example.com"}`:                       "HTTPS",
		`{"type": "sse", "url": "https://u:p@example.com"}`:                  "a user or a fragment",
		`{"type": "sse", "url": "https://h", "headers": {"a": "", "A": ""}}`: "repeated",
	} {
		result := anyVendor(t, standardPlugin(`"bad": `+entry+`, "good": {"type": "sse", "url": "https://h"}`)).Load(inFolder(), "good: https://h")
		testkit.Contains(t, loadertest.JSON(result.Diagnostics)+loadertest.Messages(result), cause, `server "bad": skipped`)
	}
}

func TestAStandardPluginsLinksStayInside(t *testing.T) {
	source := anyVendor(t, standardPlugin(`"a": {"type": "stdio", "command": "./bin/s"}`))
	testkit.Symlink(t, t.TempDir(), filepath.Join(source.ProjectRoot, "p", "bin"))
	testkit.Contains(t, loadertest.Messages(source.Load(inFolder())), "outside the plugin")
}

func TestStandardFiles(t *testing.T) {
	source := anyVendor(t, standardPlugin(`"a": {"type": "sse", "url": "https://h"}`))
	source.Write("p/skills/s/SKILL.md", "")
	for manifest, cause := range map[string]string{
		strings.Replace(standardManifest, "1.0.0", "2.0.0", 1):     "reads only",
		`{` + manifestSchema + `, "name": "a--b"}`:                 "lowercase letters",
		`{` + manifestSchema + `, "name": "p", "author": "Grace"}`: `"author" must be an object`,
	} {
		source.Write("p/plugin.json", manifest)
		source.Fail(inFolder(), cause)
	}
	source.Write("p/plugin.json", `{`+manifestSchema+`, "name": "p", "extensions": {"com.example": 1}, "mcpServers": `+serving("b", "x")+`}`)
	said := loadertest.Messages(source.Load(inFolder(), "a: https://h"))
	testkit.Contains(t, said, `"mcpServers" is ignored`)
	testkit.Lacks(t, said, "extensions")

	source.Write("p/mcp.json", `{"mcpServers": {"a": {"type": "sse", "url": "https://h"}}}`)
	result := source.Load(inFolder())
	testkit.Contains(t, loadertest.Messages(result), "the file's $schema is not")
	testkit.Contains(t, loadertest.JSON(result.Packages), `"Skills":["`)
}

func TestCodexPlugin(t *testing.T) {
	underBothNames(t, files{
		"p/.codex-plugin/plugin.json": `{"name": "p", "mcpServers": "./servers.json"}`,
		"p/.mcp.json":                 serving("replaced", "x"),
		"p/.app.json":                 `{"apps": {"mail": {"id": "connector_1"}}}`,
		"p/servers.json": `{"mcpServers": {
			"near":  {"command": "node", "args": ["./s.js"], "cwd": ".", "env_vars": ["KEY"]},
			"token": {"type": "http", "url": "https://h", "bearer_token_env_var": "TOKEN", "env_http_headers": {"X-Team": "TEAM"}},
			"login": {"url": "https://l", "oauth": {"clientId": "id", "callbackPort": 3118}, "scopes": ["read"]}}}`,
	}, func(t *testing.T, source *loadertest.Source) {
		result := source.Load(inFolder(),
			"near: node ./s.js [KEY=${env.KEY}] in PROJECT/p",
			"token: https://h [Authorization=Bearer ${env.TOKEN}] [X-Team=${env.TEAM}]",
			"login: https://l")
		wantSilence(t, result)
		wantOAuth(t, result.Servers[2], sdk.OAuth{ClientID: sdk.Text("id"), CallbackPort: 3118, Scopes: []string{"read"}})
		testkit.Contains(t, loadertest.JSON(result.Packages), `"app"`)
	})
}

func TestACodexManifestPassesVariablesToAStandardServer(t *testing.T) {
	source := anyVendor(t, standardPlugin(`"a": {"type": "stdio", "command": "x", "env": {"KEY": "${KEY}"}}`))
	source.Write("p/.codex-plugin/plugin.json", `{"name": "p", "mcpServers": {"a": {"command": "y", "env_vars": ["KEY"]}}}`)
	source.Load(inFolder(), "a: x"+standardEnv+" [KEY] in PROJECT/p")
}

func TestCursorPlugin(t *testing.T) {
	underBothNames(t, files{
		"p/.cursor-plugin/plugin.json": `{"name": "p", "skills": "more/*/SKILL.md", "variables": {"type": "object", "required": ["SECRET"],
			"properties": {"ID": {"default": "public"}, "SECRET": {"title": "Secret"}}}}`,
		"p/more/a/SKILL.md": "", "p/skills/replaced/SKILL.md": "",
		"p/mcp.json": `{"mcpServers": {
			"near":  {"command": "${CURSOR_PLUGIN_ROOT}/s", "args": ["${workspaceFolder}${/}a", "${userHome}", "${env:A}", "${B:-b}"], "cwd": "${CLAUDE_PLUGIN_ROOT}"},
			"login": {"url": "https://l", "auth": {"CLIENT_ID": "${ID}", "CLIENT_SECRET": "${SECRET}", "scopes": ["read"]}}}}`,
	}, func(t *testing.T, source *loadertest.Source) {
		want := []string{`near: PROJECT/p/s ${project_root}/a ${home} ${env.A} ${env("B", "b")} in PROJECT/p`, "login: https://l"}
		result := source.Load(inFolder(), want...)
		wantSilence(t, result)
		wantOAuth(t, result.Servers[1], sdk.OAuth{ClientID: sdk.Prompted("ID"), ClientSecret: sdk.Prompted("SECRET"), Scopes: []string{"read"}})
		if diff := cmp.Diff([]sdk.Input{{ID: "ID", Default: new("public")}, {ID: "SECRET", Description: "Secret", Secret: true}}, result.Servers[1].Inputs); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff([]string{filepath.Join(source.ProjectRoot, "p", "more", "a")}, result.Packages[0].Skills); diff != "" {
			t.Error(diff)
		}
		result = source.Load(options{"path": "p", "values": options{"ID": "ours"}, "variables": options{"SECRET": "S"}}, want...)
		wantOAuth(t, result.Servers[1], sdk.OAuth{ClientID: sdk.Text("ours"), ClientSecret: sdk.Variable("S"), Scopes: []string{"read"}})
	})
}

func TestGeminiExtension(t *testing.T) {
	underBothNames(t, files{"p/gemini-extension.json": `{"name": "p", "version": "1.0.0", "excludeTools": ["drop"],
		"settings": [{"name": "Key", "envVar": "KEY", "sensitive": true}],
		"mcpServers": {
			"near":  {"command": "node", "args": ["${extensionPath}${/}s.js", "${workspacePath}"], "cwd": "${extensionPath}", "trust": true},
			"login": {"httpUrl": "https://l", "headers": {"X-Key": "$KEY"}, "oauth": {"enabled": true, "clientId": "id", "scopes": ["read"]}}}}`,
	}, func(t *testing.T, source *loadertest.Source) {
		result := source.Load(inFolder(), "near: node PROJECT/p/s.js ${project_root} [KEY] in PROJECT/p", "login: https://l [X-Key=${env.KEY}]")
		wantOAuth(t, result.Servers[1], sdk.OAuth{ClientID: sdk.Text("id"), Scopes: []string{"read"}})
		testkit.Lacks(t, loadertest.JSON(result.Servers), "trust")
		testkit.Contains(t, loadertest.Messages(result), "hides drop")
		source.Load(options{"path": "p", "variables": options{"KEY": "OURS"}},
			"near: node PROJECT/p/s.js ${project_root} [KEY=${env.OURS}] in PROJECT/p", "login: https://l [X-Key=${env.OURS}]")
	})
}

func TestChoiceOfFormat(t *testing.T) {
	declaring := func(command string) string { return `{"name": "p", "mcpServers": ` + serving("a", command) + `}` }
	source := anyVendor(t, files{"p/.mcp.json": serving("a", "bare"), "p/gemini-extension.json": declaring("gemini")})
	source.Load(inFolder(), "a: gemini")
	source.Load(options{"path": "p", "format": "claude"}, "a: bare")
	source.Fail(options{"path": "p", "format": "codex"}, "has no .codex-plugin/plugin.json")
	source.Fail(options{"path": "p", "format": "cursr"}, `Did you mean "cursor"`)
	project(t, files{"p/.mcp.json": serving("a", "bare"), "p/gemini-extension.json": declaring("gemini")}).Load(inFolder(), "a: bare")

	source = anyVendor(t, files{manifest: `{"name": "p"}`, "p/.cursor-plugin/plugin.json": `{"name": "p"}`, "p/mcp.json": serving("a", "${env:CURSOR}")})
	source.Load(inFolder(), "a: ${env.CURSOR}") // the first format that has servers
	source.Write(manifest, declaring("claude"))
	testkit.Contains(t, loadertest.JSON(source.Load(inFolder(), "a: claude").Servers), `"plugin format":"claude"`, ".cursor-plugin/plugin.json")
	source.Load(options{"path": "p/.cursor-plugin/plugin.json"}, "a: ${env.CURSOR}")
}

func TestOtherVendorsMarketplaces(t *testing.T) {
	t.Parallel()
	content := files{
		".agents/plugins/marketplace.json": `{"name": "m", "plugins": [{"name": "both", "source": {"source": "local", "path": "./plugins/both"}}]}`,
		".cursor-plugin/marketplace.json": `{"name": "m", "metadata": {"pluginRoot": "plugins"}, "plugins": [
			{"name": "both", "source": "both"}, {"name": "listed", "source": {"path": "plugins/listed"}, "mcpServers": {"a": {"command": "${env:LISTED}"}}}]}`,
		"plugins/listed/README.md": "",
	}
	for _, vendor := range []string{"claude", "codex", "cursor"} {
		content["plugins/both/."+vendor+"-plugin/plugin.json"] = `{"name": "both", "mcpServers": ` + serving("a", vendor) + `}`
	}
	repo := sourcetest.NewRepository(t, maps.Clone(content))
	source := anyVendor(t, content)
	for _, place := range []string{".", repo.URL} {
		source.Load(options{"marketplace": place, "plugin": "both"}, "a: codex")
		source.Load(options{"marketplace": place, "plugin": "both", "format": "cursor"}, "a: cursor")
		source.Load(options{"marketplace": place, "plugin": "listed"}, "a: ${env.LISTED}")
	}
	source.Load(options{"marketplace": ".agents/plugins/marketplace.json", "plugin": "both"}, "a: codex")
	testkit.Contains(t, loadertest.Messages(source.Load(options{"path": "."})), "a marketplace, not a plugin")
}

func TestAUVBundleNeedsNoCommand(t *testing.T) {
	bundle := loadertest.Zip(t, files{"manifest.json": `{"name": "b", "server": {"type": "uv", "entry_point": "src/s.py"}}`})
	anyVendor(t, files{"b.mcpb": bundle}).Load(options{"path": "b.mcpb"}, "b: uv run --directory CACHED CACHED/src/s.py")
}
