// Package ui_test tests `mcpipe ui` through the real program. The tests with the tag external use a real Chromium.
package ui_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type files = map[string]string

// page is a running `mcpipe ui`.
type page struct {
	*testkit.Project
	tb      testing.TB
	process *exec.Cmd
	address string
}

func serve(tb testing.TB, project *testkit.Project, flags ...string) *page {
	tb.Helper()
	cmd := project.Command(append([]string{"ui", "--no-open"}, flags...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	testkit.Must(tb, err)
	testkit.Must(tb, testkit.Interruptible(cmd).Start())
	tb.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		if tb.Failed() {
			tb.Log(stderr.String())
		}
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	testkit.Must(tb, err)
	return &page{project, tb, cmd, strings.TrimSpace(address)}
}

// request returns the response with its body. Of a watch, that is the first snapshot. The headers are pairs of name and value.
func (p *page) request(method, address, body string, headers ...string) (status int, header http.Header, text string) {
	p.tb.Helper()
	request, err := http.NewRequestWithContext(p.tb.Context(), method, address, strings.NewReader(body))
	testkit.Must(p.tb, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	testkit.Must(p.tb, err)
	defer response.Body.Close()
	if strings.HasSuffix(address, "/watch") {
		text, err = bufio.NewReader(response.Body).ReadString('\n')
		testkit.Must(p.tb, err)
		return response.StatusCode, response.Header, text
	}
	data, err := io.ReadAll(response.Body)
	testkit.Must(p.tb, err)
	return response.StatusCode, response.Header, string(data)
}

// call makes one of the page's calls as its script does.
func (p *page) call(name, body string) string {
	p.tb.Helper()
	status, _, text := p.request(http.MethodPost, p.address+"api/"+name, body)
	if status != http.StatusOK {
		p.tb.Fatalf("%s answered %d: %s", name, status, text)
	}
	return text
}

// shownPlan returns the request that applies the plan as it is now.
func (p *page) shownPlan() string {
	p.tb.Helper()
	var reply struct{ Result struct{ Digest string } }
	testkit.Must(p.tb, json.Unmarshal([]byte(p.call("plan", "{}")), &reply))
	return fmt.Sprintf(`{"digest": %q}`, reply.Result.Digest)
}

func (p *page) wantNo(names ...string) {
	p.tb.Helper()
	for _, name := range names {
		if _, err := os.Stat(p.Path(name)); !errors.Is(err, fs.ErrNotExist) {
			p.tb.Fatalf("%s should not exist: %v", name, err)
		}
	}
}

func (p *page) edit(name, old, replacement string) {
	p.tb.Helper()
	testkit.Contains(p.tb, p.Read(name), old)
	p.Write(name, strings.Replace(p.Read(name), old, replacement, 1))
}

// serverBlock defines a real stdio server with some more attributes.
func serverBlock(tb testing.TB, name string, attributes ...string) string {
	return fmt.Sprintf("server %q {\n  command = %q\n  %s\n}\n", name, mcptest.Program(tb), strings.Join(attributes, "\n  "))
}

const (
	official = `args = ["-official", "2025-06-18"]`
	// patientProbe leaves time for a busy machine. It also has each run probe.
	patientProbe = "probe { timeout = \"1m\" }\n"
	cursorTarget = "target \"cursor\" {}\n"
	cursorFile   = ".cursor/mcp.json"
)
