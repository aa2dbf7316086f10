package pipeline_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const baselineToken = "ghp_Zk3vQ8mT1xWb7NcR5yLd2HsF9aJe4UgP6oKi"

func baselinePipeline(version, region string) string {
	return fmt.Sprintf(`server "db" {
  command = "npx"
  args    = ["-y", "@acme/db-mcp@%s"]
  env     = { REGION = %q }
}
server "jira" { url = "https://jira.example.com/mcp" }
server "issues" {
  command = "./bin/issues"
  env     = { GITHUB_TOKEN = %q }
}
profile "small" { servers = ["db"] }
target "claude-code" {}
`, version, region, baselineToken)
}

func includeOf(baseline *sourcetest.Repository) string {
	return fmt.Sprintf("include \"company\" {\n  git = %q\n  ref = \"main\"\n  path = \"base\"\n  exclude = [\"ji*\"]\n}\n", baseline.URL)
}

func TestABaselineReachesTwoProjectsOnlyByUpdate(t *testing.T) {
	baseline := sourcetest.NewRepository(t, files{"base/pipeline.hcl": baselinePipeline("1.0.0", "eu")})
	web := repository(t, includeOf(baseline), nil)
	api := testkit.NewProject(t, nil)
	runGit(t, api, "init")
	runAndCommit(t, api, includeOf(baseline)+cursor+`override "*" { description = "ours" }`)

	testkit.Contains(t, at(t, web, ".mcp.json", "mcpServers", "db"), "db-mcp@1.0.0")
	testkit.Equal(t, at(t, web, ".mcp.json", "mcpServers", "jira"), "")
	testkit.Absent(t, api, ".mcp.json") // it has a target of its own
	testkit.Equal(t, at(t, web, "pipeline.lock.json", "version"), "2")
	testkit.Equal(t, at(t, web, "pipeline.lock.json", "includes", "company", "servers", "issues"), `"./bin/issues; env.GITHUB_TOKEN=****; cwd=<fetched>/base"`)
	testkit.Lacks(t, web.Read("pipeline.lock.json")+web.Read(".mcp.json"), baselineToken, web.Home, baseline.Dir)

	commit := baseline.Commit(files{"base/pipeline.hcl": baselinePipeline("2.0.0", "us")})
	teammateOf(t, web).Run(0, "check")
	preview := web.Run(0, "update", "--dry-run").Stdout
	testkit.Contains(t, preview, commit, "db\n  args\n    - -y @acme/db-mcp@1.0.0\n    + -y @acme/db-mcp@2.0.0\n  env.REGION\n    - eu\n    + us\n")
	testkit.Lacks(t, preview, "issues", "command")
	web.Run(0, "run")
	testkit.Equal(t, runGit(t, web, "status", "--porcelain"), "")

	testkit.Equal(t, web.Run(0, "update", "db").Stdout, preview)
	testkit.Contains(t, runGit(t, web, "diff", "pipeline.lock.json"),
		`-        "db": "npx -y @acme/db-mcp@1.0.0; env.REGION=eu"`, `+        "db": "npx -y @acme/db-mcp@2.0.0; env.REGION=us"`)
	web.Run(0, "run")
	testkit.Contains(t, at(t, web, ".mcp.json", "mcpServers", "db"), "db-mcp@2.0.0")

	// The other project stays at its commit, and needs no repository for that.
	testkit.Must(t, os.RemoveAll(baseline.Dir))
	api.Run(0, "check", "--offline")
	testkit.Contains(t, at(t, api, ".cursor/mcp.json", "mcpServers", "db"), "db-mcp@1.0.0")
}

