//go:build external && linux

package clients

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestClaudeCodeStartsAPluginsServer(t *testing.T) {
	s := newScene(t, map[string]string{
		"pipeline.hcl":               "source \"claude-plugin\" { path = \"plugins/notes\" }\ntarget \"claude-code\" {}\n",
		"docs/.keep":                 "",
		"plugins/notes/server/.keep": "",
		"plugins/notes/.claude-plugin/plugin.json": `{"name": "notes", "version": "1.0.0"}`,
		"plugins/notes/.mcp.json": `{"notes": {
			"command": "RECORDER",
			"args": ["LOGS", "notes", "${CLAUDE_PLUGIN_ROOT}/notes.db", "${CLAUDE_PROJECT_DIR}"],
			"env": {"TOKEN": "${NOTES_TOKEN}", "LEVEL": "${NOTES_LEVEL:-info}"},
			"cwd": "${CLAUDE_PLUGIN_ROOT}/server"
		}}`,
	})
	s.Env = append(s.Env, "NOTES_TOKEN=made-up-token")
	claude := programFor("claude-code")
	claude.trust(s.Project)
	s.Run(0, "run")

	if _, connected := claude.connect(t, s.Project, "docs")["notes"]; !connected {
		t.Error("Claude Code did not connect")
	}
	r, plugin := s.handshake(t, "notes"), s.Path("plugins/notes")
	want := []string{plugin + "/notes.db", s.Dir, plugin + "/server", "made-up-token", "info", plugin}
	got := append(r.Args, r.Cwd, r.variable("TOKEN"), r.variable("LEVEL"), r.variable("CLAUDE_PLUGIN_ROOT"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-declared +received)\n%s", diff)
	}
}
