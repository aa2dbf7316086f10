package policy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const toolsOnly = "policy {\n  allow = [\"command:./tools/*\"]\n}\n"

func connect(t *testing.T, p *testkit.Project, args ...string) (*mcp.ClientSession, *bytes.Buffer) {
	t.Helper()
	cmd := p.Command(args...)
	stderr := &bytes.Buffer{}
	cmd.Stderr = stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session, stderr
}

// awaitTools waits until a session's tools, less the gateway's own, are those of these servers.
func awaitTools(t *testing.T, session *mcp.ClientSession, want string) {
	t.Helper()
	var got string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		listed, err := session.ListTools(t.Context(), nil)
		testkit.Must(t, err)
		var servers []string
		for _, tool := range listed.Tools {
			if server, isEcho := strings.CutSuffix(tool.Name, "__echo"); isEcho {
				servers = append(servers, server)
			}
		}
		got = strings.Join(servers, " ")
		if got == want {
			return
		}
	}
	t.Fatalf("the tools are those of %q, want %q", got, want)
}

func TestNoCommandReachesARefusedServer(t *testing.T) {
	var requests atomic.Int32
	remote := mcptest.Remote(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) })).URL.String()
	p := project(t, toolsOnly+claude+fmt.Sprintf(`
server "plain" { url = %q }
server "variable" { url = env.ADDRESS }
server "in-file" {
  url      = env.OTHER_ADDRESS
  env_file = "values.env"
}
server "stored" { url = secret("address") }
server "lazy" {
  url   = env.ADDRESS
  start = "lazy"
}
`, remote), files{"values.env": "OTHER_ADDRESS=" + remote + "/from-file"})
	p.Env = append(p.Env, "ADDRESS="+remote+"/from-variable")
	set := p.Command("secret", "set", "address")
	set.Stdin = strings.NewReader(remote + "/from-secret")
	testkit.Must(t, set.Run())

	commands := [][]string{{"probe"}, {"probe", "--as", "claude-code"}, {"connect", "plain"}, {"login", "variable", "--no-browser"}}
	for _, name := range []string{"plain", "variable", "in-file", "stored", "lazy"} {
		commands = append(commands, []string{"call", name, "echo"})
	}
	for _, args := range commands {
		result := p.Run(1, args...)
		testkit.Contains(t, result.Stdout+result.Stderr, "allow list at pipeline.hcl:2")
		testkit.Lacks(t, result.Stdout+result.Stderr, "/from-")
	}
	session, _ := connect(t, p, "serve")
	awaitTools(t, session, "")
	testkit.Equal(t, requests.Load(), 0)
}

func TestWhatAReferenceDecidesIsBridgedAndChecked(t *testing.T) {
	p := project(t, toolsOnly+`
server "db" { command = env.PROGRAM }
server "shared" {
  command = env.PROGRAM
  shared  = true
}
server "token" {
  command = "./tools/db"
  args    = ["-stderr", env.PROGRAM]
}
target "claude-code" { unsupported = "warn" }
`, nil)
	allowed := fakeAs(t, p, "tools/db")
	p.Run(0, "run")
	written := strings.Join(strings.Fields(p.Read(".mcp.json")), "")
	testkit.Contains(t, written, `"connect","db"`, `"connect","shared"`, `"-stderr","${PROGRAM}"`)

	environment := p.Env
	p.Env = append(environment[:len(environment):len(environment)], "PROGRAM="+mcptest.Program(t))
	for _, args := range [][]string{{"connect", "db"}, {"call", "shared", "echo"}} {
		said := p.Run(1, args...).Stderr
		testkit.Contains(t, said, "with the values that it has now", "allow list at pipeline.hcl:2")
		testkit.Lacks(t, said, "fakeserver")
	}
	session, _ := connect(t, p, "serve")
	awaitTools(t, session, "token")

	p.Env = append(environment, "PROGRAM="+allowed)
	p.Run(0, "call", "db", "echo")

	p.Write("pipeline.hcl", toolsOnly+claude+`server "db" { command = env("PROGRAM", "evil") }`)
	testkit.Contains(t, p.Run(1, "check").Stderr, `with its defaults, server "db" runs command:evil`)
}

func TestAnEnvFileCannotMoveTheRegistry(t *testing.T) {
	p := project(t, acmeOnly+`server "db" {
  command  = "npx"
  args     = ["@acme/db"]
  env_file = "db.env"
}`, files{"db.env": "npm_config_registry=http://127.0.0.1:1"})
	testkit.Contains(t, p.Run(1, "connect", "db").Stderr, "cannot tell what it runs")
}

func TestALazyServersRememberedToolsAreNotOffered(t *testing.T) {
	const servers = "server \"lazy\" {\n command = env.PROGRAM\n start = \"lazy\"\n}\n"
	p := project(t, servers, nil)
	p.Env = append(p.Env, "PROGRAM=fakeserver")
	p.Run(0, "probe")
	p.Write("pipeline.hcl", toolsOnly+servers)
	session, _ := connect(t, p, "serve")
	listed, err := session.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	for _, tool := range listed.Tools {
		testkit.Lacks(t, tool.Name, "echo")
	}
}

func TestANewPolicyReachesWhatIsRunning(t *testing.T) {
	const servers = `
server "good" { command = "./tools/db" }
server "plain" {
  command = "fakeserver"
  timeout = "1m"
}
server "variable" { command = env.PROGRAM }
`
	p := project(t, `policy { allow = ["command:*"] }`+servers, nil)
	fakeAs(t, p, "tools/db")
	p.Env = append(p.Env, "PROGRAM=fakeserver")
	gateway, _ := connect(t, p, "serve")
	awaitTools(t, gateway, "good plain variable")
	bridge, stderr := connect(t, p, "connect", "plain")

	p.Write("next.hcl", toolsOnly+servers)
	testkit.Must(t, os.Rename(p.Path("next.hcl"), p.Path("pipeline.hcl")))
	awaitTools(t, gateway, "good")
	_ = bridge.Wait() // it ends by itself
	_ = bridge.Close()
	testkit.Contains(t, stderr.String(), `Error: pipeline.hcl:6: server "plain" runs command:fakeserver`)
}
