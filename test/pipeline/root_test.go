package pipeline_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAProjectHasOneRootHoweverItIsReached(t *testing.T) {
	const pipeline = "server \"a\" { command = \"${project_root}/a\" }\nserver \"time\" { builtin = \"example\" }\ntarget \"cursor\" { scope = \"user\" }\n"
	p := project(t, pipeline, files{"sub/db.js": ""})
	testkit.Symlink(t, p.Dir, p.Path("~/link"))
	testkit.Symlink(t, p.Path("sub"), p.Path("~/deep"))
	from := func(name string) *testkit.Project {
		entered := *p
		entered.Dir, entered.Env = p.Path(name), append(slices.Clone(p.Env), "PWD="+p.Path(name)) // as a shell does
		return &entered
	}

	from("~/link").Run(0, "run")
	testkit.Lacks(t, p.Read("~/.cursor/mcp.json"), p.Path("~/link"))
	p.Run(0, "check")
	p.Run(0, "check", p.Path("~/link/pipeline.hcl"))
	from("~/deep").Run(0, "check")
	if runtime.GOOS != "windows" { // where ".." only shortens the path's text
		from("~/deep").Run(0, "check", "..")
	}

	from("~/link/sub").Run(0, "add", "--", "node", "db.js")
	testkit.Equal(t, filepath.Clean(list(t, p)["db"].Cwd), p.Path("sub"))
}
