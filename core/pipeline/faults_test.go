package pipeline_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/internal/xdg"
)

const diedCode = 9

// TestMain lets the test program be a plugin, or a run that is killed at a given step.
func TestMain(m *testing.M) {
	if host.ServeBuiltin(os.Args[1:], clients.Plugins) {
		return
	}
	if len(os.Args) == 4 && os.Args[1] == "die-at-step" {
		left, _ := strconv.Atoi(os.Args[2])
		if err := scratch(os.Args[3]).run(func(string) {
			if left--; left < 0 {
				os.Exit(diedCode) // which, like a kill, runs nothing that was deferred
			}
		}); err != nil {
			panic(err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// scratch is a folder that holds a project and a home.
type scratch string

const targets = "target \"cursor\" {}\ntarget \"codex\" {}\ntarget \"factory\" { scope = \"user\" }\n"

var clientFiles = []string{"project/.cursor/mcp.json", "project/.codex/config.toml", "home/.factory/mcp.json"}

func (s scratch) path(name string) string { return filepath.Join(string(s), name) }

func (s scratch) read(name string) string {
	data, _ := os.ReadFile(s.path(name))
	return string(data)
}

func (s scratch) write(t *testing.T, name, content string) {
	t.Helper()
	testkit.Must(t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	testkit.Must(t, os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s scratch) want(t *testing.T, server string) {
	s.write(t, "project/pipeline.hcl", fmt.Sprintf("server %q { command = \"x\" }\n%s", server, targets))
}

func (s scratch) run(step func(string)) error {
	env := pipeline.Env{
		Dirs:   xdg.Dirs{Home: s.path("home"), State: s.path("state")},
		Logger: hclog.NewNullLogger(), Secrets: &secret.Masker{}, Plugins: clients.Plugins(),
	}
	result, err := pipeline.Run(context.Background(), env, pipeline.RunOptions{Path: s.path("project/pipeline.hcl"), Step: step})
	if err == nil && result.Diagnostics.HasErrors() {
		return &pipeline.Stopped{Diagnostics: result.Diagnostics}
	}
	return err
}

func newScratch(t *testing.T) scratch {
	t.Setenv("FACTORY_HOME_OVERRIDE", "")
	s := scratch(safefile.Real(t.TempDir()))
	t.Setenv("HOME", s.path("home"))
	t.Setenv("USERPROFILE", s.path("home"))
	s.want(t, "first")
	testkit.Must(t, s.run(nil))
	return s
}

// firstStep leaves a short run the last steps, at which some files are new and others old.
func firstStep() int {
	if testing.Short() {
		return 4
	}
	return 0
}

// The pipeline changes again after the kill, and the next run is killed before its first write.
// The one after that must still know the first one's entries to remove them.
func TestKilledAtEveryStep(t *testing.T) {
	for step, killed := firstStep(), true; killed; step++ {
		s := newScratch(t)
		var old []string
		for _, name := range clientFiles {
			old = append(old, s.read(name))
		}
		s.want(t, "second")
		cmd := exec.Command(os.Args[0], "die-at-step", strconv.Itoa(step), string(s))
		output, _ := cmd.CombinedOutput()
		killed = cmd.ProcessState.ExitCode() == diedCode
		if !killed && (!cmd.ProcessState.Success() || step != 7) {
			t.Fatalf("the run ended by itself after %d steps, want 7: %s", step, output)
		}
		for i, name := range clientFiles {
			if got := s.read(name); got != old[i] && got != strings.ReplaceAll(old[i], "first", "second") {
				t.Errorf("step %d: %s is neither old nor new:\n%s", step, name, got)
			}
		}

		s.want(t, "never-written")
		if again := exec.Command(os.Args[0], "die-at-step", "2", string(s)); again.Run() == nil {
			t.Fatalf("step %d: the second run was not killed", step)
		}

		s.want(t, "third")
		testkit.Must(t, s.run(nil))
		for i, name := range clientFiles {
			if got := s.read(name); got != strings.ReplaceAll(old[i], "first", "third") {
				t.Errorf("step %d: the next run left %s as:\n%s", step, name, got)
			}
			if beside, _ := os.ReadDir(filepath.Dir(s.path(name))); len(beside) != 1 {
				t.Errorf("step %d: left beside %s: %v", step, name, beside)
			}
		}
	}
}

func TestStartsOverWhenAClientWritesMeanwhile(t *testing.T) {
	s := newScratch(t)
	before := s.read(clientFiles[2])
	s.want(t, "second")
	theirs := strings.Replace(s.read(clientFiles[0]), "{", `{"theirs": 1,`, 1)
	commits := 0
	testkit.Must(t, s.run(func(step string) {
		if step == "commit" {
			commits++
			if commits == 2 {
				s.write(t, clientFiles[0], theirs)
			}
		}
	}))
	if got, want := s.read(clientFiles[0]), strings.ReplaceAll(theirs, "first", "second"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	_, diagnostics, err := plan.Undo(t.Context(), state.NewStore(s.path("state"), s.path("project/pipeline.hcl")))
	testkit.Must(t, err)
	if len(diagnostics) > 0 || s.read(clientFiles[0]) != theirs || s.read(clientFiles[2]) != before {
		t.Errorf("undo did not cover both attempts: %v", diagnostics)
	}
}
