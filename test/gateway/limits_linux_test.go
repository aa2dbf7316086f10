//go:build !race

package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func capped(t *testing.T, p *testkit.Project, args ...string) process {
	gateway := command(t, p, args...)
	testkit.CapMemory(gateway.Cmd)
	return gateway
}

// hugeBatch is within the limit on a message, and has 16 million elements.
func hugeBatch() string { return "[" + strings.Repeat("1,", 16_000_000) + "1]" }

func TestStdioLimitsRefuseUnderAMemoryCap(t *testing.T) {
	p := newProject(t, `server "time" { builtin = "example" }`)
	for _, args := range [][]string{{"serve"}, {"connect", "time"}} {
		gateway := capped(t, p, args...)
		gateway.Stdin = testkit.Endless("x")
		_ = gateway.Run()
		equal(t, gateway.ProcessState.ExitCode(), 1)
		testkit.Contains(t, gateway.log.String(), "limit of 32 MiB")
	}
	testkit.Contains(t, pipe(t, capped(t, p, "serve"), hugeBatch(), `{"jsonrpc":"2.0","id":7,"method":"ping"}`), "limit of 256 messages", `"id":7,"result"`)
}

func TestHTTPLimitsRefuseUnderAMemoryCap(t *testing.T) {
	url := capped(t, newProject(t), "serve", "--http", "127.0.0.1:0").listen(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, testkit.Endless(" "))
	testkit.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	// An http.Client might report its failed write in place of the answer.
	conn, err := net.Dial("tcp", request.Host)
	testkit.Must(t, err)
	defer conn.Close()
	go request.Write(conn) //nolint:errcheck // It ends when the gateway hangs up.
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	testkit.Must(t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	testkit.Contains(t, response.Status+string(answer), "413", "limit of 32 MiB")

	testkit.Contains(t, send(t, http.MethodPost, url, hugeBatch()), "400", "limit of 256 messages")
	testkit.Contains(t, send(t, http.MethodPost, url, initialize), "200 OK")
}

func TestAServerOverALimitFailsAloneUnderAMemoryCap(t *testing.T) {
	fake := "server %q {\ncommand = %q\nargs = %s\n}\n"
	p := newProject(t, `server "time" { builtin = "example" }`+"\n",
		fmt.Sprintf(fake, "flood", mcptest.Program(t), `["-on", "tools/call", "-do", "flood"]`),
		fmt.Sprintf(fake, "pages", mcptest.Program(t), `["-paging", "endless"]`))
	gateway := capped(t, p, "serve")
	c := dial(t, gateway.stdio(), oldRevision)
	gateway.log.await(t, "limit of 10,000 pages")
	c.awaitTool("flood__echo")
	testkit.Contains(t, c.refused("flood__echo"), "limit of 32 MiB")
	testkit.Contains(t, c.call("time__current_time", ""), "T")
}
