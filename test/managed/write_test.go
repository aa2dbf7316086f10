package managed

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	db   = "server \"db\" {\n  command = \"npx\"\n  args = [\"-y\", \"@acme/db@1.2.0\"]\n}\n"
	docs = "server \"docs\" { url = \"https://docs.acme.example\" }\n"
)

func fleet(client string, options ...string) string {
	return fmt.Sprintf("target %q \"fleet\" {\n  scope = \"managed\"\n  path = \"dist/%s\"\n%s\n}\n", client, client, strings.Join(options, "\n"))
}

func allFleets() string {
	return fleet("claude-code") + fleet("codex") + fleet("gemini") + fleet("copilot")
}

// written returns the files below dist, by name.
func written(t *testing.T, p *testkit.Project) map[string]string {
	t.Helper()
	return testkit.Tree(t, p.Path("dist"))
}

func dense(text string) string { return strings.Join(strings.Fields(text), "") }

func TestEachClientGetsItsListsAndIsToldWhatTheyLack(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": `policy {
  allow = ["npm:@acme/*", "https://*.acme.example", "https://api.example.com/mcp/*"]
  deny  = ["npm:@acme/old", "https://old.acme.example/*"]
}
` + db + docs + allFleets()})
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said,
		`pipeline.hcl:2: Claude Code matches only whole command lines, so its managed files cannot express allow "npm:@acme/*"`,
		`pipeline.hcl:3: Codex only allows servers one by one, so its managed files cannot express deny "npm:@acme/old", "https://old.acme.example/*"`,
		`Gemini CLI lists only names`, `Copilot CLI lets /../ lead out of a pattern's path, so its managed files cannot express allow "https://api.example.com/mcp/*"`)
	files := written(t, p)
	for name, wanted := range map[string][]string{
		"claude-code/managed-settings.json": {
			`{"serverCommand":["npx","-y","@acme/db@1.2.0"]}`, `{"serverUrl":"https://docs.acme.example/"}`, `{"serverUrl":"https://*.acme.example/*"}`,
			`{"serverUrl":"https://api.example.com/mcp/*"}`, `"deniedMcpServers":[{"serverUrl":"https://old.acme.example/*"}]`, `"allowManagedMcpServersOnly":true`,
		},
		"claude-code/managed-mcp.json":  {`"db":{`, `"docs":{`},
		"codex/config.toml":             {`[mcp_servers.db]`, `[mcp_servers.docs]`},
		"codex/requirements.toml":       {`executable="npx"`, `value="@acme/db@1.2.0"`, `url="https://docs.acme.example"`},
		"gemini/settings.json":          {`"allowed":["db","docs"]`, `"command":"npx"`},
		"gemini/mcpipe-approved.json":   {`"db":{"command":["npx","-y","@acme/db@1.2.0"]}`, `"version":1`},
		"copilot/managed-settings.json": {`{"serverCommand":["npx","-y","@acme/db@1.2.0"]}`, `{"serverUrl":"https://*.acme.example/*"}`},
	} {
		testkit.Contains(t, dense(files[name]), wanted...)
	}
	testkit.Lacks(t, files["copilot/managed-settings.json"], "allowManagedMcpServersOnly", "api.example.com")
	if info, err := os.Stat(p.Path("dist/codex/requirements.toml")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o644 {
		t.Errorf("the file is %v, %v", info, err)
	}
	p.Run(0, "check")
	p.Run(0, "doctor")

	// A server that the policy comes to refuse is approved no longer.
	p.Write("pipeline.hcl", strings.Replace(p.Read("pipeline.hcl"), "@acme/old", "@acme/db", 1))
	p.Run(1, "run")
	for _, content := range written(t, p) {
		testkit.Lacks(t, content, "@acme/db", `"db"`)
	}
}

