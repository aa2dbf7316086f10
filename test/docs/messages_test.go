package docs_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// A mishap brings about some of the messages that the troubleshooting page lists.
type mishap struct {
	files    files
	commands []string
}

func mishaps(t *testing.T) []mishap {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	pipeline := func(blocks ...string) files { return files{"pipeline.hcl": strings.Join(blocks, "\n")} }
	const db, cursor = `server "db" { command = "npx" }`, `target "cursor" {}`
	return []mishap{
		{nil, []string{"mcpipe run"}},
		{
			pipeline(`server "ends" { command = "node" }`, `server "crm" { url = "https://crm.example.com/mcp" }`, `server "tls" { url = "`+untrusted.URL+`" }`),
			[]string{"mcpipe probe", "mcpipe probe crm --timeout 1ns"},
		},
		{
			pipeline(`server "db" {`, `command = "npx"`, `args = [env.UNSET, secret("unset")]`, `}`, cursor, `target "claude-code" {}`),
			[]string{"git init -q", "mcpipe run", "mcpipe doctor --no-start"},
		},
		{pipeline(db, cursor), []string{"mcpipe run", "mcpipe disable db --local"}},
		{files{".cursor/mcp.json": `{"mcpServers": {"db": {"command": "edited"}}}`}, []string{"mcpipe run"}},
		{files{".cursor/mcp.json": "{"}, []string{"mcpipe run"}},
		{pipeline(`server "docs" { url = "https://wiki.example.com/mcp" }`, `policy { allow = ["npm:@acme/*"] }`), []string{"mcpipe run"}},
		{pipeline("<<<<<<< ours", db, "=======", ">>>>>>> theirs"), []string{"mcpipe run"}},
		{pipeline(`include "company" { git = "https://git.example.com/mcp.git" }`), []string{"mcpipe run --offline"}},
		{files{"pipeline.lock.json": `{"version": 99}`}, []string{"mcpipe run"}},
	}
}

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addMocks(installStandIns(t))
	var printed strings.Builder
	for _, m := range mishaps(t) {
		for name, content := range m.files {
			w.save(name, content)
		}
		for _, command := range m.commands {
			printed.WriteString(w.run(command))
		}
	}
	var quoted int
	for _, table := range regexp.MustCompile(`(?m)^\| Message \|.*\n(\|.*\n)+`).FindAllString(read(t, "docs/troubleshooting.md"), -1) {
		for _, message := range regexp.MustCompile("(?m)^\\| `([^`]+)`").FindAllStringSubmatch(table, -1) {
			quoted++
			if !strings.Contains(printed.String(), message[1]) {
				t.Errorf("no mishap prints %q", message[1])
			}
		}
	}
	if quoted == 0 || t.Failed() {
		t.Errorf("the page quotes %d messages, and the mishaps print:\n%s", quoted, &printed)
	}
}
