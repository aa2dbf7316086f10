package sources

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	standardSchemas = "https://agent-plugins.org/schemas/1.0.0/"
	pluginCatalog   = ".claude-plugin/marketplace.json"
)

// inEachFormat gives one plugin's own files in the five formats. PROGRAM stands for its server's file, which ends unless it finds notes.db.
func inEachFormat() map[string]map[string]string {
	return map[string]map[string]string{
		"standard": {
			"plugin.json": `{"$schema": "` + standardSchemas + `plugin.schema.json", "name": "notes"}`,
			"mcp.json": `{"$schema": "` + standardSchemas + `mcp.schema.json", "mcpServers": {"notes": {"type": "stdio",
				"command": "./bin/PROGRAM", "args": ["-needs-file", "notes.db", "-needs", "PLUGIN_ROOT PLUGIN_DATA"]}}}`,
		},
		"claude": {
			".claude-plugin/plugin.json": `{"name": "notes"}`,
			".mcp.json":                  `{"notes": {"command": "${CLAUDE_PLUGIN_ROOT}/bin/PROGRAM", "args": ["-needs-file", "${CLAUDE_PLUGIN_ROOT}/notes.db"]}}`,
		},
		"codex": {
			".codex-plugin/plugin.json": `{"name": "notes", "skills": "./skills/", "mcpServers": "./.mcp.json"}`,
			".mcp.json":                 `{"mcpServers": {"notes": {"command": "./bin/PROGRAM", "args": ["-needs-file", "notes.db"], "cwd": "."}}}`,
		},
		"cursor": {
			".cursor-plugin/plugin.json": `{"name": "notes"}`,
			"mcp.json":                   `{"mcpServers": {"notes": {"command": "${CURSOR_PLUGIN_ROOT}/bin/PROGRAM", "args": ["-needs-file", "${CURSOR_PLUGIN_ROOT}/notes.db"]}}}`,
		},
		"gemini": {
			"gemini-extension.json": `{"name": "notes", "version": "1.0.0", "mcpServers": {"notes": {
				"command": "${extensionPath}${/}bin${/}PROGRAM", "args": ["-needs-file", "notes.db"], "cwd": "${extensionPath}"}}}`,
		},
	}
}

func skillNamed(name string) string {
	return "---\nname: " + name + "\ndescription: How to " + name + " notes.\n---\nUse the server.\n"
}

