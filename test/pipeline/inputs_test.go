package pipeline_test

import (
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAnInputIsItsServersOwnInEveryClient(t *testing.T) {
	const body = " {\ncommand = \"x\"\nargs = [input(\"api-key\")]\n}\n"
	p := project(t, `server "db"`+body+`server "other"`+body+"target \"vscode\" {}\n"+claude, nil)
	p.Run(0, "run")
	testkit.Equal(t, at(t, p, ".vscode/mcp.json", "servers", "db", "args"), `["${input:db-api-key}"]`)
	testkit.Equal(t, at(t, p, ".vscode/mcp.json", "servers", "other", "args"), `["${input:other-api-key}"]`)
	testkit.Equal(t, at(t, p, ".mcp.json", "mcpServers", "other", "args"), `["${OTHER_API_KEY}"]`)
	settled(t, p)
}

func TestAnImportedInputWithNoDescriptionIsNotGivenOne(t *testing.T) {
	const text = `{"inputs": [{"type": "promptString", "id": "key"}], "servers": {"db": {"type": "stdio", "command": "x", "args": ["${input:key}"]}}}`
	p := testkit.NewProject(t, files{".vscode/mcp.json": text})
	p.Run(0, "init")
	p.Run(0, "run")
	testkit.Equal(t, p.Read(".vscode/mcp.json"), text)
}
