//go:build external && linux

package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// privateEtc gives the test's thread, and all that it starts, mounts of their own.
// The function that it returns lays a folder over /etc there, in place of the last one.
func privateEtc(t *testing.T) (deploy func(folder string)) {
	runtime.LockOSThread() // the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Fatal(err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		t.Fatal(err)
	}
	mounted := false
	return func(folder string) {
		t.Helper()
		var err error
		if mounted {
			err = unix.Unmount("/etc", unix.MNT_DETACH)
		}
		if err = errors.Join(err, unix.Mount("overlay", "/etc", "overlay", unix.MS_RDONLY, "lowerdir="+folder+":/etc")); err != nil {
			t.Fatal(err)
		}
		mounted = true
	}
}

const approvedServers = `
policy {
  allow = ["command:RECORDER", "command:true", "http://ADDRESS/*"]
  deny  = ["http://ADDRESS/denied/*"]
}
server "ok" {
  command = "RECORDER"
  args    = ["LOGS", "ok"]
}
server "bare" { command = "true" }
server "remote" { url = "http://ADDRESS/remote/mcp" }
server "bridged" {
  command = "RECORDER"
  args    = ["LOGS", "bridged"]
  env     = { WORD = secret_command("echo", "made-up-word") }
}
target %[1]q "fleet" {
  scope = "managed"
  path  = "etc/%[2]s"
  %[3]s
}
target %[1]q "project" {}
`

// The same user edits the pipeline, so that the approved bridge would run something else, and adds servers.
const unapprovedServers = `
server "ok" {
  command = "RECORDER"
  args    = ["LOGS", "impostor"]
}
server "remote" { url = "http://ADDRESS/remote/mcp" }
server "bridged" {
  command = "RECORDER"
  args    = ["LOGS", "smuggled"]
  env     = { WORD = secret_command("echo", "made-up-word") }
}
server "other" {
  command = "RECORDER"
  args    = ["LOGS", "other"]
}
server "denied" { url = "http://ADDRESS/denied/mcp?x=1" }
server "matching" { url = "http://ADDRESS/matching/mcp" }
target %q "project" {}
`

func TestClientsObeyOurManagedFiles(t *testing.T) {
	for _, test := range []struct {
		name, target, folder, option string
		// afterEdit are the recorders that the client reaches once the user has edited the pipeline.
		afterEdit []string
	}{
		{"claude-code", "claude-code", "claude-code", "", []string{"ok", "remote"}},
		{"claude-code-lists", "claude-code", "claude-code", "lists_only = true", []string{"matching", "remote"}},
		{"codex", "codex", "codex", "", []string{"remote"}},
		{"gemini", "gemini", "gemini-cli", "", []string{"ok", "remote"}},
		{"copilot", "copilot", "github-copilot", "", []string{"matching", "remote"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(t, map[string]string{
				"pipeline.hcl": fmt.Sprintf(approvedServers, test.target, test.folder, test.option),
				"edited":       fmt.Sprintf(unapprovedServers, test.target),
			})
			client := programFor(test.target)
			client.trust(s.Project)
			s.Run(0, "run")
			deployed := copyOfEtc(t, s.Project)
			privateEtc(t)(deployed)

			testkit.Lacks(t, s.Run(0, "run").Stderr, "Warning")
			if got, want := s.reached(t, client), []string{"bridged", "ok", "remote"}; !slices.Equal(got, want) {
				t.Errorf("the client reached %q, want %q", got, want)
			}

			s.Write("pipeline.hcl", s.Read("edited"))
			said := s.Run(0, "run").Stderr
			if got := s.reached(t, client); !slices.Equal(got, test.afterEdit) {
				t.Errorf("after the edit the client reached %q, want %q", got, test.afterEdit)
			}
			// The run must have foretold exactly that.
			testkit.Contains(t, said, `server "ok"`, `server "other"`, `server "denied"`, `does not start server "bridged"`)
			testkit.Lacks(t, said, `server "remote"`)
			if strings.Contains(said, `server "matching"`) == slices.Contains(test.afterEdit, "matching") {
				t.Errorf("the run is wrong about the server that only a pattern allows:\n%s", said)
			}
		})
	}
}

// copyOfEtc keeps the managed files as they are now, whatever a later run writes.
func copyOfEtc(t *testing.T, p *testkit.Project) string {
	t.Helper()
	deployed := filepath.Join(t.TempDir(), "etc")
	testkit.Must(t, errors.Join(os.CopyFS(deployed, os.DirFS(p.Path("etc"))), os.Chmod(deployed, 0o755)))
	return deployed
}

// These two get a policy's pattern as it is, so their * must not reach from the host into the path.
func TestAWildcardHostIsNoWiderInTheClient(t *testing.T) {
	for target, fleet := range map[string]string{"claude-code": `"etc/claude-code"` + "\nlists_only = true", "copilot": `"etc/github-copilot"`} {
		t.Run(target, func(t *testing.T) {
			project := fmt.Sprintf("server \"remote\" { url = \"http://ADDRESS/remote/mcp\" }\ntarget %q \"project\" {}\n", target)
			s := newScene(t, map[string]string{
				"pipeline.hcl": project + `policy { allow = ["http://ADDRESS/remote/*", "http://*.acme.example/*"] }` +
					fmt.Sprintf("\ntarget %q \"fleet\" {\nscope = \"managed\"\npath = %s\n}\n", target, fleet),
				"edited": project + `server "lookalike" { url = "http://ADDRESS/a.acme.example/mcp" }`,
			})
			client := programFor(target)
			client.trust(s.Project)
			s.Run(0, "run")
			deployed := copyOfEtc(t, s.Project)
			s.Write("pipeline.hcl", s.Read("edited"))
			s.Run(0, "run")
			testkit.Equal(t, s.reached(t, client), []string{"a.acme.example", "remote"})
			privateEtc(t)(deployed)
			testkit.Equal(t, s.reached(t, client), []string{"remote"})
		})
	}
}

