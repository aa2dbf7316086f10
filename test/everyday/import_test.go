package everyday

import (
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const madeUpKey = "k3Yq8vN2xR7mP4wZ9tB6"

func (p project) addByHand(file, entry string) {
	p.Write(file, strings.Replace(p.Read(file), `"mcpServers": {`, `"mcpServers": {`+entry+",", 1))
}

func TestImport(t *testing.T) {
	p := newTeam(t)
	p.addByHand(".cursor/mcp.json", `"jira": {"command": "jira-mcp", "env": {"SITE": "${env:SITE}"}}`)
	p.addByHand(".mcp.json", `"crm": {"command": "crm-mcp", "env": {"API_KEY": "`+madeUpKey+`"}}`)
	testkit.Contains(t, p.run(0, "plan"), `server "jira" is in this file, but not in the pipeline`, `"crm"`, "mcpipe import")

	before := p.snapshot(p.Dir)
	testkit.Contains(t, p.run(1, "import", "jira", "cmr"), `no target's file has a hand-added entry "cmr"`)
	testkit.Equal(t, p.snapshot(p.Dir), before)

	p.run(0, "import", "jira")
	testkit.Equal(t, p.Read("pipeline.hcl"), team+"\nserver \"jira\" {\n  command = \"jira-mcp\"\n  env     = { SITE = env.SITE }\n}\n")
	testkit.Equal(t, p.Read(".cursor/mcp.json"), before[p.Path(".cursor/mcp.json")])
	said := p.run(0, "import") + p.run(0, "run")
	testkit.Contains(t, p.Read(".mcpipe/secrets/crm.env"), madeUpKey)
	testkit.Lacks(t, said+p.Read("pipeline.hcl")+p.Read(".mcp.json"), madeUpKey)
	testkit.Contains(t, p.Read(".mcp.json"), "jira-mcp", "db-mcp")
	testkit.Lacks(t, p.run(0, "plan"), "mcpipe import")
	testkit.Contains(t, p.run(0, "import"), "nothing to import")

	p.run(0, "remove", "jira")
	p.run(0, "run")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "jira")
}

func TestImportOfOneNameWithTwoMeanings(t *testing.T) {
	p := newTeam(t)
	p.addByHand(".mcp.json", `"jira": {"command": "first"}`)
	p.addByHand(".cursor/mcp.json", `"jira": {"command": "second"}`)
	testkit.Contains(t, p.run(0, "import"), "differs in command")
	p.run(0, "run")
	testkit.Lacks(t, p.Read(".mcp.json"), "second")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "first")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), `"jira-cursor"`, "second")
}

func TestImportLeavesWhatIsNotTheTeamsToTake(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"pipeline.hcl":         "target \"cursor\" { exclude = [\"kept\"] }\ntarget \"codex\" { scope = \"user\" }\n",
		".cursor/mcp.json":     `{"mcpServers": {"kept": {"command": "kept"}, "other": {"command": "npx", "args": ["mcpipe", "connect", "x", "--pipeline", "abc"]}}}`,
		".vscode/mcp.json":     `{"servers": {"unseen": {"command": "unseen"}}}`,
		"~/.codex/config.toml": "[mcp_servers.diary]\ncommand = \"diary\"\n",
	})
	testkit.Lacks(t, p.run(0, "plan"), "mcpipe import")
	testkit.Contains(t, p.run(0, "import"), "nothing to import", "leaves that name out", "another pipeline", "only if you name it", `target "vscode"`)
	p.run(1, "import", "kept")
	p.wantClean()
	p.run(0, "import", "diary")
	p.run(0, "run")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), `"diary"`, `"kept"`)
	testkit.Lacks(t, p.Read("pipeline.lock.json"), "codex")
}

func TestInitAndImportWithTheKeyring(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".mcp.json": `{"mcpServers": {"crm": {"command": "crm-mcp", "env": {"API_KEY": "` + madeUpKey + `"}}}}`})
	p.pipe("another project's", 0, "secret", "set", "CRM_API_KEY")
	said := p.run(0, "init", "--keyring") + p.run(0, "run")
	p.addByHand(".mcp.json", `"web": {"type": "http", "url": "https://web.example.com/mcp", "headers": {"Authorization": "Bearer web`+madeUpKey+`"}}`)
	said += p.run(0, "import", "--keyring") + p.run(0, "run")

	testkit.Contains(t, p.Read("pipeline.hcl"), `API_KEY = secret("CRM_API_KEY_2")`, `"Bearer ${secret("WEB_AUTHORIZATION")}"`)
	for _, content := range p.snapshot(p.Dir) {
		testkit.Lacks(t, said+content, madeUpKey)
	}
	testkit.Contains(t, p.run(0, "list", "--resolve", "--json"), `"`+madeUpKey, "Bearer web"+madeUpKey)
}

func TestAddASnippet(t *testing.T) {
	p := newTeam(t)
	readme := "Add this:\n\n```json\n" + `{"mcpServers": {
		"crm": {"command": "npx", "args": ["-y", "crm-mcp", "${workspaceFolder}"], "env": {"API_KEY": "` + madeUpKey + `"}},
		"web": {"url": "https://web.example.com/mcp", "headers": {"X-Team": "<your team>", "Authorization": "Bearer <YOUR_TOKEN>"}}
	}}` + "\n```\n"
	said := p.pipe(readme, 0, "add", "-")
	testkit.Contains(t, said, "the variable API_KEY", "placeholder")
	testkit.Contains(t, p.Read("pipeline.hcl"), team, `["-y", "crm-mcp", project_root]`, "API_KEY = env.API_KEY", `"Bearer ${env.WEB_AUTHORIZATION}"`)
	testkit.Lacks(t, said+p.Read("pipeline.hcl"), madeUpKey)
	testkit.Lacks(t, p.Read(".mcp.json"), "crm")
	p.commit()

	p.Write("~/snippet.toml", "[mcp_servers.time]\ncommand = \"uvx\"\n")
	p.run(0, "add", "--local", "--name", "clock", p.Path("~/snippet.toml"))
	testkit.Contains(t, p.Read("pipeline.local.hcl"), `server "clock"`)

	for snippet, want := range map[string]string{
		"Install it and enjoy.":                                             "stdin:1: this is no snippet",
		"{\n\"mcpServers\": {\"a\": {\"command\" \"a\"}}}":                  "stdin:2:",
		`{"mcpServers": {"new": {"command": "a"}, "db": {"command": "b"}}}`: `pipeline.hcl:4: the pipeline already has "db"`,
	} {
		testkit.Contains(t, p.pipe(snippet, 1, "add", "-"), want)
	}
	testkit.Contains(t, p.run(1, "add", "missing.json"), "cannot read the snippet")
	p.wantClean()
}
