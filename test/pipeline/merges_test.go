package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	serverC = "server \"c\" { command = \"c-mcp\" }\n"
	// A built-in server is bridged, and has tools to pin.
	pinnable = "server \"e\" { builtin = \"example\" }\n"
	lockFile = "pipeline.lock.json"
)

// work is what is in a checkout, less git's own files.
func work(t *testing.T, p *testkit.Project) files {
	t.Helper()
	found := testkit.Tree(t, p.Dir)
	for name := range found {
		if name == ".git" || strings.HasPrefix(name, ".git/") {
			delete(found, name)
		}
	}
	return found
}

func replaceIn(t *testing.T, p *testkit.Project, name, old, replacement string) {
	t.Helper()
	testkit.Contains(t, p.Read(name), old)
	p.Write(name, strings.Replace(p.Read(name), old, replacement, 1))
}

func TestOneRunFinishesAMerge(t *testing.T) {
	const rest = "source \"vscode\" {}\ntarget \"vscode\" {}\ntarget \"continue\" { path = \"c.yaml\" }\ntarget \"claude-sdk\" {}\n" + codex + pinnable
	for name, flags := range map[string][]string{
		"merge marks":       nil,
		"diff3 marks, CRLF": {"-c", "merge.conflictStyle=diff3", "-c", "core.autocrlf=true"},
	} {
		t.Run(name, func(t *testing.T) {
			p := repository(t, rest, files{".vscode/mcp.json": "{\n  // mine\n  \"servers\": {\n    \"own\": { \"command\": \"x\" }\n  }\n}\n"})
			teammate := teammateOf(t, p, flags...)
			p.Run(0, "probe", "--pin", "e")
			runAndCommit(t, p, serverA+rest)
			runAndCommit(t, teammate, serverB+rest)
			pullWithConflict(t, teammate, serverA+serverB+rest)
			conflicted := work(t, teammate)
			testkit.Contains(t, teammate.Run(3, "check").Stderr, "merge conflict")
			testkit.Equal(t, work(t, teammate), conflicted)

			testkit.Lacks(t, teammate.Run(0, "run").Stderr, "by hand", "its own entry")
			for _, name := range []string{".vscode/mcp.json", ".codex/config.toml", "c.yaml", "mcp-servers.ts"} {
				testkit.Contains(t, conflicted[name], "<<<<<<<")
				testkit.Contains(t, teammate.Read(name), "a-mcp", "b-mcp", "own")
			}
			testkit.Contains(t, teammate.Read(".vscode/mcp.json"), "// mine")
			testkit.Equal(t, at(t, teammate, lockFile, "tools"), at(t, p, lockFile, "tools"))
			teammate.Run(0, "undo")
			testkit.Equal(t, work(t, teammate), conflicted)

			teammate.Run(0, "run")
			commitAll(t, teammate)
			runGit(t, p, "pull", teammate.Dir)
			p.Run(0, "check")
		})
	}
}

func TestAServerThatOneBranchRemovedStaysRemoved(t *testing.T) {
	// The lock file sorts its entries, so git merges it cleanly. The client's file has "a" last.
	p := repository(t, serverB+serverC+cursor, nil)
	runAndCommit(t, p, serverA+serverB+serverC+cursor)
	teammate := teammateOf(t, p)
	const serverD = "server \"d\" { command = \"d-mcp\" }\n"
	runAndCommit(t, p, serverA+serverB+serverC+serverD+cursor)
	runAndCommit(t, teammate, serverB+serverC+cursor)
	pullWithConflict(t, teammate, serverB+serverC+serverD+cursor)
	testkit.Lacks(t, teammate.Read(lockFile), "<<<<<<<")
	teammate.Run(0, "run")
	testkit.Contains(t, teammate.Read(".cursor/mcp.json"), "d-mcp")
	testkit.Lacks(t, teammate.Read(".cursor/mcp.json"), "a-mcp")
}

func TestAMergeKeepsThisMachinesOtherRecords(t *testing.T) {
	const targets = claude + "target \"cursor\" { scope = \"user\" }\n"
	p := repository(t, targets, nil)
	teammate := teammateOf(t, p)
	runAndCommit(t, p, serverA+targets)
	runAndCommit(t, teammate, serverB+targets)
	pullWithConflict(t, teammate, serverA+targets)
	teammate.Run(0, "run")
	testkit.Lacks(t, teammate.Read(".mcp.json")+teammate.Read("~/.cursor/mcp.json"), "b-mcp")
}

