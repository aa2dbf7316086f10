package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/managed"
)

func TestURLPatternsMatchByParts(t *testing.T) {
	for pattern, addresses := range map[string]map[string]bool{
		"https://*.acme.example/*": {
			"https://a.acme.example": true, "HTTPS://A.Acme.Example.:443/mcp?x=1": true,
			"https://acme.example.evil.test/": false, "https://a.acme.example@evil.test/": false, "https://evil.test/a.acme.example/": false,
			"https://evil.test?a.acme.example/": false, "http://a.acme.example/": false, "https://a.acme.example:8443/": false,
		},
		"https://acme.example":       {"https://acme.example/any/path": true},
		"https://acme.example/":      {"https://acme.example": true, "https://acme.example/mcp": false},
		"https://acme.example/mcp":   {"https://acme.example/mcp#x": true, "https://acme.example/%6dcp": true, "https://acme.example/mcp?x": false},
		"https://acme.example/mcp/*": {"https://acme.example/x/../mcp/a": true, "https://acme.example/mcp/../x": false},
		"*://localhost:*/*":          {"http://localhost:6006/mcp": true, "https://localhost/": true},
		"https://bücher.example/*":   {"https://xn--bcher-kva.example/": true},
		"http://[::1]:80/*":          {"http://[::1]/mcp": true},
	} {
		for address, want := range addresses {
			if got := matchesURL(pattern, address); got != want {
				t.Errorf("%s against %s: got %t", pattern, address, got)
			}
		}
	}
}

func TestManagedListsAreReadAsTheClientsReadThem(t *testing.T) {
	t.Setenv("TEAM", "blue")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	const (
		byName  = `{"allowedMcpServers": [{"serverName": "db"}, {"serverCommand": ["run", "${TEAM}"]}]`
		widened = `{"allowedMcpServers": [{"serverCommand": ["own"]}]}`
	)
	for name, test := range map[string]struct {
		client string
		files  map[string]string
		// outcomes is keyed by a server's name, followed by its URL or its command line.
		outcomes map[string]managed.Outcome
	}{
		"a command item ends names for local servers": {"claude-code", map[string]string{managedSettings: byName + "}", ".claude/settings.json": widened},
			map[string]managed.Outcome{"db https://x.example": managed.Allowed, "db other": managed.NotListed, "x run blue": managed.Allowed, "x own": managed.Allowed}},
		"the lock keeps a user's list out": {"claude-code",
			map[string]string{managedSettings: "\ufeff" + byName + `, "allowManagedMcpServersOnly": true}`, ".claude/settings.json": widened},
			map[string]managed.Outcome{"x own": managed.NotListed}},
		"an empty list": {"copilot", map[string]string{managedSettings: `{"allowedMcpServers": {"overridable": []}}`}, map[string]managed.Outcome{"x y": managed.NotListed}},
		"a deny-list alone": {"claude-code", map[string]string{"managed-settings.d/a.json": `{"deniedMcpServers": [{"serverName": "bad"}]}`, "managed-settings.d/a.txt": "{"},
			map[string]managed.Outcome{"bad y": managed.Denied, "x y": managed.Allowed}},
		"the administrator's servers": {"claude-code", map[string]string{
			managedSettings:  `{"allowedMcpServers": []}`,
			claudeManagedMCP: `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b", "args": ["${TEAM}"]}}}`,
		}, map[string]managed.Outcome{"a a": managed.Allowed, "a z": managed.Replaced, "b b blue": managed.NotListed, "c c": managed.NotDefined}},
		"name and identity": {"codex", map[string]string{codexRequirements: `
[mcp_servers]
any.identity = { command = "node" }
args.identity.command = { executable = "npx", args = [{ match = "prefix", value = "@acme/" }, { match = "regex", expression = "a|b" }] }
url.identity = { url = { match = "prefix", value = "https://acme.example/" } }
`}, map[string]managed.Outcome{
			"any node x": managed.Allowed, "other node": managed.NotListed, "args npx @acme/db b": managed.Allowed, "args npx @acme/db ab": managed.NotListed,
			"args npx @acme/db": managed.NotListed, "url https://acme.example/x": managed.Allowed, "url https://acme.example.evil.test": managed.NotListed,
		}},
		"both of Gemini's files": {"gemini", map[string]string{geminiSettings: `{"mcp": {"allowed": ["a", "b"]}}`, "system-defaults.json": `{"mcp": {"allowed": ["a"]}}`},
			map[string]managed.Outcome{"a x": managed.Allowed, "b x": managed.NotListed}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			all := managedIn(systemFolders{dir, dir, dir, dir})
			client := all[slices.IndexFunc(all, func(c managed.Client) bool { return c.Name == test.client })]
			if lists, err := client.Read(dir, dir); lists != nil || err != nil {
				t.Fatalf("an empty folder gives %v, %v", lists, err)
			}
			for file, content := range test.files {
				path := filepath.Join(dir, file)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			lists, err := client.Read(dir, dir)
			if err != nil {
				t.Fatal(err)
			}
			for line, want := range test.outcomes {
				words := strings.Fields(line)
				server := managed.Server{Name: words[0], Command: words[1:]}
				if strings.HasPrefix(words[1], "https:") {
					server = managed.Server{Name: words[0], URL: words[1]}
				}
				if got := lists.Judge(server).Outcome; got != want {
					t.Errorf("%s: got outcome %d, want %d", line, got, want)
				}
			}
		})
	}
}

// BenchmarkNoManagedFiles is what every bridge pays on a machine without any.
func BenchmarkNoManagedFiles(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		for _, client := range managedIn(systemFolders{dir, dir, dir, dir}) {
			if lists, err := client.Read(dir, dir); lists != nil || err != nil {
				b.Fatal(lists, err)
			}
		}
	}
}