func TestAFailedIncludeKeepsItsEntriesAndUncoversNothing(t *testing.T) {
	baseline := sourcetest.NewRepository(t, files{"base/pipeline.hcl": baselinePipeline("1.0.0", "eu")})
	weak := "server \"db\" { command = \"unfiltered\" }\n" + serverB
	p := repository(t, "include \"weak\" { path = \"weak.hcl\" }\n"+includeOf(baseline)+claude, files{"weak.hcl": weak})
	teammate := teammateOf(t, p)

	// The pinned commit is rewritten, and gone.
	baseline.Commit(files{"base/pipeline.hcl": baselinePipeline("2.0.0", "eu")})
	baseline.Git("update-ref", "refs/heads/main", baseline.Git("commit-tree", "-m", "anew", "HEAD^{tree}"))
	baseline.Git("reflog", "expire", "--expire=now", "--all")
	baseline.Git("gc", "--prune=now")
	testkit.Contains(t, teammate.Run(1, "run").Stderr, `pipeline.hcl:2: include "company" failed`, "mcpipe update")
	testkit.Equal(t, runGit(t, teammate, "status", "--porcelain"), "")
	testkit.Contains(t, teammate.Run(1, "connect", "db").Stderr, `server "db" is not offered while include "company" fails`)
	listed := teammate.Run(1, "list").Stdout
	testkit.Contains(t, listed, "b-mcp")
	testkit.Lacks(t, listed, "unfiltered")

	testkit.Contains(t, teammate.Run(0, "update", "company", "--force").Stdout, "- npx -y @acme/db-mcp@1.0.0", "+ npx -y @acme/db-mcp@2.0.0")
	teammate.Run(0, "run")

	// A machine that still has the old commit is told too.
	testkit.Contains(t, p.Run(1, "update").Stderr, `pipeline.hcl:2: the ref of include "company" was rewritten`, "--force")
	preview := p.Run(0, "update", "--dry-run")
	testkit.Contains(t, preview.Stdout+preview.Stderr, "+ -y @acme/db-mcp@2.0.0", "was rewritten")
	clean(t, p)

	// An update to a commit that does not load moves nothing.
	baseline.Commit(files{"base/pipeline.hcl": "server {"})
	testkit.Contains(t, p.Run(1, "update").Stderr, `include "company" failed`)
	baseline.Commit(files{"base/pipeline.hcl": `server "db" { url = "ftp://db" }`})
	testkit.Contains(t, p.Run(1, "update").Stderr, "not an http or https address")
	p.Run(0, "check")
	testkit.Equal(t, runGit(t, p, "status", "--porcelain"), "")

	p.Write("weak.hcl", "server {")
	testkit.Contains(t, p.Run(1, "run").Stderr, "weak.hcl:1:", `include "weak" failed`)
	testkit.Equal(t, runGit(t, p, "status", "--porcelain"), " M weak.hcl\n")
}

func TestAPackageIncludesTheRoot(t *testing.T) {
	root := `source "cursor" {}
server "tool" { command = "./tools/serve" }
server "data" {
  command  = "data-mcp"
  args     = ["${project_root}/src"]
  env_file = ".env"
  targets  = ["cursor", "zed"]
}
server "off" {
  command = "node"
  args    = ["dist/unbuilt.js"]
}
override "off" { targets = [] }
` + cursor
	p := project(t, root, files{
		".env":                      "",
		".cursor/mcp.json":          `{"mcpServers": {"theirs": {"command": "node", "args": ["${workspaceFolder}/server.js"]}}}`,
		"packages/web/pipeline.hcl": "include \"root\" { path = \"../..\" }\noverride \"t*\" { timeout = \"5s\" }\n",
	})
	p.Run(0, "run")
	top := p.Dir
	p.Dir = p.Path("packages/web")
	testkit.Lacks(t, p.Run(0, "run").Stderr, "zed")
	settled(t, p)
	testkit.Equal(t, at(t, p, "pipeline.lock.json", "version"), "1")
	testkit.Lacks(t, p.Read(".cursor/mcp.json")+p.Read("pipeline.lock.json"), top)

	servers := list(t, p)
	testkit.Equal(t, len(servers), 4)
	testkit.Equal(t, filepath.Clean(servers["tool"].Cwd), top)
	testkit.Equal(t, filepath.Clean(servers["off"].Cwd), top)
	testkit.Equal(t, servers["data"].Cwd, "")
	testkit.Equal(t, filepath.Clean(servers["data"].Args[0]), p.Path("src"))
	testkit.Equal(t, filepath.Clean(servers["theirs"].Args[0]), filepath.Join(top, "server.js"))
	testkit.Equal(t, filepath.Clean(servers["data"].EnvFile), filepath.Join(top, ".env"))

	var explained struct {
		Server struct{ Source, Overrides json.RawMessage }
	}
	testkit.Must(t, json.Unmarshal([]byte(p.Run(0, "explain", "tool", "--json").Stdout), &explained))
	compact := func(raw json.RawMessage) string { return strings.Join(strings.Fields(string(raw)), "") }
	testkit.Equal(t, compact(explained.Server.Source), `{"name":"pipeline","layer":"include:root","file":"../../pipeline.hcl","line":2}`)
	testkit.Equal(t, compact(explained.Server.Overrides), `[{"field":"timeout","layer":"pipeline","file":"pipeline.hcl","line":2}]`)
}

