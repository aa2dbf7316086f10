// Package gateway_test drives `mcpipe serve` and `mcpipe connect` as real processes, with the official Go SDK on both sides.
//
//nolint:staticcheck // Sampling, roots and logging are deprecated, and must still pass through.
package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	oldRevision = "2025-11-25"
	newRevision = "2026-07-28"
)

func fixture(tb testing.TB) string { return testkit.Build(tb, "./test/gateway/gatewayfixture") }

// stdioServer is a server block for the fixture, which keeps its journal in NAME.journal.
func stdioServer(tb testing.TB, name, attributes string, args ...string) string {
	list, _ := json.Marshal(append([]string{"-name", name, "-journal", name + ".journal"}, args...))
	return fmt.Sprintf("server %q {\ncommand = %q\nargs = %s\n%s\n}\n", name, fixture(tb), list, attributes)
}

// remoteServer starts the fixture on loopback, and returns its URL.
func remoteServer(tb testing.TB, p *testkit.Project, name string, args ...string) string {
	tb.Helper()
	cmd := exec.Command(fixture(tb), append([]string{"-name", name, "-journal", p.Path(name + ".journal")}, args...)...)
	stdin, err := cmd.StdinPipe()
	testkit.Must(tb, err)
	stdout, err := cmd.StdoutPipe()
	testkit.Must(tb, err)
	testkit.Must(tb, cmd.Start())
	tb.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	url, err := bufio.NewReader(stdout).ReadString('\n')
	testkit.Must(tb, err)
	return strings.TrimSpace(url)
}

func newProject(tb testing.TB, blocks ...string) *testkit.Project {
	return testkit.NewProject(tb, map[string]string{"pipeline.hcl": strings.Join(blocks, "")})
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting for " + what)
		}
	}
}

// journal counts an event of the fixture.
func journal(p *testkit.Project, server, event string) int {
	data, _ := os.ReadFile(p.Path(server + ".journal"))
	return strings.Count("\n"+strings.ReplaceAll(string(data), "\n", "\n\n"), "\n"+event+"\n")
}

func awaitJournal(tb testing.TB, p *testkit.Project, server, event string) {
	tb.Helper()
	eventually(tb, event+" in the journal", func() bool { return journal(p, server, event) > 0 })
}

// transcript gathers text from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *transcript) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(data)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func (r *transcript) await(tb testing.TB, text string) {
	tb.Helper()
	defer func() {
		if tb.Failed() {
			tb.Log(r.String())
		}
	}()
	eventually(tb, text, func() bool { return strings.Contains(r.String(), text) })
}

// process is a running mcpipe.
type process struct {
	*exec.Cmd
	log *transcript
}

func command(tb testing.TB, p *testkit.Project, args ...string) process {
	cmd := exec.Command(testkit.Build(tb, "./cmd/mcpipe"), args...)
	log := &transcript{}
	cmd.Dir, cmd.Env, cmd.Stderr = p.Dir, p.Env, log
	tb.Cleanup(func() {
		// With GOFLAGS=-race, mcpipe itself is built with the detector.
		if strings.Contains(log.String(), "DATA RACE") {
			tb.Fail()
		}
		if tb.Failed() {
			tb.Log("mcpipe's stderr:\n" + log.String())
		}
	})
	return process{cmd, log}
}

func (p process) stdio() mcp.Transport { return &mcp.CommandTransport{Command: p.Cmd} }