func TestAnApprovalThatGitGaveToAnotherServerGoesBack(t *testing.T) {
	// One branch approves a tool of "b", and the other puts "c" in its place. git sees a new name, and no conflict.
	const alike = "{\n command = \"x\"\n args = [\"-y\"]\n env = { LEVEL = \"1\" }\n}\n"
	for pullFlag, commitFlag := range map[string]string{"--commit": "--amend", "--no-commit": "--no-amend"} {
		t.Run(pullFlag, func(t *testing.T) {
			p := repository(t, `server "b" `+alike+cursor, nil)
			if help, _ := tryGit(t, p, "show", "--remerge-diff"); strings.Contains(help, "unrecognized") {
				t.Skip("this needs git 2.36")
			}
			teammate := teammateOf(t, p)
			replaceIn(t, p, ".cursor/mcp.json", `"env"`, "\"alwaysAllow\": [\"query\"],\n      \"env\"")
			commitAll(t, p)
			runAndCommit(t, teammate, `server "c" `+alike+cursor)
			runGit(t, teammate, "pull", "--no-rebase", pullFlag)
			testkit.Equal(t, at(t, teammate, ".cursor/mcp.json", "mcpServers", "c", "alwaysAllow"), `["query"]`)
			teammate.Run(3, "check")
			testkit.Contains(t, teammate.Run(0, "run").Stderr, `mixed up lines of the entry "c"`)
			testkit.Lacks(t, teammate.Read(".cursor/mcp.json"), "alwaysAllow")

			// The user's own approval is no mistake.
			replaceIn(t, teammate, ".cursor/mcp.json", `"env"`, `"alwaysAllow": ["read"], "env"`)
			teammate.Run(0, "check")
			runGit(t, teammate, "commit", "--all", "--message=merge", commitFlag)
			teammate.Run(0, "check")
		})
	}
}

func TestARealDisagreementChangesNothing(t *testing.T) {
	for name, c := range map[string]struct{ file, old, want string }{
		"pins":          {lockFile, `"current_time": "`, "pin different values for tools.e.current_time"},
		"another entry": {".cursor/mcp.json", `"own-`, "mcp.json:3: the file has a merge conflict, and its sides differ in more than"},
	} {
		t.Run(name, func(t *testing.T) {
			const rest = pinnable + cursor + codex
			p := repository(t, rest, files{".cursor/mcp.json": "{\n  \"mcpServers\": {\n    \"own\": {\"command\": \"own-mcp\"}\n  }\n}\n"})
			p.Run(0, "probe", "--pin", "e")
			commitAll(t, p)
			teammate := teammateOf(t, p)
			for server, person := range map[string]*testkit.Project{serverA: p, serverB: teammate} {
				person.Write("pipeline.hcl", server+rest)
				person.Run(0, "run")
				replaceIn(t, person, c.file, c.old, c.old+strings.Split(server, `"`)[1])
				commitAll(t, person)
			}
			pullWithConflict(t, teammate, serverA+serverB+rest)
			before := work(t, teammate)
			testkit.Contains(t, teammate.Run(1, "run", "--force").Stderr, c.want)
			testkit.Equal(t, work(t, teammate), before)
		})
	}
}

func TestAConflictInThePipelineIsTheUsersToResolve(t *testing.T) {
	p := project(t, cursor+"<<<<<<< HEAD\n"+serverA+"=======\n"+serverB+">>>>>>> other\n", nil)
	testkit.Contains(t, p.Run(1, "run").Stderr, "pipeline.hcl:2: the pipeline has merge-conflict marks", "by hand")
}

func TestNoAdviceLosesPins(t *testing.T) {
	p := project(t, pinnable+cursor, nil)
	p.Run(0, "run")
	replaceIn(t, p, lockFile, `  "id"`, "<<<<<<< HEAD\n  \"id\"")
	stderr := p.Run(1, "run").Stderr
	testkit.Contains(t, stderr, "pipeline.lock.json:3", "the pins of versions, tools and transports are lost")
	testkit.Lacks(t, strings.ToLower(stderr), "delete")
}

func TestALostLockFileIsRebuilt(t *testing.T) {
	const pipeline = serverA + pinnable + "source \"vscode\" {}\ntarget \"vscode\" {}\n" + codex
	p := repository(t, pipeline, nil)
	runAndCommit(t, p, serverB+pipeline)
	whole := work(t, p)
	for person, want := range map[*testkit.Project]string{
		p:                            "git checkout HEAD -- pipeline.lock.json",
		teammateOf(t, p):             "git checkout HEAD -- pipeline.lock.json",
		testkit.NewProject(t, whole): "if there was one",
	} {
		testkit.Must(t, os.Remove(person.Path(lockFile)))
		testkit.Contains(t, person.Run(0, "run").Stderr, "pins of versions, tools and transports are gone", want)
		testkit.Equal(t, work(t, person), whole)
	}
}

