package pipeline_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestSecretsOfAPrivateFileAreNotCopied(t *testing.T) {
	const random = "canary7Hk29dLm4Pw0Xc5Vb3Nn6Tt"
	p := project(t, `source "claude-code" { scope = "user" }`+"\n"+cursor, nil)
	p.Write("~/.claude.json", `{"mcpServers": {
  "beside":  {"command": "x", "args": ["postgres://${USER}:canary1@db/x"]},
  "after":   {"command": "x", "env": {"API_TOKEN": "${USER}:canary2"}},
  "default": {"command": "x", "args": ["postgres://me:${P:-canary3}@db/x"]},
  "suffix":  {"command": "x", "env": {"API_KEY_PROD": "canary4"}},
  "dsn":     {"command": "x", "args": ["root:canary5@tcp(db:3306)/x"]},
  "ado":     {"command": "x", "env": {"DB": "Server=a; Password = canary6;"}},
  "quoted":  {"command": "x", "args": ["\"{\\\"braveApiKey\\\":\\\"canary7\\\"}\""]},
  "dash":    {"command": "x", "args": ["--api-key", "-`+random+`"]},
  "webhook": {"command": "x", "env": {"HOOK": "https://hooks.example/services/T0/B0/`+random+`"}},
  "path":    {"type": "http", "url": "https://mcp.example/s/`+random+`/mcp"},
  "commit":  {"command": "x", "args": ["git+https://git.example/a@3f786850e387550fdab836ed7e6dc881de23001b"]}
}}`)
	result := p.Run(0, "run")
	written := p.Read(".cursor/mcp.json")
	testkit.Lacks(t, written+p.Read("pipeline.lock.json")+result.Stdout+result.Stderr+p.Run(0, "list", "--json").Stdout, "canary")
	testkit.Contains(t, written, "3f786850e387550fdab836ed7e6dc881de23001b")
}

func TestSensitiveAndNonsensitiveOverruleTheHeuristic(t *testing.T) {
	const public = "AIzaOpenToAll0123456789abcdefghijklmn"
	p := project(t, `
server "hidden" {
  command = "x"
  args    = ["db", sensitive("canary-word"), "--pin=${sensitive("123")}"]
}
server "variable" {
  command = "canary-value"
  env     = { A = sensitive(env.A) }
}
server "open" {
  command = "x"
  env     = { PASSWORD = nonsensitive("guest"), MAPS = "key=${nonsensitive("`+public+`")}&user=${env.A}" }
}
`+claude, nil)
	p.Env = append(p.Env, "A=canary-value")
	planned := p.Run(0, "plan")
	testkit.Contains(t, planned.Stdout, `"guest"`, public)
	result := p.Run(0, "run")
	testkit.Lacks(t, p.Read(".mcp.json")+planned.Stdout+result.Stdout+result.Stderr, "canary-word", "--pin")
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "open", "env"), `{"MAPS":"key=`+public+`&user=${A}","PASSWORD":"guest"}`)
	servers := list(t, p)
	testkit.Equal(t, servers["hidden"].Args, []string{"db", "****", "--pin=****"})
	testkit.Equal(t, servers["open"].Env, map[string]string{"PASSWORD": "guest", "MAPS": "key=" + public + "&user=${env.A}"})
	testkit.Equal(t, list(t, p, "--resolve")["hidden"].Args, []string{"db", "canary-word", "--pin=123"})
	// The failure names the command, which is spelled like the variable's value.
	failed := p.Run(1, "probe", "variable")
	testkit.Lacks(t, failed.Stdout+failed.Stderr, "canary")
}

func TestSensitiveIsRefusedWhereItWouldDoNothing(t *testing.T) {
	p := project(t, "server \"a\" {\n command = \"x\"\n extra = { cursor = { k = sensitive(\"canary\") } }\n}\n"+cursor, nil)
	result := p.Run(1, "run")
	testkit.Contains(t, result.Stderr, "pipeline.hcl:3", "no effect here")
	testkit.Absent(t, p, ".cursor/mcp.json")
}

func TestInitMovesOnlySecretsAndNamesThem(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{".mcp.json": `{"mcpServers": {
  "a": {"command": "x", "env": {"CONFLUENCE_SPACE_KEY": "DOCS", "AUTH0_DOMAIN": "a.auth0.com", "AUTH_PORT": "3000", "DB_PASSWORD": "serve"}},
  "b": {"command": "x", "args": ["--skip-auth", "start"]}
}}`})
	testkit.Contains(t, p.Run(0, "init").Stderr, "as DB_PASSWORD")
	testkit.Contains(t, p.Read("pipeline.hcl"), `"DOCS"`, `"a.auth0.com"`, `"3000"`, `"start"`)
	testkit.Equal(t, p.Read(".mcpipe/secrets/a.env"), "DB_PASSWORD=serve\n")
	probed := p.Run(1, "probe")
	ran := p.Run(0, "run")
	testkit.Lacks(t, probed.Stdout+probed.Stderr+ran.Stdout+ran.Stderr, "****r")
}

func TestInitSplitsACommandLine(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, files{".cursor/mcp.json": `{"mcpServers": {"a": {"command": "npx -y pkg"}}}`})
	testkit.Contains(t, p.Run(0, "init").Stderr, "splits it")
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+claude)
	p.Run(0, "run")
	for _, name := range []string{".mcp.json", ".cursor/mcp.json"} {
		testkit.Equal(t, at(t, p, name, "mcpServers", "a", "command")+at(t, p, name, "mcpServers", "a", "args"), `"npx"["-y","pkg"]`)
	}
}

func TestInitSpellsTheHomeFolderAsAReference(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	notes, err := json.Marshal(filepath.Join(p.Home, "notes"))
	testkit.Must(t, err)
	before := `{"mcpServers": {"a": {"type": "stdio", "command": "x", "args": [` + string(notes) + `]}}}`
	p.Write("~/.cursor/mcp.json", before)
	p.Run(0, "init", "--user", "-f", "mine.hcl")
	testkit.Contains(t, p.Read("mine.hcl"), `["${home}`)
	p.Run(0, "run", "-f", "mine.hcl")
	testkit.Equal(t, p.Read("~/.cursor/mcp.json"), before)
}

func TestAStrayOffSwitchKeepsAServerOff(t *testing.T) {
	p := project(t, "source \"cursor\" {}\ntarget \"roo\" {}\n"+claude, files{".cursor/mcp.json": `{"mcpServers": {"a": {"command": "x", "disabled": true}}}`})
	testkit.Contains(t, p.Run(0, "run").Stderr, "switched off")
	testkit.Equal(t, at(t, p, ".roo/mcp.json", "mcpServers", "a", "disabled"), "true")
	testkit.Absent(t, p, ".mcp.json")
}

func TestARunWarnsOfEnvFileValuesThatAClientReadsOtherwise(t *testing.T) {
	const server = "server \"a\" {\n command = \"x\"\n env_file = \"a.env\"\n}\n"
	p := project(t, server+claude, files{"a.env": "A=1\nK=ab#canary\nA=2\n"})
	bridged := p.Run(0, "run").Stderr
	testkit.Contains(t, bridged, "a.env:3", "A is set again")
	testkit.Lacks(t, bridged, "a.env:2")
	p.Write("pipeline.hcl", server+"target \"vscode\" {}\n")
	native := p.Run(0, "run").Stderr
	testkit.Contains(t, native, "a.env:2", "another value for K")
	testkit.Lacks(t, native, "canary")
}