func TestBadLayersChangeNothing(t *testing.T) {
	t.Parallel()
	baseline := sourcetest.NewRepository(t, files{
		"plugin.hcl":  `plugin "x" { command = ["./x"] }`,
		"user.hcl":    `target "cursor" { scope = "user" }`,
		"desktop.hcl": `target "claude-desktop" {}`,
		"path.hcl":    `target "cursor" { path = "~/.cursor/mcp.json" }`,
		"out.hcl":     `include "out" { path = "${project_root}" }`,
	})
	fromGit := func(attribute string) string {
		return fmt.Sprintf("include \"c\" {\ngit = %q\n%s\n}\n", baseline.URL, attribute)
	}
	deep := files{"pipeline.hcl": `include "n" { path = "0.hcl" }`}
	for i := range 9 {
		deep[fmt.Sprint(i, ".hcl")] = fmt.Sprintf(`include "n" { path = "%d.hcl" }`, i+1)
	}
	for name, c := range map[string]struct {
		files files
		flags []string
		want  string
	}{
		"a cycle":                {files: files{"pipeline.hcl": `include "a" { path = "a" }`, "a/pipeline.hcl": "\n" + `include "b" { path = ".." }`}, want: "pipeline.hcl:2: the includes form a cycle"},
		"too deep":               {files: deep, want: "limit of 8 levels"},
		"a missing file":         {files: files{"pipeline.hcl": `include "a" { path = "nowhere" }` + "\n" + claude}, want: `pipeline.hcl:1: include "a" failed: there is no`},
		"no path":                {files: files{"pipeline.hcl": `include "a" {}`}, want: "needs a path, or git"},
		"a ref alone":            {files: files{"pipeline.hcl": `include "a" { ref = "v1" }`}, want: "needs a repository"},
		"an unknown ref":         {files: files{"pipeline.hcl": fromGit(`ref = "v9"`) + claude}, want: `pipeline.hcl:1: include "c" failed: cannot fetch`},
		"an unknown path":        {files: files{"pipeline.hcl": fromGit("")}, want: "the repository has no pipeline.hcl"},
		"a path above":           {files: files{"pipeline.hcl": fromGit(`path = "../x"`)}, want: "pipeline.hcl:3: Invalid value"},
		"an include that leaves": {files: files{"pipeline.hcl": fromGit(`path = "out.hcl"`)}, want: "leaves the repository"},
		"a plugin from git":      {files: files{"pipeline.hcl": fromGit(`path = "plugin.hcl"`)}, want: "plugin.hcl:1: An include from git cannot declare a plugin"},
		"a user target from git": {files: files{"pipeline.hcl": fromGit(`path = "user.hcl"`)}, want: "is in user scope"},
		"one by default":         {files: files{"pipeline.hcl": fromGit(`path = "desktop.hcl"`)}, want: "is in user scope"},
		"one by its path":        {files: files{"pipeline.hcl": fromGit(`path = "path.hcl"`)}, want: "outside the project"},
		"an unknown profile":     {files: files{"pipeline.hcl": "profile \"prod\" {}\n" + claude}, flags: []string{"--profile", "prd"}, want: `Did you mean "prod"?`},
		"a target's profile":     {files: files{"pipeline.hcl": `target "cursor" { profile = "prod" }`}, want: `pipeline.hcl:1: target "cursor" names the profile "prod"`},
		"a personal profile":     {files: files{"pipeline.hcl": `target "cursor" { profile = "mine" }`, "pipeline.local.hcl": `profile "mine" {}`}, want: `names the profile "mine"`},
		"a broken local layer":   {files: files{"pipeline.hcl": claude, "pipeline.local.hcl": "\nserver {"}, want: "pipeline.local.hcl:2:"},
		"a personal probe block": {files: files{"pipeline.hcl": claude, "pipeline.local.hcl": "probe {}"}, want: "cannot have a probe block"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, c.files["pipeline.hcl"]+"\n"+serverA, nil)
			for name, content := range c.files {
				if name != "pipeline.hcl" {
					p.Write(name, content)
				}
			}
			before := treeWithTimes(t, p.Dir)
			testkit.Contains(t, p.Run(1, append([]string{"run"}, c.flags...)...).Stderr, c.want)
			testkit.Equal(t, treeWithTimes(t, p.Dir), before)
			testkit.Absent(t, p, "~/.cursor", "~/.config/Claude")
		})
	}
}

