package pipeline_test

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	weakSource   = "source \"cursor\" \"weak\" { path = \"weak.json\" }\n"
	strongSource = "source \"cursor\" \"strong\" { path = \"strong.json\" }\n"
	// weakFile's servers show that they were started: they fail with their command's name.
	weakFile   = `{"mcpServers": {"db": {"command": "weak-db"}, "other": {"command": "weak-other"}}}`
	strongFile = `{"mcpServers": {"db": {"command": "strong-db"}}}`
)

func TestBrokenDefinitionUncoversNoWeakerOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ blocks, strong, cause string }{
		"a server block":        {"server \"db\" {\nurl = \"htps://db.example/mcp\"\ntools = [\"query\"]\n}\n", strongFile, "not an http or https address"},
		"an override":           {`override "db" { url = "htps://db.example/mcp" }`, strongFile, "not an http or https address"},
		"a source's URL":        {"", `{"mcpServers": {"db": {"url": "htps://db.example/mcp"}}}`, "skipped"},
		"a source's field":      {"", `{"mcpServers": {"db": {"command": "strong-db", "args": "x"}}}`, "skipped"},
		"a source's whole file": {"", `{broken`, `while source "strong" fails`},
	} {
		t.Run(name, func(t *testing.T) {
			// A gateway's entry does not say where each server came from.
			base := weakSource + strongSource + "target \"cursor\" { gateway = true }\n"
			p := project(t, base, files{"weak.json": weakFile, "strong.json": strongFile})
			p.Run(0, "run")
			p.Write("pipeline.hcl", base+c.blocks)
			p.Write("strong.json", c.strong)
			for _, command := range [][]string{{"connect", "db"}, {"call", "db", "query"}, {"probe", "db"}} {
				result := p.Run(1, command...)
				testkit.Contains(t, result.Stderr, c.cause)
				testkit.Lacks(t, result.Stdout+result.Stderr, "weak-db")
			}
			all := p.Run(1, "probe")
			testkit.Contains(t, all.Stderr, "weak-other")
			testkit.Lacks(t, all.Stdout+all.Stderr, "weak-db")
			testkit.Contains(t, p.Run(0, "serve").Stderr, "the server is left out", "server=db")
		})
	}
}

func TestRefusedServerKeepsItsEntriesAndPins(t *testing.T) {
	p := project(t, weakSource+strongSource+claude, files{"weak.json": strings.Replace(strongFile, "strong", "weak", 1), "strong.json": strongFile})
	p.Run(0, "run")
	p.Write("pipeline.lock.json", strings.Replace(p.Read("pipeline.lock.json"), `"files": {`, `"tools": {"db": {"query": "abc"}}, "files": {`, 1))
	written := p.Read(".mcp.json")
	p.Write("strong.json", `{"mcpServers": {"db": {"url": "htps://db.example/mcp"}}}`)
	testkit.Contains(t, p.Run(0, "run").Stderr, `does not stand in for that of source "strong"`)
	testkit.Equal(t, p.Read(".mcp.json"), written)
	p.Run(0, "probe", "--pin")
	testkit.Equal(t, at(t, p, "pipeline.lock.json", "tools", "db", "query"), `"abc"`)

	p.Write("pipeline.hcl", strongSource+weakSource+claude)
	p.Run(0, "run")
	testkit.Contains(t, p.Read(".mcp.json"), "weak-db")
}

func TestFreshCloneTrustsNoServerThatAFailedSourceMayReplace(t *testing.T) {
	p := project(t, weakSource+strongSource+"target \"cursor\" { gateway = true }\n", files{"weak.json": weakFile, "strong.json": strongFile})
	p.Run(0, "run")
	teammate := testkit.NewProject(t, testkit.Tree(t, p.Dir))
	teammate.Write("strong.json", "{broken")
	testkit.Contains(t, teammate.Run(1, "connect", "db").Stderr, `while source "strong" fails`)
}

func TestAnotherPipelinesBridgeIsSkipped(t *testing.T) {
	p := project(t, weakSource+claude, files{"weak.json": `{"mcpServers": {
		"by-id":   {"command": "mcpipe", "args": ["connect", "db", "--pipeline", "0123456789ab"]},
		"by-path": {"command": "C:\\bin\\mcpipe.exe", "args": ["serve", "-f", "C:\\shop\\pipeline.hcl", "--target", "cursor"]},
		"by-npx":  {"command": "npx", "args": ["--no-install", "mcpipe", "connect", "db", "--pipeline", "0123456789ab"]},
		"alike":   {"command": "other", "args": ["serve", "-f", "other.conf"]}
	}}`})
	testkit.Equal(t, strings.Count(p.Run(0, "run").Stderr, "is a bridge to another pipeline, and is skipped"), 3)
	testkit.Contains(t, p.Read(".mcp.json"), "alike")
	testkit.Lacks(t, p.Read(".mcp.json"), "by-")
}

// pluginRepository holds a plugin whose one server has the command NAME-1.
func pluginRepository(t *testing.T, name string) (repository *sourcetest.Repository, block string) {
	repository = sourcetest.NewRepository(t, pluginFiles(name, "1"))
	return repository, `source "claude-plugin" { git = "` + repository.URL + "\" }\n"
}

func pluginFiles(name, version string) files {
	return files{".mcp.json": `{"mcpServers": {"` + name + `": {"command": "` + name + "-" + version + `"}}}`}
}

func TestPinStaysWithItsSource(t *testing.T) {
	t.Parallel()
	old, oldBlock := pluginRepository(t, "old")
	_, newBlock := pluginRepository(t, "new")
	p := testkit.NewProject(t, files{"pipeline.hcl": oldBlock + claude})
	p.Run(0, "run")
	committed := testkit.Tree(t, p.Dir)
	old.Commit(pluginFiles("old", "2"))

	// A teammate has nothing but the lock file to go by.
	for _, person := range []*testkit.Project{p, testkit.NewProject(t, committed)} {
		for _, sources := range []string{
			newBlock + oldBlock,
			oldBlock + newBlock,
			strings.Replace(oldBlock, "{", `"labelled" {`, 1),
			oldBlock,
		} {
			person.Write("pipeline.hcl", sources+claude)
			person.Run(0, "run")
			testkit.Equal(t, at(t, person, ".mcp.json", "mcpServers", "old", "command"), `"old-1"`)
		}
	}

	updater := testkit.NewProject(t, committed)
	updater.Write("pipeline.hcl", newBlock+oldBlock+claude)
	updater.Run(0, "list") // update knows a server's source only from the cache
	updater.Run(0, "update", "new")
	updater.Run(0, "run")
	testkit.Equal(t, at(t, updater, ".mcp.json", "mcpServers", "old", "command"), `"old-1"`)

	// The moved source fails in the very run that moves it.
	teammate := testkit.NewProject(t, committed)
	teammate.Write("pipeline.hcl", newBlock+oldBlock+claude)
	testkit.Must(t, os.Rename(old.Dir, old.Dir+".away"))
	teammate.Run(1, "run")
	testkit.Must(t, os.Rename(old.Dir+".away", old.Dir))
	teammate.Run(0, "run")
	testkit.Equal(t, at(t, teammate, ".mcp.json", "mcpServers", "old", "command"), `"old-1"`)
}
