package sources

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	start  = "# ours\r\ntarget   \"claude-code\" {} // odd spacing, and no last line end"
	canary = "canary-5d1f0b7e93ac"
)

func newProject(t *testing.T) *testkit.Project {
	return testkit.NewProject(t, map[string]string{"pipeline.hcl": start})
}

// snapshot holds the project's files and the cache's.
func snapshot(p *testkit.Project) map[string]string {
	files := map[string]string{}
	for _, top := range []string{"./", "~/.cache/"} {
		_ = fs.WalkDir(os.DirFS(p.Path(top)), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(path, "/replies/") {
				files[top+path] = p.Read(top + path)
			}
			return err // there may be no cache yet
		})
	}
	return files
}

// refused checks that a command fails with a message, and changes nothing.
func refused(t *testing.T, p *testkit.Project, code int, message string, args ...string) {
	t.Helper()
	before := snapshot(p)
	result := p.Run(code, args...)
	testkit.Contains(t, result.Stderr, message)
	testkit.Lacks(t, result.Stdout+result.Stderr, canary)
	if after := snapshot(p); !maps.Equal(before, after) {
		t.Errorf("mcpipe %q changed %v to %v", args, before, after)
	}
}

func crm(version string) string {
	return fmt.Sprintf(`{"name": "com.example/crm-mcp", "version": %q, "description": "Customers \u001b[31m", "remotes": [{"type": "streamable-http",
		"url": "https://{region}.example.com/v%[1]s", "headers": [{"name": "X-Key", "isRequired": true, "isSecret": true}]}]}`, version)
}

func TestRegistryFromSearchToRemove(t *testing.T) {
	t.Parallel()
	remote, p := sourcetest.NewRegistry(t, crm("1.0.0")), newProject(t)
	p.Env = append(p.Env, "MCPIPE_REGISTRY="+remote.URL)

	found := p.Run(0, "search", "crm").Stdout
	testkit.Contains(t, found, "com.example/crm-mcp", "1.0.0", "remote", "Customers")
	testkit.Lacks(t, found, "\x1b")
	testkit.Contains(t, p.Run(0, "search", "nothing", "--json").Stdout, `"servers": []`)

	refused(t, p, 1, "--set region=VALUE", "add", "com.example/crm-mcp")
	added := p.Run(0, "add", "com.example/crm-mcp", "--set", "region=eu", "--set", "X-Key="+canary)
	testkit.Contains(t, added.Stdout, "https://eu.example.com/v1.0.0")
	testkit.Contains(t, p.Read("pipeline.lock.json"), `"com.example/crm-mcp from `+remote.URL+`": "1.0.0"`)

	remote.Publish(crm("2.0.0"))
	asked := remote.Requests()
	p.Run(0, "run")
	p.Run(0, "check")
	testkit.Contains(t, p.Read(".mcp.json"), "/v1.0.0", "${CRM_X_KEY}")
	testkit.Lacks(t, fmt.Sprint(snapshot(p), added), canary)
	if remote.Requests() != asked {
		t.Error("a warm cache did not keep run and check off the network")
	}

	refused(t, p, 1, `Did you mean "crm"`, "update", "cmr")
	testkit.Contains(t, p.Run(0, "update", "crm").Stdout, "1.0.0  2.0.0", "- https://eu.example.com/v1.0.0", "+ https://eu.example.com/v2.0.0")
	testkit.Contains(t, p.Run(0, "update").Stdout, "No pin moved")
	p.Run(3, "check")
	remote.Mark("com.example/crm-mcp", "deleted", "malware")
	refused(t, p, 1, "malware", "update")

	if err := os.RemoveAll(p.Path("~/.cache/mcpipe")); err != nil {
		t.Fatal(err)
	}
	refused(t, p, 1, "com.example/crm-mcp 2.0.0 is not in the cache", "list", "--offline")

	p.Run(0, "remove", "crm")
	if got := p.Read("pipeline.hcl"); got != start {
		t.Errorf("the pipeline is now %q", got)
	}
	p.Run(0, "run")
	testkit.Lacks(t, fmt.Sprint(snapshot(p)), "example.com")
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	remote, p := sourcetest.NewRegistry(t, crm("1.0.0")), newProject(t)
	p.Env = append(p.Env, "MCPIPE_REGISTRY="+remote.URL, "PATH="+t.TempDir())
	p.Write("pipeline.hcl", "source \"vscode\" {}\nserver \"taken\" { command = \"x\" }\n")
	p.Write(".vscode/mcp.json", `{"servers": {"loaded": {"command": "x"}}}`)

	refused(t, p, 2, "name one server", "add")
	refused(t, p, 2, "unknown", "add", "--evil")
	refused(t, p, 1, "not the name of a package", "add", "npm:--registry=x")
	refused(t, p, 1, "do not begin with a program", "add", "--", "-x")
	refused(t, p, 1, "cannot be a server's name", "add", "--name=-x", "--", "x")
	refused(t, p, 1, "cannot tell what", "add", "memory")
	refused(t, p, 1, "has no server com.example/none", "add", "com.example/none")
	refused(t, p, 1, "no version 9", "add", "com.example/crm-mcp@9")
	refused(t, p, 1, "--header has no use", "add", "--header", "A: b", "--", "x")
	refused(t, p, 1, "not its value", "add", remote.URL, "--token-env", canary)
	refused(t, p, 1, "already has", "add", "--", "taken")
	refused(t, p, 1, "already gives", "add", "--", "loaded")
	refused(t, p, 1, "offline", "add", "--offline", "npm:x")
	refused(t, p, 1, "exclude", "remove", "loaded")
	for ref, where := range map[string]string{"npm:x": "nodejs.org", "pip:x": "astral.sh", "nuget:x": "dotnet.microsoft.com", "docker:x": "docker.com"} {
		refused(t, p, 1, where, "add", ref)
	}
	remote.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	refused(t, p, 1, "did not answer within", "add", "com.example/crm-mcp", "--timeout", "50ms")
	remote.Close()
	refused(t, p, 1, "cannot reach", "search", "crm")
}