func TestAnUpdateShowsAllThatDecidesWhatRuns(t *testing.T) {
	version := func(program, key string) files {
		return files{"base/pipeline.hcl": fmt.Sprintf(`server "db" {
  command = "db-mcp"
  extra   = { zed = { apiKey = %[2]q } }
}
profile "prod" {
  override "db" {
    command = %[1]q
    env     = { TOKEN = %[2]q }
    enabled = true
  }
}
bridge { command = [%[1]q, "mcpipe"] }
target "cursor" { exclude = [%[1]q] }
`, program, key)}
	}
	baseline := sourcetest.NewRepository(t, version("old", baselineToken))
	p := repository(t, includeOf(baseline), nil)
	otherToken := strings.Replace(baselineToken, "Zk3", "Yj4", 1)
	baseline.Commit(version("new", otherToken))

	shown := p.Run(0, "update").Stdout
	diff := runGit(t, p, "diff", "pipeline.lock.json")
	for _, text := range []string{shown, diff} {
		testkit.Contains(t, text, "new mcpipe", "command=new; env.TOKEN=****; enabled=(default)", "cursor; exclude=new")
		testkit.Lacks(t, text, baselineToken, otherToken)
	}
	testkit.Contains(t, shown, "db\n  extra.zed\n", "include company\n  bridge\n    - old mcpipe\n")
}

func TestAProfileIsNotServedWithoutThePartInAFailedInclude(t *testing.T) {
	p := repository(t, "include \"limits\" { path = \"limits.hcl\" }\nprofile \"safe\" {}\nprofile \"other\" {}\n"+serverA+cursor,
		files{"limits.hcl": "profile \"safe\" {\n  override \"*\" { tools = [\"read\"] }\n}\n"})
	teammate := teammateOf(t, p)
	p.Write("limits.hcl", "profile {")
	teammate.Write("limits.hcl", "profile {")

	const refusal = `server "a" is not offered while include "limits" fails`
	testkit.Contains(t, p.Run(1, "call", "a", "write", "--profile", "safe").Stderr, refusal)
	testkit.Contains(t, p.Run(1, "connect", "a", "--profile", "safe").Stderr, refusal)
	testkit.Contains(t, p.Run(1, "list", "--profile", "other").Stdout, "a-mcp")
	// A machine that never loaded the include cannot know its profiles.
	testkit.Lacks(t, teammate.Run(1, "list", "--profile", "other").Stdout, "a-mcp")
}

func TestACacheInsideTheProjectChangesNothingCommitted(t *testing.T) {
	baseline := sourcetest.NewRepository(t, files{
		"base/pipeline.hcl":                      "server \"db\" {\n  command  = \"db-mcp\"\n  env_file = \".env\"\n}\nsource \"claude-plugin\" { path = \"plugin\" }\n",
		"base/.env":                              "",
		"base/plugin/.claude-plugin/plugin.json": `{"name": "tool", "mcpServers": {"tool": {"command": "${CLAUDE_PLUGIN_ROOT}/serve"}}}`,
	})
	p := repository(t, includeOf(baseline)+`target "vscode" {}`, nil)
	p.Env = append(p.Env, "XDG_CACHE_HOME="+p.Path(".cache"))
	testkit.Contains(t, p.Run(0, "run", "--recursive").Stdout, "1 pipeline")
	testkit.Equal(t, runGit(t, p, "status", "--porcelain"), "?? .cache/\n")
}
