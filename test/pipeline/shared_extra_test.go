package pipeline_test

import (
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestASharedEntryHasTheExtraFieldsOfBothClients(t *testing.T) {
	p := project(t, `
server "one" {
  command = "x"
  extra   = { claude-code = { alwaysLoad = true } }
}
server "both" {
  command = "x"
  extra   = { claude-code = { alwaysLoad = true }, copilot = { deferTools = "never" }, cursor = { other = 1 } }
}
server "bridged" {
  command = "x"
  args    = [secret_command("pass")]
  extra   = { copilot = { deferTools = "never" } }
}
target "copilot" {}
`+claude, nil)
	p.Run(0, "run")
	for server, want := range map[string][]string{
		"one":     {`"x"`, "true", ""},
		"both":    {`"x"`, "true", `"never"`},
		"bridged": {`"mcpipe"`, "", `"never"`},
	} {
		field := func(name string) string { return at(t, p, ".mcp.json", "mcpServers", server, name) }
		testkit.Equal(t, []string{field("command"), field("alwaysLoad"), field("deferTools")}, want)
	}
	testkit.Lacks(t, p.Read(".mcp.json"), "other")
	settled(t, p)
}