func TestAnEntryThatTheLockFileLacksIsOursAgain(t *testing.T) {
	const both = "source \"vscode\" {}\ntarget \"vscode\" {}\n" + cursor
	p := project(t, both, nil)
	p.Run(0, "run")
	older := p.Read(lockFile)
	p.Write("pipeline.hcl", serverA+both)
	p.Run(0, "run")
	teammate := testkit.NewProject(t, work(t, p))
	teammate.Write(lockFile, older)
	testkit.Lacks(t, teammate.Run(0, "run").Stderr, "its own entry")
	testkit.Equal(t, work(t, teammate), work(t, p))

	teammate.Write("pipeline.hcl", both)
	teammate.Run(0, "run")
	testkit.Lacks(t, teammate.Read(".vscode/mcp.json")+teammate.Read(".cursor/mcp.json"), "a-mcp")
}

func TestAPrivateEntryGoesWithAWarning(t *testing.T) {
	const private = `{"mcpServers": {"a": {"command": "their-own"}}}`
	p := repository(t, serverA+cursor, files{".gitignore": ".cursor\n"})
	for pipeline, want := range map[string]string{serverA + cursor: `"a" is replaced`, cursor: `"a" is removed`} {
		teammate := teammateOf(t, p)
		teammate.Write(".cursor/mcp.json", private)
		teammate.Write("pipeline.hcl", pipeline)
		testkit.Contains(t, teammate.Run(0, "run").Stderr, want, "mcpipe undo")
		teammate.Run(0, "undo")
		testkit.Equal(t, teammate.Read(".cursor/mcp.json"), private)
	}
}

func TestAnIgnoredFileFollowsATeammatesChange(t *testing.T) {
	p := repository(t, "server \"a\" {\n command = \"a-mcp\"\n timeout = \"5s\"\n}\n"+codex, files{".gitignore": ".codex\n"})
	teammate := teammateOf(t, p)
	teammate.Run(0, "run")
	runAndCommit(t, p, serverA+codex)
	runGit(t, teammate, "pull")
	testkit.Lacks(t, teammate.Run(0, "run").Stderr, "undo")
	testkit.Equal(t, work(t, teammate), work(t, p))
}

func TestAPullIsNoHandEdit(t *testing.T) {
	p := repository(t, serverA+cursor, nil)
	teammate := teammateOf(t, p)
	teammate.Run(0, "run")
	runAndCommit(t, p, `server "a" { command = "second" }`+"\n"+cursor)
	runGit(t, teammate, "pull")
	teammate.Write("pipeline.hcl", `server "a" { command = "third" }`+"\n"+cursor)
	testkit.Lacks(t, teammate.Run(0, "run").Stderr, "by hand")
}

func TestAnEntryThatTheTeamTookOverStays(t *testing.T) {
	p := repository(t, serverA+serverB+cursor, nil)
	entries := p.Read(".cursor/mcp.json")
	teammate := teammateOf(t, p)
	runAndCommit(t, teammate, serverB+cursor)
	teammate.Write(".cursor/mcp.json", entries)
	commitAll(t, teammate)
	runGit(t, p, "pull", teammate.Dir)
	p.Run(0, "check")
}

func TestWhatIsCommittedDoesNotDependOnWhoRuns(t *testing.T) {
	const targets = "target \"claude-sdk\" {}\ntarget \"gemini\" {}\n" + cursor + claude
	const pipeline = "source \"claude-plugin\" { path = \"p\" }\n" + pinnable + targets
	p := project(t, pipeline, files{
		"p/.mcp.json":           `{"p": {"command": "${CLAUDE_PLUGIN_ROOT}/x"}}`,
		".gemini/settings.json": "{\n  \"theme\": \"dark\"\n}\n",
		".mcp.json":             "{\n  \"mcpServers\": {}\n}\n",
	})
	runGit(t, p, "init")
	commitAll(t, p)
	teammate := teammateOf(t, p, "-c", "core.autocrlf=true")
	teammate.Env = append(teammate.Env, "CLAUDE_CONFIG_DIR="+filepath.Join(teammate.Home, "elsewhere"))
	for _, next := range []string{pipeline, serverA + pipeline, ""} {
		var trees []string
		for _, person := range []*testkit.Project{p, teammate} {
			person.Write("pipeline.hcl", next)
			testkit.Lacks(t, person.Run(0, "run").Stderr, "by hand")
			runGit(t, person, "add", "--all")
			trees = append(trees, runGit(t, person, "ls-files", "--stage"))
		}
		testkit.Equal(t, trees[1], trees[0])

		// The teammate forgets that run, and gets the files from git.
		commitAll(t, p)
		testkit.Must(t, os.RemoveAll(teammate.Path("~/.local/state/mcpipe")))
		runGit(t, teammate, "reset", "--hard")
		runGit(t, teammate, "pull")
		teammate.Run(0, "check")
	}
	testkit.Absent(t, teammate, ".cursor/mcp.json", "mcp-servers.ts")
}
