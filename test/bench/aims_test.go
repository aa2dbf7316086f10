//go:build external && linux

package bench_test

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

// side is one of two things to compare. It returns the time of the part that counts.
type side struct {
	name string
	once func(*testing.B) time.Duration
}

// compare runs two sides in turns, and reports the ratio of their medians. An aim of 0 is none.
func compare(b *testing.B, name string, aim float64, first, second side) {
	b.Run(name, func(b *testing.B) {
		var firsts, seconds []time.Duration
		for b.Loop() {
			firsts = append(firsts, first.once(b))
			seconds = append(seconds, second.once(b))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMS(firsts), first.name+"-ms")
		b.ReportMetric(medianMS(seconds), second.name+"-ms")
		b.ReportMetric(medianMS(firsts)/medianMS(seconds), "ratio")
		if aim > 0 {
			b.ReportMetric(aim, "aim-at-most")
		}
	})
}

// timeIn runs a command in a project, and fails unless it succeeds.
func timeIn(b *testing.B, p *testkit.Project, command ...string) time.Duration {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = p.Dir
	cmd.Env = append(p.Env, "AGENTSYNC_NO_UPDATE_CHECK=1")
	began := time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(began)
	if err != nil {
		b.Fatalf("%q: %v\n%s", command, err, output)
	}
	return took
}

func repeated(name string, p *testkit.Project, command ...string) side {
	return side{name, func(b *testing.B) time.Duration { return timeIn(b, p, command...) }}
}

// checkout is a project in git, as nearly all are.
func checkout(b *testing.B, files map[string]string) *testkit.Project {
	p := testkit.NewProject(b, files)
	timeIn(b, p, "git", "init", "--quiet", "--template=")
	return p
}

// writer is a tool with the input that makes it write count servers for the six clients that both tools know.
type writer struct {
	tool
	name  string
	count int
}

func mcpipeWriter(b *testing.B, name, program string, count int) writer {
	files := pipelineFiles(serversJSON(b, count), "claude-code", "cursor", "codex", "opencode", "gemini", "vscode")
	return writer{tool{files, []string{program, "run"}}, name, count}
}

// agentsyncWriter starts agentsync through the loader of glibc 2.39, which few stable systems have.
func agentsyncWriter(count int) writer {
	var config strings.Builder
	config.WriteString("[mcp]\nenabled = true\n[agents.claude]\n[agents.cursor]\n[agents.codex]\n[agents.opencode]\n[agents.gemini]\n[agents.vscode]\n")
	for i := range count {
		entry := "[mcp_servers.%s]\ncommand = \"npx\"\nargs = [\"-y\", \"@acme/%[1]s\"]\nenv = { LEVEL = \"info\" }\n"
		if i%2 == 1 {
			entry = "[mcp_servers.%s]\ntype = \"http\"\nurl = \"https://example.com/%[1]s\"\nheaders = { X-Team = \"docs\" }\n"
		}
		fmt.Fprintf(&config, entry, serverName(i))
	}
	here := filepath.Join(testkit.Root(), "test", "bench")
	glibc := filepath.Join(here, ".conda", "x86_64-conda-linux-gnu", "sysroot", "lib64")
	command := []string{
		filepath.Join(glibc, "ld-linux-x86-64.so.2"), "--library-path", glibc,
		filepath.Join(here, "node_modules", "@dallay", "agentsync-linux-x64", "bin", "agentsync"), "apply", "--offline", "--no-gitignore",
	}
	return writer{tool{map[string]string{".agents/agentsync.toml": config.String()}, command}, "agentsync", count}
}

// write makes a new project, and times the tool's first run there.
func (w writer) write(b *testing.B) (*testkit.Project, time.Duration) {
	p := checkout(b, w.files)
	took := timeIn(b, p, w.command...)
	for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".codex/config.toml", "opencode.json", ".gemini/settings.json", ".vscode/mcp.json"} {
		if !strings.Contains(p.Read(name), serverName(w.count-1)) {
			b.Fatalf("%s left the last server out of %s", w.name, name)
		}
	}
	return p, took
}

func (w writer) first() side {
	return side{w.name, func(b *testing.B) time.Duration {
		_, took := w.write(b)
		return took
	}}
}