func TestAddProbesOnlyOnConsent(t *testing.T) {
	t.Parallel()
	tools := server.NewMCPServer("notes", "1")
	tools.AddTool(mcp.NewTool("read_note"), nil)
	handler, calls := server.NewStreamableHTTPServer(tools), make(chan string, 100)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- r.Header.Get("Authorization")
		handler.ServeHTTP(w, r)
	}))
	defer remote.Close()
	p := newProject(t)

	p.Run(0, "add", remote.URL+"/mcp")
	if len(calls) > 0 {
		t.Fatal("it was probed without consent")
	}
	result := p.Run(0, "add", remote.URL+"/mcp", "--name", "notes", "--header", "Authorization: Bearer "+canary, "--probe", "--json")
	testkit.Contains(t, result.Stdout, "read_note", `"status": "ok"`)
	testkit.Contains(t, <-calls, canary)
	testkit.Contains(t, p.Read("pipeline.hcl"), `"Bearer ${env.NOTES_AUTHORIZATION}"`)
	testkit.Lacks(t, fmt.Sprint(snapshot(p), result), canary)

	testkit.Contains(t, p.Run(1, "add", "--probe", "--", "no-such-program").Stderr, "mcpipe remove no-such-program")
}

func TestAddFromASubfolderKeepsRelativePaths(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.Write("tools/db.js", "")
	cmd := p.Command("add", "--", "node", "db.js")
	cmd.Dir = p.Path("tools")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	testkit.Contains(t, strings.Join(strings.Fields(p.Read("pipeline.hcl")), " "), `server "db" { command = "node" args = ["db.js"] cwd = "tools" }`)
}

