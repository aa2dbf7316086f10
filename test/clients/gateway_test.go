//go:build external && linux

package clients

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Neither client can run these itself: each has a secret command.
const behindMcpipe = `
server "local" {
  command = "RECORDER"
  args    = ["LOGS", "local"]
  env     = { KEY = env.DEMO_TOKEN, WORD = secret_command("echo", "made-up-word") }
  tools   = ["alpha"]
}

server "remote" {
  url           = "http://ADDRESS/remote/mcp"
  headers       = { Authorization = "Bearer ${secret_command("echo", "made-up-word")}" }
  exclude_tools = ["alpha"]
}

target %q { gateway = %t }
`

func TestClientsWorkThroughServeAndConnect(t *testing.T) {
	for _, target := range []string{"claude-code", "codex"} {
		for _, mode := range []struct {
			command string
			entries int
			tools   []string
		}{
			{"serve", 1, []string{"local__alpha", "remote__beta", "remote__gamma"}},
			{"connect", 2, []string{"alpha", "beta", "gamma"}},
		} {
			t.Run(target+"/"+mode.command, func(t *testing.T) {
				s := newScene(t, map[string]string{"pipeline.hcl": fmt.Sprintf(behindMcpipe, target, mode.command == "serve")})
				s.Env = append(s.Env, "DEMO_TOKEN=made-up-token")
				p := programFor(target)
				p.trust(s.Project)
				s.Run(0, "run")

				connected := p.connect(t, s.Project, ".")
				if names := slices.Sorted(maps.Keys(connected)); len(names) != mode.entries || !slices.Equal(names, s.bridged(t, target)) {
					t.Fatalf("connected to %q, want the %d entries that start mcpipe", names, mode.entries)
				}
				local, remote := s.handshake(t, "local"), s.handshake(t, "remote")
				got := []string{local.variable("KEY"), local.variable("WORD"), remote.Header.Get("Authorization")}
				if diff := cmp.Diff([]string{"made-up-token", "made-up-word", "Bearer made-up-word"}, got); diff != "" {
					t.Errorf("(-declared +received)\n%s", diff)
				}
				tools := slices.Concat(slices.Collect(maps.Values(connected))...)
				if slices.Sort(tools); p.session != nil && !slices.Equal(tools, mode.tools) {
					t.Errorf("the client offers %q, want %q", tools, mode.tools)
				}
			})
		}
	}
}
