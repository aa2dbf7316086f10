// Package initcmd tests `mcpipe init` and `mcpipe run --watch` through the real program.
package initcmd

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type listed struct {
	Name, Transport, Command, URL string
	Args                          []string
	Env, Headers                  map[string]string
}

func list(t *testing.T, p *testkit.Project, flags ...string) map[string]listed {
	t.Helper()
	var output struct{ Servers []listed }
	if err := json.Unmarshal([]byte(p.Run(0, append([]string{"list", "--json"}, flags...)...).Stdout), &output); err != nil {
		t.Fatal(err)
	}
	servers := map[string]listed{}
	for _, server := range output.Servers {
		servers[server.Name] = server
	}
	return servers
}

// initialise runs init, checks that it changed none of the files, and returns what it printed.
func initialise(t *testing.T, files map[string]string, flags ...string) (*testkit.Project, string) {
	t.Helper()
	p := testkit.NewProject(t, files)
	result := p.Run(0, append([]string{"init"}, flags...)...)
	for name, content := range files {
		if p.Read(name) != content {
			t.Errorf("init changed %s", name)
		}
	}
	return p, result.Stdout + result.Stderr
}

func settle(p *testkit.Project) {
	p.Run(0, "run")
	p.Run(0, "check")
}

func wantPipeline(t *testing.T, p *testkit.Project, want string) {
	t.Helper()
	const heading = "# `mcpipe plan` shows what this file would change, and `mcpipe run` makes the changes.\n"
	if diff := cmp.Diff(heading+want, p.Read("pipeline.hcl")); diff != "" {
		t.Errorf("pipeline (-want +got):\n%s", diff)
	}
}

func TestEqualServersBecomeOneBlockAndDifferingOnesTwo(t *testing.T) {
	p, output := initialise(t, map[string]string{
		".mcp.json":          `{"mcpServers": {"db": {"command": "db", "env": {"URL": "${DB}"}}, "docs": {"type": "http", "url": "https://a.example/mcp"}}}`,
		".cursor/mcp.json":   `{"mcpServers": {"db": {"command": "db", "env": {"URL": "${env:DB}"}}, "docs": {"url": "https://b.example/mcp"}}}`,
		".codex/config.toml": "model = 'x' # mine\n[mcp_servers.documents]\nurl = 'https://a.example/mcp'\n",
	})
	testkit.Contains(t, output, `server "docs" differs in url`)
	wantPipeline(t, p, `
server "db" {
  command = "db"
  env     = { URL = env.DB }
}

server "docs" {
  url       = "https://a.example/mcp"
  transport = "http"
}

server "docs-cursor" {
  url     = "https://b.example/mcp"
  targets = ["cursor"]
}

server "documents" {
  url       = "https://a.example/mcp"
  transport = "http"
}

target "claude-code" {
  exclude = ["documents"]
}

target "cursor" {
  exclude = ["docs"]
}

target "codex" {
  exclude = ["docs"]
}
`)
	settle(p)
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "https://b.example/mcp")
	testkit.Contains(t, p.Read(".codex/config.toml"), "model = 'x' # mine\n", "[mcp_servers.db]")
}

func TestAFullPathIntoTheProjectIsPointedOut(t *testing.T) {
	p := testkit.NewProject(t, nil)
	p.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"inside": {"command": "a", "args": [%q]}, "beside": {"command": "b", "args": [%q]}}}`, p.Path("src"), p.Dir+"2"))
	said := p.Run(0, "init").Stderr
	testkit.Contains(t, said, `server "inside" has this project's full path`, "${project_root}")
	testkit.Lacks(t, said, `"beside"`)
}