func TestUpdateMovesOnlyTheNamedSource(t *testing.T) {
	t.Parallel()
	plugin := func(version string) map[string]string {
		return map[string]string{
			".claude-plugin/marketplace.json": `{"name": "m", "plugins": [{"name": "b", "source": "./b"}]}`,
			"a/.mcp.json":                     `{"first": {"command": "a-` + version + `"}}`,
			"b/.mcp.json":                     `{"second": {"command": "b-` + version + `", "args": ["${CLAUDE_PLUGIN_ROOT}/s.js"]}}`,
		}
	}
	repo, p := sourcetest.NewRepository(t, plugin("old")), newProject(t)
	p.Write("pipeline.hcl", fmt.Sprintf(`source "claude-plugin" "a" {
  git    = %q
  subdir = "a"
}
source "claude-plugin" "b" {
  marketplace = %[1]q
  plugin      = "b"
}
target "claude-code" {}
`, repo.URL))
	p.Run(0, "run")
	testkit.Lacks(t, p.Read("pipeline.lock.json")+p.Read(".mcp.json"), p.Home, repo.Dir)
	commit := repo.Commit(plugin("new"))
	testkit.Contains(t, p.Run(0, "update", "first").Stdout, commit, "- a-old", "+ a-new")
	testkit.Contains(t, p.Run(0, "list", "--offline").Stdout, "a-new", "b-old")
	testkit.Contains(t, p.Run(0, "update", "--json").Stdout, `"name": "b"`, `"command": "b-new"`)
}

func TestPluginAndGitHubReachClients(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"pipeline.hcl":                 "source \"claude-plugin\" { path = \"p\" }\nsource \"github\" {}\nsource \"vscode\" {}\ntarget \"cursor\" {}\n",
		"p/.claude-plugin/plugin.json": `{"name": "tools", "version": "3.1.4", "description": "Our tools"}`,
		"p/.mcp.json":                  `{"own": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/s.js"]}}`,
		".vscode/mcp.json":             `{"servers": {"gh": {"type": "http", "url": "https://api.githubcopilot.com/mcp"}}}`,
	})
	p.Run(0, "run")
	written := p.Read(".cursor/mcp.json")
	testkit.Contains(t, written, `"connect", "own"`, `"github"`, "Bearer ${env:GITHUB_TOKEN}")
	testkit.Lacks(t, written, `"gh"`, p.Dir)
	testkit.Contains(t, p.Run(0, "explain", "own").Stdout, p.Dir+"/p/s.js", "tools", "3.1.4", "Our tools")
}

func TestAddIgnoresThePinOfABlockDeletedByHand(t *testing.T) {
	t.Parallel()
	remote, p := sourcetest.NewRegistry(t, crm("1.0.0")), newProject(t)
	add := []string{"add", "com.example/crm-mcp", "--registry", remote.URL, "--set", "region=eu"}
	p.Run(0, add...)
	p.Write("pipeline.hcl", start)
	remote.Publish(crm("2.0.0"))
	p.Run(0, add...)
	testkit.Contains(t, p.Read("pipeline.lock.json"), `"com.example/crm-mcp from `+remote.URL+`": "2.0.0"`)
}

func TestUpdateAndRemoveTakeTheRegistrysName(t *testing.T) {
	t.Parallel()
	const name = "com.example/crm-mcp"
	remote, p := sourcetest.NewRegistry(t, crm("1.0.0")), newProject(t)
	p.Run(0, "add", name, "--registry", remote.URL, "--set", "region=eu")
	remote.Publish(crm("2.0.0"))
	testkit.Contains(t, p.Run(0, "update", name).Stdout, "1.0.0  2.0.0")
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\noverride \"crm\" { enabled = false }\n")
	testkit.Contains(t, p.Run(0, "remove", name).Stderr, `the override of "crm" is still here`)
}

func TestRemoveKeepsThePinOfASourceThatMovesUp(t *testing.T) {
	t.Parallel()
	other := func(version string) string { return strings.Replace(crm(version), "crm-mcp", "other", 1) }
	remote, p := sourcetest.NewRegistry(t, crm("1.0.0"), other("1.0.0")), newProject(t)
	const block = "source \"registry\" {\n  name = %q\n  url = %q\n}\n"
	p.Write("pipeline.hcl", fmt.Sprintf(block+block, "com.example/crm-mcp", remote.URL, "com.example/other", remote.URL))
	p.Run(0, "run")
	remote.Publish(other("2.0.0"))
	p.Run(0, "remove", "com.example/crm-mcp")
	testkit.Contains(t, p.Run(0, "list").Stdout, "/v1.0.0")
}
