//go:build external && linux

// Package bench_test times whole runs of mcpipe, beside its plugins' bare start and beside similar tools.
package bench_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

var targets = []string{"claude-code", "cursor", "codex", "opencode", "factory", "roo"}

func serverName(i int) string { return fmt.Sprintf("server-%05d", i) }

// serversJSON is half stdio and half HTTP servers, which every tool and client can express.
func serversJSON(b *testing.B, count int) string {
	servers := map[string]any{}
	for i := range count {
		name := serverName(i)
		if i%2 == 0 {
			servers[name] = map[string]any{"type": "stdio", "command": "npx", "args": []string{"-y", "@acme/" + name}, "env": map[string]string{"LEVEL": "info"}}
		} else {
			servers[name] = map[string]any{"type": "http", "url": "https://example.com/" + name, "headers": map[string]string{"X-Team": "docs"}}
		}
	}
	data, err := json.MarshalIndent(map[string]any{"mcpServers": servers}, "", "  ")
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

func pipelineFiles(servers string, targets ...string) map[string]string {
	blocks := []string{`source "claude-code" { path = "servers.json" }`}
	for _, target := range targets {
		blocks = append(blocks, fmt.Sprintf("target %q {}", target))
	}
	return map[string]string{"servers.json": servers, "pipeline.hcl": strings.Join(blocks, "\n")}
}

// tool is a command to time, each time in a new project with these files.
type tool struct {
	files   map[string]string
	command []string
}

// measure runs the tools in turns, so that a machine whose speed drifts treats them alike. For each it
// reports the median time and the largest resident size of any of its processes, and it returns the times.
func measure(b *testing.B, tools map[string]tool, check func(*testkit.Project)) map[string]float64 {
	times, peakKB := map[string][]time.Duration{}, map[string]int64{}
	for b.Loop() {
		for name, tool := range tools {
			p := testkit.NewProject(b, tool.files)
			// A process that Go starts inherits this one's peak size, so GNU time starts the command and reports its size.
			cmd := exec.Command("time", append([]string{"-f", "\n%M"}, tool.command...)...)
			cmd.Dir, cmd.Env = p.Dir, p.Env
			start := time.Now()
			output, err := cmd.CombinedOutput()
			times[name] = append(times[name], time.Since(start))
			var kb int64
			words := strings.Fields(string(output))
			if _, scanErr := fmt.Sscan(words[len(words)-1], &kb); err != nil || scanErr != nil {
				b.Fatalf("%v: %s", errors.Join(err, scanErr), output)
			}
			peakKB[name] = max(peakKB[name], kb)
			check(p)
		}
	}
	b.ReportMetric(0, "ns/op")
	medians := map[string]float64{}
	for name := range tools {
		medians[name] = medianMS(times[name])
		b.ReportMetric(medians[name], name+"-ms")
		b.ReportMetric(float64(peakKB[name])/1024, name+"-MB")
	}
	return medians
}

func medianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}

func BenchmarkFirstWrite(b *testing.B) {
	peer := func(name string) string {
		return filepath.Join(testkit.Root(), "test", "bench", "node_modules", ".bin", name)
	}
	for _, count := range []int{10, 1000, 10000} {
		servers := serversJSON(b, count)
		wroteAll := func(p *testkit.Project) {
			for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".codex/config.toml", ".factory/mcp.json", ".roo/mcp.json"} {
				if !strings.Contains(p.Read(name), serverName(count-1)) {
					b.Fatalf("%s lacks the last server", name)
				}
			}
			if written, _ := filepath.Glob(p.Path("opencode.json*")); len(written) == 0 {
				b.Fatal("opencode's file was not written")
			}
		}
		tools := map[string]tool{"mcpipe": {pipelineFiles(servers, targets...), []string{"mcpipe", "run"}}}
		if count <= 1000 {
			tools["ruler"] = tool{
				map[string]string{".ruler/mcp.json": servers, ".ruler/AGENTS.md": "Rules\n", ".ruler/ruler.toml": ""},
				[]string{peer("ruler"), "apply", "--agents", "claude,cursor,codex,opencode,factory,roo", "--no-gitignore", "--no-backup"},
			}
			tools["rulesync"] = tool{
				map[string]string{".rulesync/mcp.json": servers},
				[]string{peer("rulesync"), "generate", "--features", "mcp", "--targets", "claudecode,cursor,codexcli,opencode,factorydroid,roo"},
			}
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			if ms := measure(b, tools, wroteAll); len(ms) > 1 {
				b.ReportMetric(min(ms["ruler"], ms["rulesync"])/ms["mcpipe"], "times-faster")
			}
		})
	}
}

// BenchmarkBesidePlugins alternates a whole first run of 10 servers with only starting,
// describing and ending its seven plugins, side by side. The aim is under 1.5 times.
func BenchmarkBesidePlugins(b *testing.B) {
	program := testkit.Build(b, "./cmd/mcpipe")
	h := &host.Host{Logger: hclog.NewNullLogger(), Dir: b.TempDir()}
	start := func(kind sdk.Kind, name string) {
		plugin, err := h.StartProgram(b.Context(), host.Program{
			Kind: kind, Name: name, Declared: host.Declared{Command: []string{program, "__plugin", string(kind), name}},
		})
		if err != nil {
			b.Error(err)
			return
		}
		plugin.Close()
	}
	var alone, whole []time.Duration
	for b.Loop() {
		p := testkit.NewProject(b, pipelineFiles(serversJSON(b, 10), targets...))
		began := time.Now()
		var running sync.WaitGroup
		running.Go(func() { start(sdk.KindLoader, "claude-code") })
		for _, target := range targets {
			running.Go(func() { start(sdk.KindEmitter, target) })
		}
		running.Wait()
		alone, began = append(alone, time.Since(began)), time.Now()
		p.Run(0, "run")
		whole = append(whole, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMS(alone), "plugins-ms")
	b.ReportMetric(medianMS(whole), "run-ms")
	b.ReportMetric(medianMS(whole)/medianMS(alone), "times-plugins")
}

// BenchmarkClaudeUserFile writes one entry into ~/.claude.json, at two sizes.
func BenchmarkClaudeUserFile(b *testing.B) {
	for _, megabytes := range []int{0, 20} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			var text strings.Builder
			text.WriteString(`{"mcpServers": {"db": {"command": "old"}}, "projects": {` + "\n")
			for i := 0; text.Len() < megabytes<<20; i++ {
				fmt.Fprintf(&text, `  "/src/project-%d": {"allowedTools": [], "history": [{"display": "fix the build", "pasted": {}}], "lastCost": 0.25},`+"\n", i)
			}
			files := map[string]string{
				"~/.claude.json": text.String() + `  "/src/last": {}}}`,
				"pipeline.hcl":   "server \"db\" { command = \"new\" }\ntarget \"claude-code\" { scope = \"user\" }",
			}
			measure(b, map[string]tool{"mcpipe": {files, []string{"mcpipe", "run", "--force"}}}, func(p *testkit.Project) {
				if info, err := os.Stat(p.Path("~/.claude.json")); err != nil || info.Size() < int64(text.Len()) || !strings.Contains(p.Read("~/.claude.json"), `"new"`) {
					b.Fatal("the entry was not updated")
				}
			})
		})
	}
}
