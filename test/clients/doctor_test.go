//go:build external && linux

package clients

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestDoctorMendsAnInheritedVariableInCodex(t *testing.T) {
	s := newScene(t, map[string]string{"pipeline.hcl": `
server "aws" {
  command = "` + testkit.Build(t, "./internal/testing/mcptest/fakeserver") + `"
  args    = ["-needs", "AWS_PROFILE"]
}
target "codex" {}
`})
	s.Env = append(s.Env, "AWS_PROFILE=work")
	codex := programFor("codex")
	codex.trust(s.Project)
	s.Run(0, "run")
	s.Run(0, "probe", "--timeout=1m")
	if _, connected := codex.connect(t, s.Project, ".")["aws"]; connected {
		t.Fatal("Codex passed AWS_PROFILE on")
	}

	said := s.Run(1, "doctor", "--timeout=1m").Stdout
	fix := regexp.MustCompile(`override .*`).FindString(said)
	testkit.Contains(t, said, "needs AWS_PROFILE")
	testkit.Contains(t, s.Run(1, "probe", "--timeout=1m", "--as", "codex").Stderr, "needs AWS_PROFILE", fix)

	s.Write("pipeline.hcl", s.Read("pipeline.hcl")+fix+"\n")
	s.Run(0, "run")
	if _, connected := codex.connect(t, s.Project, ".")["aws"]; !connected {
		t.Errorf("Codex does not connect after %s", fix)
	}
	s.Run(0, "doctor", "--timeout=1m")
}

// What the dialects say of a client's variables and folder must be what the client does.
func TestProbeAsMatchesTheClient(t *testing.T) {
	names := []string{"AWS_PROFILE", "MY_TOKEN", "GITHUB_TOKEN", "DATABASE_URL", "TZ"}
	folders := map[string]string{"claude-code": "sub", "codex": "sub", "copilot": "sub", "factory": "sub", "opencode": "sub", "gemini": ".", "qoder": ".", "qwen": ".", "kimi": "."}
	for target, folder := range folders {
		t.Run(target, func(t *testing.T) {
			s := newScene(t, map[string]string{
				"pipeline.hcl": "server \"db\" {\ncommand = \"RECORDER\"\nargs = [\"LOGS\", \"db\"]\n}\ntarget \"" + target + "\" {}\n",
				"sub/README":   "",
			})
			for _, name := range names {
				s.Env = append(s.Env, name+"=UTC")
			}
			client := programFor(target)
			client.trust(s.Project)
			s.Run(0, "run")
			s.connect(t, client, folder, []string{"db"})
			inClient := s.take(t, "db")

			probe := s.Command("probe", "--timeout=1m", "--as", target)
			probe.Dir = s.Path(folder)
			output, err := probe.CombinedOutput()
			inProbe := s.take(t, "db")
			if err != nil || len(inClient) == 0 || len(inProbe) == 0 {
				t.Fatalf("%d and %d records, %v\n%s", len(inClient), len(inProbe), err, output)
			}
			if inProbe[0].Cwd != inClient[0].Cwd {
				t.Errorf("the folder is %s in the probe, and %s in the client", inProbe[0].Cwd, inClient[0].Cwd)
			}
			for _, name := range names {
				if got, want := inProbe[0].variable(name), inClient[0].variable(name); got != want {
					t.Errorf("%s is %s in the probe, and %s in the client", name, got, want)
				}
			}
		})
	}
}

func TestDoctorSeesQwensApprovals(t *testing.T) {
	s := newScene(t, map[string]string{"pipeline.hcl": `
server "db" {
  command = "` + testkit.Build(t, "./internal/testing/mcptest/fakeserver") + `"
  env     = { NOTE = "<one> & é" }
}
target "qwen" {}
`})
	qwen := programFor("qwen")
	qwen.trust(s.Project)
	s.Run(0, "run")
	approveInQwen(t, qwen, s.Project)
	s.Run(0, "doctor", "--no-start")
	testkit.Equal(t, len(qwen.connect(t, s.Project, ".")), 1)

	s.Write("pipeline.hcl", strings.Replace(s.Read("pipeline.hcl"), "one", "two", 1))
	s.Run(0, "run")
	testkit.Contains(t, s.Run(1, "doctor", "--no-start").Stdout, "qwen mcp approve")
	testkit.Equal(t, len(qwen.connect(t, s.Project, ".")), 0)
}
