//go:build external && linux

package clients

import (
	"fmt"
	"strings"
	"testing"
)

// Where no entry can deliver a variable, the run must say so, and nowhere else.
func TestWarningsMatchWhatCopilotWithholds(t *testing.T) {
	names := []string{"GITHUB_TOKEN", "GITHUB_PERSONAL_ACCESS_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GH_TOKEN", "NPM_TOKEN"}
	pipeline := []byte("target \"copilot\" {}\n")
	for _, name := range names {
		pipeline = fmt.Appendf(pipeline, "server %[1]q {\ncommand = \"RECORDER\"\nargs = [\"LOGS\", %[1]q]\nenv = { GOT = env.%[1]s }\n}\n", name)
	}
	s := newScene(t, map[string]string{"pipeline.hcl": string(pipeline)})
	for _, name := range names {
		s.Env = append(s.Env, name+"=made-up")
	}
	copilot := programFor("copilot")
	copilot.trust(s.Project)
	said := s.Run(0, "run").Stderr

	copilot.connect(t, s.Project, ".")
	for _, name := range names {
		records := s.take(t, name)
		arrived := len(records) > 0 && records[0].variable("GOT") == "made-up"
		if warned := strings.Contains(said, fmt.Sprintf("no entry for server %q", name)); warned == arrived {
			t.Errorf("%s arrived: %t, and the run warned: %t", name, arrived, warned)
		}
	}
}
