package pipeline_test

import (
	"encoding/json"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const movedFolders = `"XDG_CACHE_HOME","XDG_CONFIG_HOME","XDG_DATA_HOME","XDG_STATE_HOME"`

func TestABridgeFindsMovedFolders(t *testing.T) {
	p := project(t, "server \"time\" { builtin = \"example\" }\n"+codex+cursor+"target \"codex\" { scope = \"user\" }\n", nil)
	p.Run(0, "run")
	testkit.Lacks(t, p.Read("~/.codex/config.toml"), ".cache")
	testkit.Equal(t, at(t, p, ".codex/config.toml", "mcp_servers", "time", "env_vars"), "["+movedFolders+"]")
	committed := testkit.Tree(t, p.Dir)

	p.Env = append(p.Env, "XDG_CACHE_HOME="+p.Path("~/cache"), "XDG_DATA_HOME=relative")
	p.Run(0, "run")
	testkit.Equal(t, testkit.Tree(t, p.Dir), committed)
	var env map[string]string
	testkit.Must(t, json.Unmarshal([]byte(at(t, p, "~/.codex/config.toml", "mcp_servers", "time", "env")), &env))
	testkit.Equal(t, env, map[string]string{"XDG_CACHE_HOME": p.Path("~/cache")})
}