// serveHTTP starts `mcpipe serve` on a free port, and returns its URL.
func serveHTTP(tb testing.TB, p *testkit.Project, args ...string) (process, string) {
	tb.Helper()
	gateway := command(tb, p, append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	return gateway, gateway.listen(tb)
}

func (p process) listen(tb testing.TB) (url string) {
	tb.Helper()
	testkit.Must(tb, testkit.Interruptible(p.Cmd).Start())
	tb.Cleanup(func() {
		if testkit.Interrupt(p.Cmd) != nil {
			_ = p.Process.Kill()
		}
		_ = p.Wait()
	})
	p.log.await(tb, "/mcp")
	return regexp.MustCompile(`http://127\.0\.0\.1:\d+/mcp`).FindString(p.log.String())
}

func overHTTP(url string) mcp.Transport { return &mcp.StreamableClientTransport{Endpoint: url} }

// client notes all that it is sent.
type client struct {
	*mcp.ClientSession
	owner *mcp.Client
	heard *transcript
	tb    testing.TB
}

// dial connects a client that cannot be asked anything.
func dial(tb testing.TB, transport mcp.Transport, revision string) *client {
	tb.Helper()
	return dialAs(tb, transport, revision, "")
}

// dialAs connects a client that answers every question with its name, if it has one.
func dialAs(tb testing.TB, transport mcp.Transport, revision, name string) *client {
	tb.Helper()
	c := &client{heard: &transcript{}, tb: tb}
	hear := func(words ...any) { fmt.Fprintln(c.heard, words...) }
	options := &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { hear("tools changed") },
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { hear("updated", r.Params.URI) },
		LoggingMessageHandler:  func(_ context.Context, r *mcp.LoggingMessageRequest) { hear("log", r.Params.Level, r.Params.Data) },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			hear("progress", r.Params.ProgressToken, r.Params.Message)
		},
	}
	if name != "" {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: true}
		options.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			hear("asked", r.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "form of " + name}}, nil
		}
		options.CreateMessageHandler = func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "none", Content: &mcp.TextContent{Text: "model of " + name}}, nil
		}
	}
	c.owner = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	c.owner.AddRoots(&mcp.Root{URI: "file:///" + name})
	var err error
	c.ClientSession, err = c.owner.Connect(tb.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	testkit.Must(tb, err)
	tb.Cleanup(func() { _ = c.Close() })
	if got := c.InitializeResult().ProtocolVersion; got != revision {
		tb.Fatalf("the revision is %s, want %s", got, revision)
	}
	return c
}

// try calls a tool, with the same progress token every time. A failure of either kind is an error.
func (c *client) try(ctx context.Context, tool, text string) (string, error) {
	meta := mcp.Meta{"progressToken": "token"}
	if c.InitializeResult().ProtocolVersion == newRevision {
		meta[mcp.MetaKeyLogLevel] = "warning"
	}
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: map[string]string{"text": text}})
	if err != nil {
		return "", err
	}
	if result.IsError {
		return "", fmt.Errorf("the tool failed: %s", textOf(result))
	}
	return textOf(result), nil
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func (c *client) call(tool, text string) string {
	c.tb.Helper()
	answer, err := c.try(c.tb.Context(), tool, text)
	testkit.Must(c.tb, err)
	return answer
}

// refused returns why a call failed.
func (c *client) refused(tool string) string {
	c.tb.Helper()
	answer, err := c.try(c.tb.Context(), tool, "")
	if err == nil {
		c.tb.Fatalf("%s answered %q, want a failure", tool, answer)
	}
	return err.Error()
}

func (c *client) wantLogs() {
	if c.InitializeResult().ProtocolVersion != newRevision {
		testkit.Must(c.tb, c.SetLoggingLevel(c.tb.Context(), &mcp.SetLoggingLevelParams{Level: "warning"}))
	}
}

func (c *client) tools() []string {
	c.tb.Helper()
	var names []string
	for tool, err := range c.Tools(c.tb.Context(), nil) {
		testkit.Must(c.tb, err)
		names = append(names, tool.Name)
	}
	return names
}

// awaitTool spares a test on a busy machine the race with the first listing's limit.
func (c *client) awaitTool(name string) {
	c.tb.Helper()
	eventually(c.tb, "the tool "+name, func() bool { return slices.Contains(c.tools(), name) })
}

func equal[T comparable](tb testing.TB, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("got %v, want %v", got, want)
	}
}