func TestOnePluginInEachFormat(t *testing.T) {
	t.Parallel()
	server := testkit.Build(t, "./internal/testing/mcptest/fakeserver")
	for format, files := range inEachFormat() {
		t.Run(format, func(t *testing.T) {
			p := testkit.NewProject(t, map[string]string{
				"pipeline.hcl":            "source \"agent-plugin\" { path = \"p\" }\nskills {}\ntarget \"claude-code\" {}\ntarget \"codex\" {}\n",
				"p/notes.db":              "",
				"p/skills/find/SKILL.md":  skillNamed("find"),
				"p/skills/write/SKILL.md": skillNamed("write"),
			})
			for name, content := range files {
				p.Write("p/"+name, strings.ReplaceAll(content, "PROGRAM", filepath.Base(server)))
			}
			testkit.Install(t, server, p.Path("p/bin/fakeserver"))
			testkit.Lacks(t, p.Run(0, "run").Stderr, "warning")
			written := p.Read(".mcp.json") + p.Read(".codex/config.toml")
			testkit.Contains(t, written, `"notes"`, "[mcp_servers.notes]")
			testkit.Lacks(t, written, p.Dir)
			for _, folder := range []string{".claude/skills/", ".agents/skills/"} {
				testkit.Contains(t, p.Read(folder+"find/SKILL.md")+p.Read(folder+"write/SKILL.md"), skillNamed("find"), skillNamed("write"))
			}
			testkit.Contains(t, p.Run(0, "probe").Stdout, "echo")
			if _, err := os.Stat(p.Path("~/.agents/plugins/data/notes-inline")); format == "standard" && err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAddAPlugin(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		pluginCatalog:                 `{"name": "m", "plugins": [{"name": "db", "source": "./db"}, {"name": "tips", "source": "./tips"}]}`,
		"db/.mcp.json":                `{"read": {"command": "reader", "args": ["${user_config.region}"], "env": {"K": "${user_config.api_key}"}}, "write": {"command": "writer"}}`,
		"tips/skills/advise/SKILL.md": skillNamed("advise"),
	}
	market := sourcetest.NewRepository(t, files)
	p := newProject(t)
	for name, content := range files {
		p.Write("tools/market/"+name, content)
	}
	refused(t, p, 1, `Did you mean "tips"`, "add", "tps@tools/market")
	refused(t, p, 1, `no marketplace "nowhere"`, "add", "db@nowhere")
	refused(t, p, 1, "cannot tell what", "add", "db@1.2.3")
	refused(t, p, 1, "holds a secret", "add", "db@https://u:"+canary+"@127.0.0.1/m.git")
	refused(t, p, 1, "--env has no use", "add", "db@tools/market", "--env", "A=b")

	result := p.Run(0, "add", "db@"+market.URL+"#main", "--set", "region=eu", "--set", "api_key="+canary)
	testkit.Contains(t, result.Stdout, `source "agent-plugin" "db"`, `"main"`, "read runs: reader eu", "write runs: writer", "DB_API_KEY")
	testkit.Lacks(t, p.Read("pipeline.hcl")+result.Stdout+result.Stderr, canary)
	testkit.Contains(t, p.Read("pipeline.lock.json"), market.Git("rev-parse", "HEAD"))
	testkit.Contains(t, p.Run(0, "add", "tips@tools/market", "--probe").Stdout, `"./tools/market"`, "adds no server")

	p.Run(0, "remove", "tips")
	p.Run(0, "remove", "db")
	if got := p.Read("pipeline.hcl"); got != start {
		t.Errorf("the pipeline is now %q", got)
	}
}

func TestUpdateSeesNoChangeInAPluginsReadme(t *testing.T) {
	t.Parallel()
	repo := sourcetest.NewRepository(t, inEachFormat()["claude"])
	p := testkit.NewProject(t, map[string]string{"pipeline.hcl": "source \"claude-plugin\" { git = \"" + repo.URL + "\" }\n" + start})
	p.Run(0, "run")
	repo.Commit(map[string]string{"README.md": "New words."})
	var updated struct{ Pins, Servers []json.RawMessage }
	if err := json.Unmarshal([]byte(p.Run(0, "update", "--json").Stdout), &updated); err != nil {
		t.Fatal(err)
	}
	if len(updated.Pins) != 1 || len(updated.Servers) != 0 {
		t.Errorf("the pins that moved are %s, and the servers that changed are %s", updated.Pins, updated.Servers)
	}
}

func TestABrokenInstalledPluginKeepsItsEntries(t *testing.T) {
	t.Parallel()
	const frail = "~/.claude/skills/frail/.claude-plugin/plugin.json"
	p := testkit.NewProject(t, map[string]string{
		"pipeline.hcl": "source \"claude-plugin\" { installed = true }\ntarget \"cursor\" { scope = \"user\" }\n",
		frail:          `{"name": "frail", "mcpServers": {"kept": {"command": "x"}}}`,
	})
	p.Run(0, "run")
	p.Write(frail, "{")
	p.Write("~/.claude/skills/sound/.claude-plugin/plugin.json", `{"name": "sound", "mcpServers": {"added": {"command": "y"}}}`)
	testkit.Contains(t, p.Run(0, "run").Stderr, "frail@skills-dir is skipped")
	testkit.Contains(t, p.Read("~/.cursor/mcp.json"), `"kept"`, `"added"`)
}
