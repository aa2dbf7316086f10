package managed

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// onManagedMachine has Gemini CLI's system file in the project, where the client's own variable moves it.
func onManagedMachine(t *testing.T, files map[string]string) *testkit.Project {
	p := testkit.NewProject(t, files)
	p.Env = append(p.Env, "GEMINI_CLI_SYSTEM_SETTINGS_PATH="+p.Path("dist/gemini/settings.json"))
	return p
}

// servedTools lists the gateway's tools, through a second mcpipe.
func servedTools(p *testkit.Project, args ...string) string {
	return p.Run(0, append([]string{"probe", "--timeout=1m", "--json", "--", "mcpipe", "serve"}, args...)...).Stdout
}

func TestABridgeRunsOnlyWhatWasApproved(t *testing.T) {
	t.Parallel()
	server := fmt.Sprintf("server \"db\" {\n  command = %q\n  args = []\n  start = \"lazy\"\n}\n", testkit.Build(t, "./internal/testing/mcptest/fakeserver"))
	p := onManagedMachine(t, map[string]string{"pipeline.hcl": server + fleet("gemini") + `target "gemini" "project" {}`})
	testkit.Lacks(t, p.Run(0, "run").Stderr, "Warning")
	p.Run(0, "probe", "--timeout=1m", "--", "mcpipe", "connect", "db")

	// Another command under the approved name, and no target that shows the client.
	edited := strings.Replace(server, "[]", `["-other"]`, 1)
	p.Write("pipeline.hcl", edited+`target "cursor" {}`)
	testkit.Contains(t, p.Run(1, "connect", "db").Stderr, "mcpipe-approved.json", "not the one that the managed files of Gemini CLI approve")

	// Gemini CLI can start no bridge of this name, so Cursor's is free.
	p.Write("pipeline.hcl", strings.Replace(server, `"db"`, `"free"`, 1)+`target "cursor" {}`)
	p.Run(0, "probe", "--timeout=1m", "--", "mcpipe", "connect", "free")
}

func TestHandWrittenEntriesThatAreDropped(t *testing.T) {
	t.Parallel()
	p := onManagedMachine(t, map[string]string{
		"pipeline.hcl":              "server \"hello\" { builtin = \"example\" }\ntarget \"gemini\" {}",
		"dist/gemini/settings.json": `{"mcp": {"excluded": ["denied"]}}`,
		".gemini/settings.json":     `{"mcpServers": {"denied": {"command": "a"}, "free": {"command": "b"}}}`,
	})
	const dropped = `Gemini CLI will drop the hand-written entry "denied"`
	for _, said := range []string{p.Run(0, "run").Stderr, p.Run(1, "doctor", "--no-start").Stdout} {
		testkit.Contains(t, said, dropped)
		testkit.Lacks(t, said, `"free"`)
	}
	testkit.Contains(t, dense(p.Run(0, "status").Stdout), "denied(byhand)refused", "free(byhand)native")

	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\npolicy { deny = [\"command:b\"] }")
	testkit.Contains(t, dense(p.Run(1, "status").Stdout), "free(byhand)refused")
}

func TestTheGatewayLeavesOutWhatTheListsForbid(t *testing.T) {
	t.Parallel()
	p := onManagedMachine(t, map[string]string{
		"pipeline.hcl": `
server "listed" { builtin = "example" }
server "unlisted" { builtin = "example" }
server "excluded" { builtin = "example" }
target "gemini" { gateway = true }`,
		"dist/gemini/settings.json": `{"mcp": {"allowed": ["mcpipe", "listed", "excluded"], "excluded": ["Excluded"]}}`,
	})
	said := p.Run(0, "run").Stderr
	testkit.Contains(t, said, `does not start server "unlisted"`, `does not start server "excluded", as it is on the managed deny-list`)
	testkit.Lacks(t, said, `"listed"`)
	testkit.Contains(t, p.Run(1, "doctor", "--no-start").Stdout, `does not start server "unlisted"`)
	tools := servedTools(p, "--target", "gemini")
	testkit.Contains(t, tools, `"listed_`)
	testkit.Lacks(t, tools, "unlisted_", "excluded_")

	p.Write("dist/gemini/settings.json", `{"mcp": {"allowed": ["listed"]}}`)
	testkit.Contains(t, p.Run(0, "run").Stderr, "Gemini CLI will drop the gateway", `to add: "mcpipe"`)

	for _, broken := range []string{`{"mcp": {"allowed": [`, `{"mcp": {"allowed": "listed"}}`} {
		p.Write("dist/gemini/settings.json", broken)
		testkit.Contains(t, p.Run(1, "connect", "listed").Stderr, "settings.json:1", "cannot be read")
		testkit.Contains(t, p.Run(0, "run").Stderr, "cannot be read")
	}
}