func (w writer) again(b *testing.B) side {
	p, _ := w.write(b)
	return repeated(w.name, p, w.command...)
}

// againWithToken is again for a project whose run checks a token, and so remembers only the plugins' replies.
func (w writer) againWithToken(b *testing.B) side {
	p, _ := w.write(b)
	p.Write("pipeline.hcl", p.Read("pipeline.hcl")+"\nserver \"db\" {\ncommand = \"npx\"\nenv = { API_TOKEN = env.API_TOKEN }\n}\n")
	p.Env = append(p.Env, "API_TOKEN=Zq8xW2vN5mK1pL7r")
	return repeated(w.name, p, w.command...)
}

// firstAnswer times a bridge from its start to the answer to initialize, which comes from a server on loopback.
func firstAnswer(b *testing.B, ten writer) side {
	address := mcptest.OfficialAt(b, sdk.HTTP, "2025-06-18").URL.String()
	p := checkout(b, ten.files)
	p.Write("servers.json", strings.Replace(p.Read("servers.json"), "https://example.com/"+serverName(1), address, 1))
	p.Run(0, "run")
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	return side{"connect", func(b *testing.B) time.Duration {
		cmd := p.Command("connect", serverName(1))
		stdin, _ := cmd.StdinPipe() // Start fails too if these do
		stdout, _ := cmd.StdoutPipe()
		began := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		_, _ = io.WriteString(stdin, initialize+"\n") // no answer shows a failure
		answer, _ := bufio.NewReader(stdout).ReadString('\n')
		took := time.Since(began)
		_ = stdin.Close()
		if err := cmd.Wait(); err != nil || !strings.Contains(answer, "serverInfo") {
			b.Fatalf("%v: the answer is %q", err, answer)
		}
		return took
	}}
}

func monorepo(b *testing.B, one writer, packages int) *testkit.Project {
	files := map[string]string{}
	for i := range packages {
		for name, content := range one.files {
			files[fmt.Sprintf("packages/%d/%s", i, name)] = content
		}
	}
	p := checkout(b, files)
	p.Run(0, "run", "--recursive")
	return p
}

// buildRelease builds the last release as [testkit.Build] builds today's program.
func buildRelease(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "mcpipe")
	testkit.Exec(b, testkit.ReleaseSource(b), "go", "build", "-ldflags=-s -w", "-o", program, "./cmd/mcpipe")
	return program
}

// BenchmarkAims measures each ratio that docs/performance.md sets an aim for, and mcpipe beside agentsync.
func BenchmarkAims(b *testing.B) {
	program := testkit.Build(b, "./cmd/mcpipe")
	release := buildRelease(b)
	ten := mcpipeWriter(b, "mcpipe", program, 10)
	thousand := mcpipeWriter(b, "mcpipe", program, 1000)
	p, _ := ten.write(b)
	version := repeated("version", p, program, "version")
	check := repeated("check", p, program, "check")

	compare(b, "unchanged-check", 1.5, check, version)
	compare(b, "unchanged-run", 1.5, repeated("run", p, program, "run"), version)
	compare(b, "first-answer", 1.5, firstAnswer(b, ten), version)
	compare(b, "40-packages", 10, repeated("recursive", monorepo(b, ten, 40), program, "check", "--recursive"), check)
	compare(b, "version-beside-release", 1.1, version, repeated("release", p, release, "version"))
	compare(b, "first-write-10-beside-release", 1.2, ten.first(), mcpipeWriter(b, "release", release, 10).first())
	compare(b, "first-write-1000-beside-release", 0, thousand.first(), mcpipeWriter(b, "release", release, 1000).first())
	compare(b, "check-beside-no-cache", 0, check, repeated("no-cache", p, program, "check", "--no-cache"))
	compare(b, "first-write-10", 0, ten.first(), agentsyncWriter(10).first())
	compare(b, "unchanged-10", 0, ten.again(b), agentsyncWriter(10).again(b))
	compare(b, "first-write-1000", 0, thousand.first(), agentsyncWriter(1000).first())
	compare(b, "unchanged-1000", 1/1.5, thousand.again(b), agentsyncWriter(1000).again(b))
	compare(b, "unchanged-1000-with-a-token", 0, thousand.againWithToken(b), agentsyncWriter(1000).again(b))
}