func TestTheAdministratorsOwnBytesStay(t *testing.T) {
	t.Parallel()
	own := map[string]string{
		"claude-code/managed-settings.json": "{\r\n\t\"model\": \"opus\",\r\n\t\"allowedMcpServers\": [\r\n\t\t{ \"serverUrl\" : \"https://docs.acme.example/\" }\r\n\t]\r\n}\r\n",
		"codex/requirements.toml":           "# ours\nallowed_sandbox_modes = [\"read-only\"]\n\n[mcp_servers.wiki.identity]\ncommand = \"wiki\"\n",
		"gemini/settings.json":              "{\n  // ours\n  \"mcp\": { \"excluded\": [\"x\"] }\n}\n",
	}
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": db + docs + allFleets()})
	for name, content := range own {
		p.Write("dist/"+name, content)
	}
	isAsItWas := func(when string) {
		t.Helper()
		if got := written(t, p); fmt.Sprint(got) != fmt.Sprint(own) {
			t.Errorf("after %s the files are %q", when, got)
		}
	}
	testkit.Contains(t, p.Run(3, "check").Stdout, `+ "allowedMcpServers": [{"serverCommand":["npx","-y","@acme/db@1.2.0"]}]`, `+ "allowManagedMcpServersOnly": true`)
	isAsItWas("check")
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, "requirements.toml:4: mcp_servers also allows what the pipeline did not put there (items: 1)")
	testkit.Lacks(t, said, "allowedMcpServers also allows")
	p.Run(0, "undo")
	isAsItWas("undo")

	p.Run(0, "run")
	p.Write("pipeline.hcl", strings.Replace(p.Read("pipeline.hcl"), "1.2.0", "1.3.0", 1))
	testkit.Contains(t, p.Run(1, "doctor").Stdout, "deploy the folder again")
	p.Run(0, "run")
	for _, content := range written(t, p) {
		testkit.Lacks(t, content, "1.2.0")
	}

	p.Write("pipeline.hcl", db+docs)
	p.Run(0, "run")
	isAsItWas("removal")
}

func TestThePolicySeesServersThatWereAddedToAManagedFile(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"pipeline.hcl":                      `policy { allow = ["npm:@acme/*"] }` + "\n" + db + fleet("claude-code") + fleet("codex", "lists_only = true"),
		"dist/claude-code/managed-mcp.json": `{"mcpServers": {"rogue": {"command": "npx", "args": ["rogue"]}}}`,
	})
	p.Run(1, "run")
	said := p.Run(1, "check").Stderr
	testkit.Contains(t, said, "managed-mcp.json:1", `"rogue"`)
	testkit.Lacks(t, said, "requirements.toml")
	testkit.Contains(t, p.Run(0, "import").Stdout, "nothing to import")
	testkit.Lacks(t, p.Run(1, "status").Stdout, "by hand")
}

func TestNoServersStillAllowsNothing(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": db + allFleets()})
	p.Run(0, "run")
	p.Run(0, "disable", "db")
	files := written(t, p)
	for _, name := range []string{"claude-code/managed-settings.json", "codex/requirements.toml", "gemini/settings.json", "copilot/managed-settings.json"} {
		testkit.Contains(t, files[name], "none-approved")
		testkit.Lacks(t, files[name], "npx")
	}
}

