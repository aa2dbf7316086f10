package pipeline_test

import (
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestOtherTargetsDoNoWork(t *testing.T) {
	testkit.NeedGit(t)
	// The secret command and the plugin are git, which leaves a folder behind if it is run.
	p := project(t, serverA+cursor+`
server "db" {
  command = "db-mcp"
  env     = { KEY = secret_command("git", "init", "--quiet", "asked") }
}
server "theirs" {
  command = "git"
  args    = ["init", "--quiet", "probed"]
  targets = ["gemini"]
}
plugin "other" { command = ["git", "init", "--quiet", "started"] }
target "other" {}
target "gemini" { secrets = "inline" }
target "cursor" "mine" {
  scope   = "user"
  secrets = "inline"
}
target "cursor" "team" {
  path    = "team.json"
  include = ["a", "theirs"]
}
`, nil)
	p.Run(3, "check", "--target", "team")
	p.Run(0, "run", "--probe", "--target", "team")
	testkit.Absent(t, p, "asked", "started", "probed", ".gemini", ".cursor")
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"target \"cursor\" \"plain\" {}\n")
	p.Run(3, "check", "--target", "plain")
	testkit.Absent(t, p, "asked", "started")
}

func TestTargetFlagWritesOnlyItsOwnInASharedFile(t *testing.T) {
	const targets = `
target "cursor" "web" { include = ["web*", "both"] }
target "cursor" "api" { include = ["api*", "both"] }
`
	servers := func(version string, names ...string) (blocks string) {
		for _, name := range names {
			blocks += `server "` + name + `" { command = "` + name + "-" + version + "\" }\n"
		}
		return blocks
	}
	p := project(t, servers("1", "web", "web-old", "api", "api-old", "both")+targets, nil)
	p.Run(0, "run", "--target", "web")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "api")
	p.Run(0, "check", "--target", "web")
	p.Run(0, "run", "--target", "api")
	p.Run(0, "check")

	p.Write("pipeline.hcl", servers("2", "web", "api", "api-new", "both")+targets)
	p.Run(0, "run", "--target", "web")
	testkit.Contains(t, p.Read(".cursor/mcp.json"), "web-2", "both-2", "api-1", "api-old-1")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "web-old", "api-new")
	p.Run(0, "run", "--target", "api")
	testkit.Lacks(t, p.Read(".cursor/mcp.json"), "api-old")
	p.Run(0, "check")
}

func TestTargetFlagLeavesANeighboursGateway(t *testing.T) {
	p := project(t, serverB+`
server "a" {
  command = "a-mcp"
  env     = { KEY = env.KEY }
}
target "cursor" "direct" { include = ["b"] }
target "cursor" "rest" {
  gateway = true
  exclude = ["b"]
}
`, nil)
	p.Run(0, "run")
	p.Run(0, "check", "--target", "direct")
	p.Run(0, "check", "--target", "rest")
}

func TestTargetFlagLeavesOthersInThePersonalFile(t *testing.T) {
	p := project(t, serverA+serverB+`
target "claude-code" "team" { include = ["a"] }
target "claude-code" "mine" {
  scope   = "user"
  include = ["b"]
}
`, files{".gitignore": "*.local.hcl\n"})
	runGit(t, p, "init", "--quiet")
	p.Run(0, "run")
	p.Write("pipeline.local.hcl", `override "a" { args = ["--mine"] }`)
	p.Run(0, "run", "--target", "team")
	testkit.Contains(t, p.Read("~/.claude.json"), "--mine", "b-mcp")
	p.Run(0, "check")
}
