//go:build external

package gateway_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func nodeModule(path string) string {
	return filepath.Join(testkit.Root(), "test/gateway/node_modules", path)
}

// bench is a project with the fixture twice: as "remote" over HTTP, and as "local" over stdio.
type bench struct {
	*testkit.Project
	url string
}

func newBench(b *testing.B) bench {
	p := newProject(b)
	url := remoteServer(b, p, "remote", "-transport", "http")
	p.Write("pipeline.hcl", fmt.Sprintf("server \"remote\" { url = %q }\n", url)+stdioServer(b, "local", ""))
	return bench{p, url}
}

func (p bench) mcpRemote() *exec.Cmd {
	cmd := exec.Command("node", nodeModule("mcp-remote/dist/proxy.js"), p.url, "--allow-http", "--transport", "http-only")
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// caller sends one message and waits for any answer. It is bare, so that little of a timing is the client's.
type caller func(message string) []byte

func handshake(b *testing.B, call caller) caller {
	testkit.Contains(b, string(call(initialize)), "serverInfo")
	call(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return call
}

func startStdio(b *testing.B, cmd *exec.Cmd) (call caller, stop func()) {
	stdin, err := cmd.StdinPipe()
	testkit.Must(b, err)
	stdout, err := cmd.StdoutPipe()
	testkit.Must(b, err)
	testkit.Must(b, cmd.Start())
	lines := bufio.NewReader(stdout)
	return handshake(b, func(message string) (line []byte) {
		_, err := io.WriteString(stdin, message+"\n")
		for err == nil && strings.Contains(message, `"id"`) && !bytes.Contains(line, []byte(`"id"`)) {
			line, err = lines.ReadBytes('\n')
		}
		testkit.Must(b, err)
		return line
	}), func() { _ = stdin.Close(); _ = cmd.Wait() }
}

func overStdio(b *testing.B, cmd *exec.Cmd) caller {
	call, stop := startStdio(b, cmd)
	b.Cleanup(stop)
	return call
}

func overPost(b *testing.B, url string) caller {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	return handshake(b, func(message string) []byte {
		request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, url, strings.NewReader(message))
		testkit.Must(b, err)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		testkit.Must(b, err)
		defer response.Body.Close()
		if id := response.Header.Get("Mcp-Session-Id"); id != "" {
			header.Set("Mcp-Session-Id", id)
		}
		body, err := io.ReadAll(response.Body)
		testkit.Must(b, err)
		return body
	})
}

func (call caller) echo(b *testing.B, tool string, id int) time.Duration {
	began := time.Now()
	answer := call(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"text":"marco"}}}`, id+2, tool))
	took := time.Since(began)
	if !bytes.Contains(answer, []byte("marco")) {
		b.Fatalf("the answer is %s", answer)
	}
	return took
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func residentMiB(b *testing.B, cmd *exec.Cmd) float64 {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(cmd.Process.Pid)).Output()
	testkit.Must(b, err)
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	testkit.Must(b, err)
	return kib / 1024
}

// BenchmarkCall alternates a direct call with one through a bridge, and reports the difference of the medians.
// Calls are counted, as they are by default.
func BenchmarkCall(b *testing.B) {
	p := newBench(b)
	compare := func(b *testing.B, direct, bridged caller, tool string) {
		var without, with []time.Duration
		for i := 0; b.Loop(); i++ {
			without, with = append(without, direct.echo(b, "echo", i)), append(with, bridged.echo(b, tool, i))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMillis(without), "direct-ms")
		b.ReportMetric(medianMillis(with)-medianMillis(without), "added-ms")
	}
	b.Run("connect-to-http", func(b *testing.B) {
		compare(b, overPost(b, p.url), overStdio(b, command(b, p.Project, "connect", "remote").Cmd), "echo")
	})
	b.Run("mcp-remote-to-http", func(b *testing.B) { compare(b, overPost(b, p.url), overStdio(b, p.mcpRemote()), "echo") })
	b.Run("serve-to-stdio", func(b *testing.B) {
		compare(b, overStdio(b, exec.Command(fixture(b))), overStdio(b, command(b, p.Project, "serve").Cmd), "local__echo")
	})
	for name, attributes := range map[string]string{"lazy": lazy, "through-a-holder": shared} {
		b.Run("connect-"+name, func(b *testing.B) {
			p, _ := sharedProject(b, stdioServer(b, "s", attributes))
			compare(b, overStdio(b, exec.Command(fixture(b))), overStdio(b, command(b, p, "connect", "s").Cmd), "echo")
		})
	}
	b.Run("serve-http-to-stdio", func(b *testing.B) {
		_, url := serveHTTP(b, p.Project)
		compare(b, overStdio(b, exec.Command(fixture(b))), overPost(b, url), "local__echo")
	})
}

// BenchmarkFirstAnswer times a bridge from its start to the answer to initialize, and weighs it after one call.
func BenchmarkFirstAnswer(b *testing.B) {
	p := newBench(b)
	p.Write("sourced.hcl", `source "vscode" {}`)
	p.Write(".vscode/mcp.json", fmt.Sprintf(`{"servers": {"remote": {"url": %q}}}`, p.url))
	measure := func(b *testing.B, bridge func() *exec.Cmd) {
		var times []time.Duration
		var mib float64
		for b.Loop() {
			cmd, began := bridge(), time.Now()
			call, stop := startStdio(b, cmd)
			times = append(times, time.Since(began))
			call.echo(b, "echo", 0)
			mib = residentMiB(b, cmd)
			stop()
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMillis(times), "first-answer-ms")
		b.ReportMetric(mib, "resident-MiB")
	}
	b.Run("connect", func(b *testing.B) {
		measure(b, func() *exec.Cmd { return command(b, p.Project, "connect", "remote").Cmd })
	})
	b.Run("connect-with-a-source", func(b *testing.B) {
		measure(b, func() *exec.Cmd {
			return command(b, p.Project, "connect", "remote", "-f", "sourced.hcl", "--no-cache").Cmd
		})
	})
	b.Run("mcp-remote", func(b *testing.B) { measure(b, p.mcpRemote) })
}

// Benchmark200Clients has clients of both eras call at once. Any error or wrong answer fails it.
func Benchmark200Clients(b *testing.B) {
	const callsEach = 25
	gateway, url := serveHTTP(b, newBench(b).Project)
	clients := make([]*client, 200)
	pool := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * len(clients)}}
	for i := range clients {
		clients[i] = dial(b, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: pool}, []string{oldRevision, newRevision}[i%2])
	}
	for b.Loop() {
		var group errgroup.Group
		for i, c := range clients {
			group.Go(func() error {
				for n := range callsEach {
					text := fmt.Sprint(i, "/", n)
					if answer, err := c.try(b.Context(), "local__echo", text); err != nil || answer != text {
						return fmt.Errorf("call %s gave %q: %w", text, answer, err)
					}
				}
				return nil
			})
		}
		testkit.Must(b, group.Wait())
	}
	b.ReportMetric(float64(b.N*len(clients)*callsEach)/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(residentMiB(b, gateway.Cmd), "resident-MiB")
}

// Benchmark100000Calls weighs `serve` once it is warm, and again at the end.
func Benchmark100000Calls(b *testing.B) {
	gateway := command(b, newBench(b).Project, "serve")
	call := overStdio(b, gateway.Cmd)
	for b.Loop() {
		for i := 1; i <= 100_000; i++ {
			call.echo(b, "local__echo", i)
			if i == 10_000 || i == 100_000 {
				b.ReportMetric(residentMiB(b, gateway.Cmd), fmt.Sprintf("MiB-at-%d", i))
			}
		}
	}
}

// BenchmarkSearchTokens estimates what the tools of the official server-everything cost a
// prompt when it is there 15 times over, with and without --search, and what one search adds.
func BenchmarkSearchTokens(b *testing.B) {
	var blocks []string
	for i := range 15 {
		blocks = append(blocks, fmt.Sprintf("server \"everything%d\" {\ncommand = \"node\"\nargs = [%q]\n}\n",
			i, nodeModule("@modelcontextprotocol/server-everything/dist/index.js")))
	}
	p := newProject(b, blocks...)
	measure := func(args ...string) (c *client, count, tokens float64) {
		gateway := command(b, p, append(args, "--log-level", "info")...)
		c = dial(b, gateway.stdio(), oldRevision)
		eventually(b, "the servers", func() bool { return strings.Count(gateway.log.String(), "connected") >= len(blocks) })
		for tool, err := range c.Tools(b.Context(), nil) {
			testkit.Must(b, err)
			data, err := json.Marshal([]any{tool.Name, tool.Description, tool.InputSchema})
			testkit.Must(b, err)
			count, tokens = count+1, tokens+float64(probe.EstimateTokens(data))
		}
		return c, count, tokens
	}
	for b.Loop() {
		c, count, all := measure("serve")
		testkit.Must(b, c.Close())
		c, _, search := measure("serve", "--search")
		found, err := c.CallTool(b.Context(), &mcp.CallToolParams{Name: "find_tools", Arguments: map[string]string{"query": "sum of two numbers"}})
		testkit.Must(b, err)
		testkit.Contains(b, textOf(found), "get-sum")
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(count, "tools")
		b.ReportMetric(all, "tokens-all")
		b.ReportMetric(search, "tokens-search")
		b.ReportMetric(float64(probe.EstimateTokens([]byte(textOf(found)))), "tokens-one-find")
	}
}