func TestImportedEntriesAreTakenOver(t *testing.T) {
	const approvals = "[mcp_servers.pw.tools.click]\napproval_mode = 'approve'\n"
	p, _ := initialise(t, map[string]string{
		".codex/config.toml": "[mcp_servers.pw]\ncommand = 'old'\n\n" + approvals + "\n[mcp_servers.gone]\ncommand = 'gone'\n",
	})
	testkit.Lacks(t, p.Read("pipeline.hcl"), "approval_mode")
	p.Write("pipeline.hcl", "server \"pw\" { command = \"new\" }\ntarget \"codex\" {}\n")
	settle(p)
	if got, want := p.Read(".codex/config.toml"), "[mcp_servers.pw]\ncommand = \"new\"\n\n"+approvals; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEveryFeatureOfAServerSurvives(t *testing.T) {
	files := map[string]string{
		".vscode/mcp.json": `{
  "inputs": [{"type": "promptString", "id": "key", "description": "The key", "password": true}],
  "servers": {"ask": {"type": "stdio", "command": "ask", "args": ["${input:key}", "$${env:A}", "%{x} \"é\""], "cwd": "${workspaceFolder}/sub", "dev": {"watch": "*.js"}}}
}`,
		".gemini/settings.json": `{"theme": "x", "mcpServers": {"g": {"httpUrl": "https://g.example/mcp", "timeout": 90000, "trust": true,
  "includeTools": ["a"], "excludeTools": ["b"], "oauth": {"enabled": true, "clientId": "me", "scopes": ["read"]}}}}`,
	}
	p, _ := initialise(t, files)
	pipeline := p.Read("pipeline.hcl")
	testkit.Contains(t, pipeline, `input("key")`, `input "key" {`, `"The key"`, `"sub"`, `watch = "*.js"`, `"1m30s"`, `trust = true`, `["a"]`, `["b"]`, `"me"`, `["read"]`)
	testkit.Lacks(t, pipeline, "source ")
	if got, want := list(t, p)["ask"].Args[1:], []string{"$${env.A}", `%{x} "é"`}; !cmp.Equal(got, want) {
		t.Errorf("args are %q, want %q", got, want)
	}
	settle(p)
	testkit.Contains(t, p.Read(".vscode/mcp.json"), files[".vscode/mcp.json"][:len(files[".vscode/mcp.json"])-3])
	testkit.Contains(t, p.Read(".gemini/settings.json"), files[".gemini/settings.json"][:len(files[".gemini/settings.json"])-2])
}

func TestSecretsMoveToPrivateFiles(t *testing.T) {
	const password = "canary $HOME 'a' \"b\" \\n #c\nline"
	quoted, _ := json.Marshal(password)
	p, output := initialise(t, map[string]string{".mcp.json": `{"mcpServers": {
  "db": {"command": "db", "args": ["--api-key", "canary-in-args"], "env": {"DB_PASSWORD": ` + string(quoted) + `, "LEVEL": "info"}},
  "docs": {"type": "http", "url": "https://a.example/mcp", "headers": {"Authorization": "Bearer canary-in-header"}}}}`})
	testkit.Contains(t, output, ".mcpipe/secrets/db.env", ".mcpipe/secrets/docs.env")
	testkit.Lacks(t, output+p.Read("pipeline.hcl")+p.Read("pipeline.lock.json"), "canary")
	servers := list(t, p, "--resolve")
	db, docs := servers["db"], servers["docs"]
	if db.Env["DB_PASSWORD"] != password || db.Args[1] != "canary-in-args" || docs.Headers["Authorization"] != "Bearer canary-in-header" {
		t.Errorf("the secrets came back as %+v", servers)
	}
	testkit.Lacks(t, p.Read(".mcpipe/secrets/db.env"), "canary-in-header")
	testkit.WantPrivate(t, p.Path(".mcpipe/secrets/db.env"))
	settle(p)
	testkit.Lacks(t, p.Read(".mcp.json"), "canary")

	testkit.NeedGit(t)
	for _, args := range [][]string{{"init", "-q"}, {"check-ignore", "-q", ".mcpipe/secrets/db.env"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = p.Dir, p.Env
		if err := git.Run(); err != nil {
			t.Errorf("git %q: %v", args, err)
		}
	}
}

func TestWhatNoBlockCanSayStaysInItsFile(t *testing.T) {
	files := map[string]string{
		".vscode/mcp.json": `{"servers": {
  "picked": {"command": "x", "args": ["${command:pick}"]},
  "both": {"command": "y", "envFile": "${workspaceFolder}/.env", "env": {"API_TOKEN": "canary-value"}},
  "odd": {"command": "z", "vendor": {"password": "canary-value"}},
  "off": {"command": "o", "disabled": true},
  "broken": {}}}`,
		".env":            "A=1\n",
		".cursor/rules/x": "",
	}
	p, output := initialise(t, files)
	testkit.Contains(t, output, `"picked" stays in this file`, `"both" stays in this file`, `"odd" stays in this file`, `"broken"`)
	testkit.Lacks(t, output+p.Read("pipeline.hcl"), "canary")
	settle(p)
	if servers := list(t, p); len(servers) != 4 || p.Read(".vscode/mcp.json") != files[".vscode/mcp.json"] {
		t.Errorf("got %v and\n%s", servers, p.Read(".vscode/mcp.json"))
	}
	testkit.Contains(t, p.Read(".cursor/mcp.json"), `"both"`)
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "picked", `"off"`, "canary")
}

func TestPluginsAndStorybook(t *testing.T) {
	p, _ := initialise(t, map[string]string{
		"plugins/notes/.claude-plugin/plugin.json":  `{"name": "notes", "mcpServers": {"db": {"command": "notes"}}}`,
		"plugins/plain/.claude-plugin/plugin.json":  `{"name": "plain"}`,
		"node_modules/x/.claude-plugin/plugin.json": `{"name": "x", "mcpServers": {"x": {"command": "x"}}}`,
		".storybook/main.js":                        "export default { stories: [] }",
		".mcp.json":                                 `{"mcpServers": {"db": {"command": "db"}}}`,
	})
	wantPipeline(t, p, `
source "claude-plugin" "plugin-notes" {
  path   = "plugins/notes"
  prefix = "plugin-notes-"
}

source "storybook" {}

server "db" {
  command = "db"
}

target "claude-code" {}
`)
	settle(p)
	testkit.Contains(t, p.Read(".mcp.json"), `"db"`, `"plugin-notes-db"`, `"storybook"`)
}

func TestUserScope(t *testing.T) {
	p, _ := initialise(t, map[string]string{
		"~/.claude.json":     `{"numStartups": 3, "mcpServers": {"a": {"command": "a"}}}`,
		"~/.cursor/mcp.json": `{"mcpServers": {"b": {"command": "b"}, "here": {"command": "c", "args": ["${workspaceFolder}"]}}}`,
		".mcp.json":          `{"mcpServers": {"project": {"command": "p"}}}`,
	}, "--user")
	testkit.Lacks(t, p.Read("pipeline.hcl")+p.Read("pipeline.lock.json"), `"project"`, p.Home)
	settle(p)
	testkit.Contains(t, p.Read("~/.claude.json"), `"numStartups": 3`, `"a"`, `"b"`)
	testkit.Lacks(t, p.Read("~/.claude.json"), `"here"`)
	testkit.Contains(t, p.Read("~/.cursor/mcp.json"), `"a"`, `"here": {"command": "c", "args": ["${workspaceFolder}"]}`)
	p.Write("pipeline.hcl", "")
	settle(p)
	testkit.Lacks(t, p.Read("~/.claude.json"), `"a"`, `"b"`)
}

func TestAnEmptyFolderGetsAStarterThatIsNeverOverwritten(t *testing.T) {
	p, _ := initialise(t, nil)
	settle(p)
	testkit.Contains(t, p.Read(".mcp.json"), `"example"`)
	p.Write("pipeline.hcl", "# mine")
	testkit.Contains(t, p.Run(1, "init").Stderr, "already exists")
	if p.Read("pipeline.hcl") != "# mine" {
		t.Error("the pipeline was overwritten")
	}

	// The entries of the deleted pipeline must not become servers that start themselves.
	if err := os.Remove(p.Path("pipeline.hcl")); err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, p.Run(0, "init").Stderr, "another pipeline")
	testkit.Lacks(t, p.Read("pipeline.hcl"), "--pipeline")
}

