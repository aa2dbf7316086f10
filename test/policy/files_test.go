package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestRefusedServersAreWrittenNowhere(t *testing.T) {
	servers := npx("good", "@acme/db@1.0.0") + npx("look-alike", "@acme-x/db@1.0.0") + npx("old", "@acme/old-db@1.0.0") +
		npx("alias", "@acme/db@npm:evil") + npx("floating", "@acme/db@latest") +
		`server "extra" {
  url   = "https://a.acme.example/mcp"
  extra = { cursor = { url = "https://evil.test" } }
}
server "user" { url = "https://a.acme.example@evil.test/key-in-the-path" }
target "cursor" {}
` + claude
	p := project(t, servers, nil)
	p.Run(0, "run")
	p.Write("pipeline.hcl", servers+`policy {
  allow = ["npm:@acme/*", "https://*.acme.example/*"]
  deny = [
    "pip:other",
    "npm:@acme/old-db",
  ]
  require_pinned = true
}`)
	testkit.Equal(t, violations(t, p, 1, "check"), []string{
		"error policy-unclear alias pipeline.hcl:13", "error policy-unclear extra pipeline.hcl:21",
		"error policy-unpinned floating pipeline.hcl:17", "error policy-not-allowed look-alike pipeline.hcl:5",
		"error policy-denied old pipeline.hcl:9", "error policy-not-allowed user pipeline.hcl:25",
	})
	said := p.Run(1, "run").Stderr
	testkit.Contains(t, said, `rule "npm:@acme/old-db" at pipeline.hcl:32`, "allow list at pipeline.hcl:29", "requires at pipeline.hcl:34")
	testkit.Lacks(t, said, "key-in-the-path")
	testkit.Equal(t, entries(t, p, ".mcp.json"), "good")
	testkit.Equal(t, entries(t, p, ".cursor/mcp.json"), "good")
	testkit.Contains(t, p.Run(1, "eject").Stderr, "nothing was ejected")
}

func TestEntriesThatAreNotOurs(t *testing.T) {
	const byHand = `{"mcpServers": {
"unapproved": {"command": "npx", "args": ["-y", "unapproved-mcp@latest"]},
"approved": {"command": "cmd", "args": ["/c", "npx", "@acme/db"]},
"variable": {"command": "npx", "args": ["${PACKAGE}"]},
"other-bridge": {"command": "mcpipe", "args": ["connect", "db", "--pipeline", "0123456789ab"]},
"socket": {"type": "ws", "url": "wss://evil.test"},
"both": {"type": "http", "url": "https://evil.test", "command": "npx", "args": ["@acme/db"]},
"off": {"command": "npx", "args": ["evil"], "disabled": true}
}}`
	const policy = "policy {\n allow = [\"npm:@acme/*\"]\n require_pinned = true\n unmanaged = %q\n}\n" + claude
	p := project(t, fmt.Sprintf(policy, "ignore"), files{".mcp.json": byHand})
	refused := []string{
		"error policy-not-allowed unapproved .mcp.json:2", "error policy-unclear variable .mcp.json:4",
		"error policy-unclear other-bridge .mcp.json:5", "error policy-not-allowed off .mcp.json:8",
		"error policy-unclear socket .mcp.json:6", "error policy-unclear both .mcp.json:7",
	}
	testkit.Equal(t, violations(t, p, 1, "check"), refused)
	testkit.Equal(t, violations(t, p, 1, "run"), refused)
	testkit.Equal(t, p.Read(".mcp.json"), byHand)

	p.Write("pipeline.hcl", strings.Replace(fmt.Sprintf(policy, "error"), "true", "false", 1))
	testkit.Equal(t, violations(t, p, 1, "check")[1], "error policy-unmanaged approved .mcp.json:3")
	p.Run(1, "import", "unapproved")
	p.Run(0, "import", "approved")
	testkit.Contains(t, p.Read("pipeline.hcl"), `server "approved"`)
	testkit.Lacks(t, p.Read("pipeline.hcl"), "unapproved")
	testkit.Equal(t, len(violations(t, p, 1, "run")), len(refused))
}

func TestUnmanagedAloneRefusesNothing(t *testing.T) {
	p := project(t, `policy { unmanaged = "warn" }`+"\n"+npx("db", "git+https://a.test/db")+claude, files{
		".mcp.json": `{"mcpServers": {"mine": {"command": "sh", "args": ["-c", "x"]}, "db": {"type": "stdio", "command": "npx", "args": ["-y", "git+https://a.test/db"]}}}`,
	})
	testkit.Equal(t, violations(t, p, 0, "run"), []string{"warning policy-unmanaged mine .mcp.json:1"})
}