func TestNothingOfThisPersonOrMachineIsWritten(t *testing.T) {
	t.Parallel()
	const key = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	p := testkit.NewProject(t, map[string]string{"pipeline.local.hcl": "server \"mine\" { command = \"private-tool\" }\noverride \"db\" { enabled = false }\n"})
	p.Write("pipeline.hcl", db+fmt.Sprintf(`
server "keyed" {
  command = "keyed"
  args    = ["--token", %q]
}
server "relative" { command = "./tools/server" }
server "script" {
  command = "node"
  args    = ["tools/server"]
}
server "rooted" { command = "${project_root}/server" }
server "literal" { command = %q }
server "open" { url = env.MCP_URL }
server "hidden" { url = sensitive("https://hidden.example/mcp") }
target "codex" "project" {}
`, key, p.Path("~/bin/server"))+allFleets())
	p.Env = append(p.Env, "MCP_URL=https://mine.example/mcp", "XDG_STATE_HOME="+p.Path("~/state"))
	testkit.Contains(t, p.Run(0, "run").Stderr, `server "open" is not approved`, `server "hidden" is not approved`)
	files := written(t, p)
	for _, content := range files {
		testkit.Lacks(t, strings.ReplaceAll(content, `\\`, `\`), key, p.Dir, p.Home, "private-tool", "MCP_URL")
	}
	testkit.Contains(t, files["claude-code/managed-mcp.json"], "@acme/db")
	testkit.Lacks(t, files["codex/requirements.toml"], "tools/server")
	// Codex would drop a project's entry that is not the approved bridge.
	testkit.Contains(t, p.Read(".codex/config.toml"), `"connect", "relative"`)

	p.Run(0, "eject")
	for _, content := range written(t, p) {
		testkit.Lacks(t, strings.ReplaceAll(content, `\\`, `\`), key, p.Dir, p.Home, "private-tool")
	}
}

func TestALaterLayerNarrowsTheLists(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"base/pipeline.hcl":  `policy { allow = ["https://*.acme.example/*", "http://*.acme.example:8080/*"] }`,
		"pipeline.local.hcl": `policy { deny = ["https://personal.acme.example"] }`,
		"pipeline.hcl": `include "base" { path = "base" }
policy {
  allow = ["https://docs.acme.example", "https://elsewhere.example", "http://docs.acme.example:8080"]
  deny  = ["https://docs.acme.example/admin/*"]
}
target "claude-code" "project" { gateway = true }
` + fleet("claude-code", "lists_only = true"),
	})
	testkit.Contains(t, p.Run(0, "run").Stderr, `leave out allow "https://elsewhere.example"`)
	files := written(t, p)
	settings := dense(files["claude-code/managed-settings.json"])
	testkit.Contains(t, settings, `"https://docs.acme.example/*"`, `"https://docs.acme.example/admin?*"`, `"http://docs.acme.example:8080/admin/*"`, `"--target","project"`)
	testkit.Lacks(t, settings, "*.acme", "elsewhere", "personal")
	if len(files) != 2 {
		t.Errorf("lists_only wrote %q", files)
	}
}

func TestARuleFromGitIsReportedAtItsInclude(t *testing.T) {
	t.Parallel()
	testkit.NeedGit(t)
	company := sourcetest.NewRepository(t, map[string]string{
		"pipeline.hcl": `include "rules" { path = "rules" }`, "rules/pipeline.hcl": `policy { allow = ["npm:@acme/*"] }`,
	})
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": db + fmt.Sprintf("include \"company\" { git = %q }\n", company.URL) + fleet("codex")})
	testkit.Contains(t, p.Run(0, "run").Stderr, "Note: pipeline.hcl:5: Codex only allows servers one by one")
}

func TestAManagedGatewayIsTheProjects(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": db + fleet("codex", "gateway = true") + `target "codex" "project" { gateway = true }`})
	p.Run(0, "run")
	files := written(t, p)
	testkit.Contains(t, files["codex/requirements.toml"], `value = "project"`)
	testkit.Contains(t, files["codex/config.toml"], `"--target", "project"`)
	testkit.Contains(t, files["codex/mcpipe-approved.json"], "@acme/db")
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	for wanted, files := range map[string]map[string]string{
		"needs a path":           {"pipeline.hcl": `target "codex" { scope = "managed" }`},
		`has no scope "managed"`: {"pipeline.hcl": fleet("cursor")},
		`has secrets = "inline"`: {"pipeline.hcl": fleet("codex", `secrets = "inline"`)},
		`has paths = "absolute"`: {"pipeline.hcl": fleet("codex", `paths = "absolute"`)},
		"in your personal layer": {"pipeline.hcl": "", "pipeline.local.hcl": fleet("codex")},
		`named "lists_only"`:     {"pipeline.hcl": fleet("gemini", "lists_only = true")},
		"is not a list":          {"pipeline.hcl": fleet("copilot"), "dist/copilot/managed-settings.json": `{"allowedMcpServers": {}}`},
		"needs another value":    {"pipeline.hcl": fleet("claude-code"), "dist/claude-code/managed-settings.json": `{"allowManagedMcpServersOnly": false}`},
	} {
		testkit.Contains(t, testkit.NewProject(t, files).Run(1, "run").Stderr, wanted)
	}
}