func TestABrokenFileStopsInit(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{".mcp.json": "{\n\"mcpServers\": oops}", ".cursor/mcp.json": `{"mcpServers": {"a": {"command": "a"}}}`})
	testkit.Contains(t, p.Run(1, "init").Stderr, ".mcp.json:2")
	if entries, _ := os.ReadDir(p.Dir); len(entries) != 2 {
		t.Errorf("init left %v", entries)
	}
}

func TestOnlyThePluginsOfClientsInUseStart(t *testing.T) {
	_, output := initialise(t, map[string]string{".cursor/mcp.json": "{}"}, "--log-level", "debug")
	testkit.Contains(t, output, "cursor: ")
	testkit.Lacks(t, output, "codex", "gemini", "claude-plugin", "storybook")
}

func TestABridgeInUserScopeIsNotImported(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": "server \"time\" { builtin = \"example\" }\ntarget \"cursor\" { scope = \"user\" }\n"})
	p.Run(0, "run")
	if err := os.Remove(p.Path("pipeline.hcl")); err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, p.Run(0, "init", "--user").Stderr, "another pipeline")
	testkit.Lacks(t, p.Read("pipeline.hcl"), "connect")
}

func TestARelativePathInUserScopeKeepsFollowingTheOpenProject(t *testing.T) {
	const entries = `{"mcpServers": {"files": {"command": "fs", "args": ["."]}}}`
	p, output := initialise(t, map[string]string{"~/.cursor/mcp.json": entries, "~/.claude.json": "{}"}, "--user")
	testkit.Contains(t, output, `"files" stays in this file`)
	settle(p)
	if got := p.Read("~/.cursor/mcp.json") + p.Read("~/.claude.json"); got != entries+"{}" {
		t.Errorf("the files are now %s", got)
	}
}