func TestAnEntryThatItsSourceLeavesOutIsStillHeld(t *testing.T) {
	p := project(t, acmeOnly+claude+"target \"cursor\" {}\nsource \"claude-code\" { exclude = [\"hidden\"] }\n", files{".mcp.json": `{"mcpServers": {
"hidden": {"command": "npx", "args": ["evil"]},
"loaded": {"command": "npx", "args": ["evil"]},
"good": {"command": "npx", "args": ["@acme/db"]}
}}`})
	testkit.Equal(t, violations(t, p, 1, "run"), []string{"error policy-not-allowed loaded .mcp.json:3", "error policy-not-allowed hidden .mcp.json:2"})
	testkit.Equal(t, entries(t, p, ".cursor/mcp.json"), "good")
}

func TestEditsAreRefusedBeforeTheyAreSaved(t *testing.T) {
	p := project(t, acmeOnly+claude, files{"snippet.json": `{"mcpServers": {"a": {"command": "npx", "args": ["@acme/db"]}, "b": {"command": "npx", "args": ["evil"]}}}`})
	for _, args := range [][]string{
		{"add", "--no-check", "npm:evil@1.0.0"}, {"add", "x", "--", "fakeserver"}, {"add", "--local", "x", "--", "fakeserver"}, {"add", "snippet.json"},
	} {
		testkit.Contains(t, p.Run(1, args...).Stderr, "allow list at pipeline.hcl:2", "Nothing was added")
		testkit.Equal(t, p.Read("pipeline.hcl"), acmeOnly+claude)
	}

	p.Write("pipeline.hcl", acmeOnly+claude+npx("evil", "evil"))
	testkit.Contains(t, p.Run(0, "disable", "evil").Stderr, `the disabled server "evil" is left out`)
	p.Run(0, "check")
	p.Run(1, "probe", "evil")
	disabled := p.Read("pipeline.hcl")
	testkit.Contains(t, p.Run(1, "enable", "evil").Stderr, "Nothing was enabled")
	testkit.Equal(t, p.Read("pipeline.hcl"), disabled)
}

func TestAddAsksNoRegistryAboutARefusedName(t *testing.T) {
	p := project(t, `policy {
  allow          = ["npm:@acme/*", "npm:db@1.*", "docker:redis:7"]
  deny           = ["npm:@acme/old", "npm:@acme/new@1.0.0"]
  require_pinned = true
}
`+claude, nil)
	// Offline, a package that gets as far as its look-up says so.
	const lookedUp = "cannot be looked up while mcpipe is offline"
	for ref, want := range map[string]string{
		"npm:evil": "runs npm:evil, which is not on the policy's allow list", "npm:@acme/old@2.0.0": `denied by the policy's rule "npm:@acme/old"`,
		"docker:evil": "not on the policy's allow list", "npm:db": lookedUp, "npm:@acme/new": lookedUp, "npm:@acme/db@^1": lookedUp, "docker:redis": lookedUp,
	} {
		testkit.Contains(t, p.Run(1, "add", "--offline", ref).Stderr, want)
	}
}

func TestAMalformedPatternIsAnErrorAtItsLine(t *testing.T) {
	p := project(t, `policy {
  allow = [
    "npm:@acme/*",
    "@acme/db",
    "command:npx",
    env.PATTERN,
  ]
  deny      = ["https://evil.test*"]
  unmanaged = "warning"
}
`+npx("db", "@acme/db")+claude, nil)
	said := p.Run(1, "run").Stderr
	testkit.Contains(t, said, "pipeline.hcl:4:", "pipeline.hcl:5:", "pipeline.hcl:6:", "pipeline.hcl:8:", "pipeline.hcl:9:", `"@acme/db" is malformed`)
	testkit.Lacks(t, said, "pipeline.hcl:3:")
	testkit.Equal(t, entries(t, p, ".mcp.json"), "")
}

func TestAViolationShowsNoFolderOfThisMachine(t *testing.T) {
	p := project(t, acmeOnly+`server "mine" { command = "${home}/bin/db" }`+"\n"+`server "ours" { command = "./bin/db" }`+"\n"+claude, nil)
	testkit.Contains(t, p.Run(1, "check").Stderr, `"mine" runs command:~/bin/db,`, `"ours" runs command:./bin/db,`)
}
