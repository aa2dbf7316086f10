package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// checkouts makes a project that was run, and a copy of it that was not. Each server's command names its checkout.
func checkouts(t *testing.T) (first, second *testkit.Project, id string) {
	t.Parallel()
	first = newProject(t, `server "db" { command = "db-of-first" }`)
	first.Run(0, "run")
	return first, copyOf(first, filepath.Join(filepath.Dir(first.Dir), "second, a copy"), "second"), pipelineID(t, first)
}

func copyOf(p *testkit.Project, dir, name string) *testkit.Project {
	copied := from(p, dir)
	copied.Write("pipeline.hcl", strings.ReplaceAll(p.Read("pipeline.hcl"), "first", name))
	copied.Write("pipeline.lock.json", p.Read("pipeline.lock.json"))
	return copied
}

// from runs commands in another folder, with more variables.
func from(p *testkit.Project, dir string, env ...string) *testkit.Project {
	moved := *p
	moved.Dir = dir
	moved.Env = slices.Concat(p.Env, env)
	return &moved
}

func pipelineID(t *testing.T, p *testkit.Project) string {
	var lock struct{ ID string }
	testkit.Must(t, json.Unmarshal([]byte(p.Read("pipeline.lock.json")), &lock))
	return lock.ID
}

// bridgeSays checks the error of a bridge. No checkout's command exists, so the error names the one that was chosen.
func bridgeSays(t *testing.T, p *testkit.Project, id string, wanted ...string) {
	t.Helper()
	testkit.Contains(t, p.Run(1, "connect", "db", "--pipeline", id).Stderr, wanted...)
}

func TestBridgeServesTheCheckoutThatIsOpen(t *testing.T) {
	first, second, id := checkouts(t)
	outside := from(first, first.Home)
	bridgeSays(t, outside, id, "db-of-first")

	second.Write("src/deep/file", "")
	bridgeSays(t, from(second, second.Path("src/deep"), "CLAUDE_PROJECT_DIR="+first.Dir), id, "db-of-second")
	bridgeSays(t, from(first, first.Home, "CLAUDE_PROJECT_DIR="+second.Dir), id, "db-of-second")
	bridgeSays(t, from(first, first.Home, "WORKSPACE_FOLDER_PATHS="+first.Home+","+first.Dir), id, "db-of-first")
	bridgeSays(t, from(first, first.Home, "WORKSPACE_FOLDER_PATHS="+first.Dir, "CLAUDE_PROJECT_DIR="+second.Dir), id, "has them all open")
	bridgeSays(t, outside, id, "does not say which one", first.Dir, second.Dir, `paths = "absolute"`)

	testkit.Must(t, os.RemoveAll(second.Dir))
	bridgeSays(t, outside, id, "db-of-first")
}

func TestBridgeFindsAPipelineInAnotherFolderOfTheRepository(t *testing.T) {
	first, _, id := checkouts(t)
	top := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(top, ".git"), 0o755))
	copyOf(first, filepath.Join(top, "tools"), "tools").Run(0, "run")
	bridgeSays(t, from(first, top), id, "db-of-tools")
}

func TestDamagedCheckoutIsNotReplacedByAnother(t *testing.T) {
	first, second, id := checkouts(t)
	worktree := copyOf(first, first.Path("worktrees/one"), "worktree")
	worktree.Write(".git", "gitdir: elsewhere\n")
	for _, p := range []*testkit.Project{second, worktree} {
		for _, damaged := range []string{strings.Replace(first.Read("pipeline.lock.json"), "}", "", 1), "{"} {
			p.Write("pipeline.lock.json", damaged)
			bridgeSays(t, p, id, "pipeline.lock.json", "damaged")
		}
		testkit.Must(t, os.Remove(p.Path("pipeline.lock.json")))
		bridgeSays(t, p, id, "has no lock file")
	}
}

func TestCheckoutsKeepTheirOwnershipApart(t *testing.T) {
	t.Parallel()
	const target = "target \"gemini\" { scope = \"user\" }\n"
	first := newProject(t, target, `server "shared" { command = "shared-mcp" }`)
	first.Run(0, "run")
	second := copyOf(first, t.TempDir(), "second")
	second.Run(0, "run")
	second.Write("pipeline.hcl", target)
	second.Run(0, "run")
	testkit.Contains(t, first.Read("~/.gemini/settings.json"), "shared-mcp")
	first.Write("pipeline.hcl", target)
	first.Run(0, "run")
	left, _ := os.ReadFile(first.Path("~/.gemini/settings.json")) // the file may have gone with its last entry
	testkit.Lacks(t, string(left), "shared-mcp")
}

func TestBridgeAsksForTheClientsRoots(t *testing.T) {
	t.Parallel()
	first := newProject(t, stdioServer(t, "db", "", "-name", "first"))
	first.Run(0, "run")
	second := copyOf(first, filepath.Join(t.TempDir(), "a clone"), "second")
	id := pipelineID(t, first)
	open := func(revision string, args []string, folders ...string) (*mcp.ClientSession, error) {
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		for _, folder := range folders {
			uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")}
			client.AddRoots(&mcp.Root{URI: uri.String()}) //nolint:staticcheck // Clients still send roots.
		}
		bridge := command(t, from(first, first.Home), append(args, "--pipeline", id)...)
		return client.Connect(t.Context(), bridge.stdio(), &mcp.ClientSessionOptions{ProtocolVersion: revision})
	}
	connect := []string{"connect", "db"}

	// The clone was never run, and still comes before the one checkout that this machine knows.
	for _, revision := range []string{oldRevision, newRevision} {
		session, err := open(revision, connect, second.Dir)
		testkit.Must(t, err)
		equal(t, session.InitializeResult().ServerInfo.Name, "second")
		testkit.Must(t, session.Close())
	}

	session, err := open(oldRevision, []string{"serve"}, first.Dir)
	testkit.Must(t, err)
	awaitJournal(t, first, "db", "start")
	testkit.Must(t, session.Close())

	_, err = open(oldRevision, connect, first.Dir, second.Dir)
	testkit.Contains(t, fmt.Sprint(err), "has them all open")
	_, err = open(oldRevision, connect)
	testkit.Contains(t, fmt.Sprint(err), "does not say which one")
}

func TestFreshCloneFetchesTheLockedCommit(t *testing.T) {
	t.Parallel()
	plugin := func(command string) map[string]string {
		return map[string]string{".mcp.json": `{"mcpServers": {"db": {"command": "` + command + `"}}}`}
	}
	repository := sourcetest.NewRepository(t, plugin("db-of-locked"))
	git, err := exec.LookPath("git")
	testkit.Must(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repository.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	var requests atomic.Int32
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		backend.ServeHTTP(w, r)
	}))
	defer host.Close()
	p := newProject(t, `source "claude-plugin" { git = "`+host.URL+"/.git\" }\n", `server "own" { command = "own-mcp" }`)
	p.Run(0, "run")
	repository.Commit(plugin("db-of-newest"))

	clone := testkit.NewProject(t, map[string]string{"pipeline.hcl": p.Read("pipeline.hcl"), "pipeline.lock.json": p.Read("pipeline.lock.json")})
	requests.Store(0)
	testkit.Contains(t, clone.Run(1, "connect", "db", "--offline").Stderr, "not in the cache")
	testkit.Contains(t, clone.Run(1, "connect", "own").Stderr, "own-mcp")
	equal(t, requests.Load(), 0)
	bridgeSays(t, clone, pipelineID(t, p), "db-of-locked")
}