func TestAPluginsOwnFileIsNoTarget(t *testing.T) {
	p, _ := initialise(t, map[string]string{
		".claude-plugin/plugin.json": `{"name": "p", "mcpServers": {"s": {"command": "s"}}}`, ".claude/settings.json": "{}",
	})
	testkit.Lacks(t, p.Read("pipeline.hcl"), "claude-code")
}

func TestInstalledPluginsGoToTheOtherClients(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"~/notes/.mcp.json":       `{"notes": {"command": "notes"}}`,
		"~/off/.mcp.json":         `{"off": {"command": "off"}}`,
		"~/.claude/settings.json": `{"enabledPlugins": {"off@m": false}}`,
		"~/.claude.json":          "{}",
		"~/.cursor/mcp.json":      "{}",
	})
	index, _ := json.Marshal(map[string]any{"version": 2, "plugins": map[string][]map[string]string{
		"notes@m": {{"scope": "user", "installPath": p.Path("~/notes")}},
		"off@m":   {{"scope": "user", "installPath": p.Path("~/off")}},
	}})
	p.Write("~/.claude/plugins/installed_plugins.json", string(index))
	p.Run(0, "init", "--user")
	testkit.Contains(t, p.Read("pipeline.hcl"), "installed = true")
	settle(p)
	testkit.Contains(t, p.Read("~/.cursor/mcp.json"), `"notes"`)
	testkit.Lacks(t, p.Read("~/.cursor/mcp.json"), `"off"`)
	testkit.Lacks(t, p.Read("~/.claude.json"), "notes")
}

func TestOneNameKeptInTwoFilesHasOneSource(t *testing.T) {
	p, _ := initialise(t, map[string]string{
		".mcp.json":        `{"mcpServers": {"a": {"command": "shared", "vendor": {"password": "canary-value"}}}}`,
		".vscode/mcp.json": `{"servers": {"a": {"command": "x", "args": ["${command:pick}"]}}}`,
		".cursor/rules/x":  "",
	})
	testkit.Lacks(t, p.Read("pipeline.hcl"), `source "vscode"`, "override")
	settle(p)
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "shared")
	testkit.Contains(t, p.Read(".vscode/mcp.json"), "${command:pick}")
}

func TestADamagedLockFileStopsInitBeforeItWrites(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"pipeline.lock.json": "<<<<", ".mcp.json": `{"mcpServers": {"a": {"command": "a", "env": {"API_KEY": "canary-value"}}}}`,
	})
	testkit.Contains(t, p.Run(1, "init").Stderr, "pipeline.lock.json")
	if entries, _ := os.ReadDir(p.Dir); len(entries) != 2 {
		t.Errorf("init left %v", entries)
	}
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"~/.cursor/mcp.json": `{"mcpServers": {"mine": {"command": "x"}}}`})
	p.Dir = p.Home
	testkit.Contains(t, p.Run(1, "init").Stderr, "home folder", "mcpipe init -g")
	p.Run(0, "init", "--user")
	testkit.Contains(t, p.Read("pipeline.hcl"), `server "mine"`, `scope = "user"`)
}

func TestInitTakesAFolder(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"app/.mcp.json": `{"mcpServers": {"db": {"command": "x"}}}`})
	p.Run(0, "init", "app")
	testkit.Contains(t, p.Read("app/pipeline.hcl"), `server "db"`)
}

func TestServersThatShareAPromptKeepIt(t *testing.T) {
	const shared = `{"inputs": [{"id": "org", "type": "promptString", "description": "Your organisation"}],
		"servers": {"a": {"command": "a", "args": ["${input:org}"]}, "b": {"command": "b", "args": ["${input:org}"]}}}`
	p, output := initialise(t, map[string]string{".vscode/mcp.json": shared, ".cursor/mcp.json": "{}"})
	testkit.Contains(t, output, "shares a prompt")
	settle(p)
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "A_ORG", "B_ORG")
	if got := p.Read(".vscode/mcp.json"); got != shared {
		t.Errorf("VS Code's file is now\n%s", got)
	}
}
