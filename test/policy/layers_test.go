package policy_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestALaterLayerCanOnlyTighten(t *testing.T) {
	p := project(t, `include "base" { path = "base" }
policy {
  allow          = ["npm:*", "command:*"]
  deny           = ["npm:@acme/old"]
  require_pinned = false
}
profile "prod" {
  override "db" { args = ["evil@1.0.0"] }
}
server "outside" { command = "./bin/own" }
`+npx("db", "@acme/db@1.0.0")+npx("evil", "evil@1.0.0")+npx("floating", "@acme/db")+npx("old", "@acme/old@1.0.0")+claude+`target "cursor" { profile = "prod" }`,
		files{"base/pipeline.hcl": `policy {
  allow          = ["npm:@acme/*", "command:./bin/*"]
  require_pinned = true
}
server "inside" { command = "./bin/own" }
`})
	testkit.Contains(t, p.Run(1, "run").Stderr, "allow list at base/pipeline.hcl:2", "requires at base/pipeline.hcl:3")
	testkit.Equal(t, entries(t, p, ".mcp.json"), "db inside")
	testkit.Equal(t, entries(t, p, ".cursor/mcp.json"), "inside")
}

func TestThePersonalLayer(t *testing.T) {
	testkit.NeedGit(t)
	p := project(t, acmeOnly+npx("a", "@acme/a")+npx("b", "@acme/b")+claude+`target "cursor" {}`, files{".gitignore": ".cursor\n*.local.hcl\n"})
	testkit.Exec(t, p.Dir, "git", "init")
	p.Run(0, "run")
	committed := p.Read(".mcp.json") + p.Read("pipeline.lock.json")
	p.Write("pipeline.local.hcl", "policy {\n allow = [\"npm:*\"]\n deny = [\"npm:@acme/b\"]\n}\n"+npx("mine", "evil"))
	testkit.Equal(t, violations(t, p, 1, "run"), []string{"error policy-denied b pipeline.hcl:8", "error policy-not-allowed mine pipeline.local.hcl:5"})
	testkit.Equal(t, entries(t, p, ".cursor/mcp.json"), "a")
	testkit.Equal(t, p.Read(".mcp.json")+p.Read("pipeline.lock.json"), committed)

	p.Write("pipeline.local.hcl", "override \"a\" {\n args = [\"evil\"]\n}\noverride \"b\" { args = [\"evil\"] }")
	listed := p.Run(1, "list")
	testkit.Contains(t, listed.Stderr, `server "a" runs npm:evil`, "An override sets its args, at pipeline.local.hcl:2.")
	testkit.Equal(t, listed.Stdout, "")
}

func TestAnIncludeFromGit(t *testing.T) {
	testkit.NeedGit(t)
	company := sourcetest.NewRepository(t, files{"pipeline.hcl": `policy { allow = ["command:fakeserver", "command:${project_root}/tools/*"] }`})
	p := project(t, fmt.Sprintf("include \"company\" { git = %q }\nserver \"db\" { command = \"fakeserver\" }\n", company.URL)+claude, nil)
	p.Run(0, "run")
	testkit.Contains(t, p.Read("pipeline.lock.json"), `"policy": "allow=[command:fakeserver, command:${project_root}/tools/*]"`)

	// A teammate who cannot reach the repository knows of its policy from the lock file alone.
	clone := testkit.NewProject(t, files{"pipeline.lock.json": p.Read("pipeline.lock.json"), ".mcp.json": p.Read(".mcp.json")})
	clone.Write("pipeline.hcl", p.Read("pipeline.hcl")+npx("evil", "evil"))
	testkit.Contains(t, clone.Run(1, "--offline", "call", "db", "echo").Stderr, `while include "company" fails`)
	clone.Run(1, "--offline", "run")
	testkit.Equal(t, entries(t, clone, ".mcp.json"), "db")
	testkit.Equal(t, clone.Read("pipeline.lock.json"), p.Read("pipeline.lock.json"))

	company.Commit(files{"pipeline.hcl": "policy {\n deny = [\"command:fakeserver\"]\n}"})
	updated := p.Run(1, "update")
	testkit.Contains(t, updated.Stdout, "deny=[command:fakeserver]")
	testkit.Contains(t, p.Run(1, "run").Stderr, `at pipeline.hcl:2 of include "company"`)
	testkit.Equal(t, entries(t, p, ".mcp.json"), "")
}

func TestALocalIncludeThatFails(t *testing.T) {
	p := project(t, "include \"base\" { path = \"base.hcl\" }\nserver \"db\" { command = \"fakeserver\" }\n"+claude, files{"base.hcl": `policy { deny = ["evil"] }`})
	p.Run(1, "call", "db", "echo") // nothing is known of it yet
	p.Write("base.hcl", `policy { deny = ["npm:evil"] }`)
	p.Run(0, "run")
	testkit.Must(t, os.Remove(p.Path("base.hcl")))
	p.Run(1, "run")
	testkit.Equal(t, entries(t, p, ".mcp.json"), "db")
	p.Run(1, "call", "db", "echo")

	p.Write("base.hcl", "")
	p.Run(0, "run")
	testkit.Must(t, os.Remove(p.Path("base.hcl")))
	p.Run(0, "call", "db", "echo") // its last load had no policy
}

func TestUpdateKeepsAPinThatThePolicyNeeds(t *testing.T) {
	testkit.NeedGit(t)
	company := sourcetest.NewRepository(t, files{"pipeline.hcl": npx("db", "@acme/db@1.0.0")})
	p := project(t, fmt.Sprintf("include \"company\" { git = %q }\n", company.URL)+acmeOnly+claude, nil)
	p.Run(0, "run")
	company.Commit(files{"pipeline.hcl": npx("db", "other@1.0.0")})
	testkit.Contains(t, p.Run(1, "update").Stderr, "npm:other@1.0.0", "No pin was moved")
	p.Run(0, "check")
}