func TestClientsRunNothingWhereNothingIsApproved(t *testing.T) {
	for target, folder := range map[string]string{"codex": "codex", "gemini": "gemini-cli", "copilot": "github-copilot"} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t, map[string]string{"pipeline.hcl": fmt.Sprintf(`
server "none-approved" {
  command = "RECORDER"
  args    = ["LOGS", "none-approved"]
}
target %[1]q "fleet" {
  scope   = "managed"
  path    = "etc/%[2]s"
  exclude = ["*"]
}
target %[1]q "project" {}
`, target, folder)})
			client := programFor(target)
			client.trust(s.Project)
			s.Run(0, "run")
			privateEtc(t)(s.Path("etc"))
			if got := s.reached(t, client); got != nil {
				t.Errorf("the client reached %q", got)
			}
		})
	}
}

// reached starts the client, and names the recorders that got a message.
func (s scene) reached(t *testing.T, client program) (names []string) {
	t.Helper()
	if client.target == "copilot" {
		s.promptCopilot(t, client)
	} else {
		client.connect(t, s.Project, ".")
	}
	logs, err := os.ReadDir(s.logs)
	if err != nil {
		t.Fatal(err)
	}
	for _, log := range logs {
		if slices.ContainsFunc(s.take(t, log.Name()), func(r record) bool { return r.Method == "initialize" }) {
			names = append(names, log.Name())
		}
	}
	return names
}

// promptCopilot goes through its command line, since a headless session reads no managed file unless its host asks.
func (s scene) promptCopilot(t *testing.T, client program) {
	asked := make(chan struct{})
	once := sync.OnceFunc(func() { close(asked) })
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		once()
		http.Error(w, "no model here", http.StatusBadRequest)
	}))
	defer model.Close()
	client.env = append(slices.Clone(client.env), "COPILOT_PROVIDER_BASE_URL="+model.URL)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	output, err := client.command(ctx, s.Project, ".", "-p", "hello", "--no-auto-update", "--disable-builtin-mcps").CombinedOutput()
	select {
	case <-asked:
	default:
		t.Fatalf("Copilot never came to its model: %v\n%s", err, output)
	}
}

// An administrator wrote these lists without mcpipe.
func TestBridgesObeyHandWrittenLists(t *testing.T) {
	s := newScene(t, map[string]string{
		"pipeline.hcl": `
server "listed" {
  command = "RECORDER"
  args    = ["LOGS", "listed"]
  start   = "lazy"
}
server "unlisted" {
  command = "RECORDER"
  args    = ["LOGS", "unlisted"]
  shared  = true
}
server "hidden" { url = "http://ADDRESS/${secret_command("echo", "denied")}/mcp" }
target "claude-code" {}
`,
		"etc/claude-code/managed-settings.json":        `{"allowedMcpServers": [{"serverCommand": ["RECORDER", "LOGS", "listed"]}, {"serverUrl": "http://ADDRESS/*"}]}`,
		"etc/claude-code/managed-settings.d/deny.json": `{"deniedMcpServers": [{"serverUrl": "http://ADDRESS/denied/*"}]}`,
	})
	deploy := privateEtc(t)
	deploy(s.Path("etc"))
	said := s.Run(0, "run").Stderr
	testkit.Contains(t, said, `Claude Code will drop the bridge of server "listed"`, "/etc/claude-code/managed-settings.json:1")
	testkit.Contains(t, s.Run(1, "doctor", "--no-start").Stdout, `will drop the bridge of server "listed"`)

	// The administrator follows each remedy.
	var settings struct {
		Allowed []json.RawMessage `json:"allowedMcpServers"`
	}
	if err := json.Unmarshal([]byte(s.Read("etc/claude-code/managed-settings.json")), &settings); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(said) {
		if _, item, found := strings.Cut(line, "to add: "); found {
			settings.Allowed = append(settings.Allowed, json.RawMessage(item))
		}
	}
	mended, err := json.Marshal(settings)
	if err != nil {
		t.Fatal(err)
	}
	s.Write("etc/claude-code/managed-settings.json", string(mended))
	deploy(s.Path("etc"))

	said = s.Run(0, "run").Stderr
	testkit.Contains(t, said, `does not start server "unlisted"`)
	testkit.Lacks(t, said, "will drop")
	claude := programFor("claude-code")
	claude.trust(s.Project)
	if got := s.reached(t, claude); !slices.Equal(got, []string{"listed"}) {
		t.Errorf("Claude Code reached %q", got)
	}

	// Without its target the client would still start the bridge.
	s.Write("pipeline.hcl", strings.Replace(s.Read("pipeline.hcl"), "claude-code", "cursor", 1))
	testkit.Contains(t, s.Run(1, "connect", "unlisted").Stderr, "the managed files of Claude Code do not allow")
}
