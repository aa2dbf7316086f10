//go:build external

package gateway_test

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

const (
	openClients  = 5
	theirServers = 10
	// memoryTools is how many tools a server-memory has.
	memoryTools = 9
)

// entry is a process that a client starts for an entry of its file.
type entry struct {
	*exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	tools int
}

func (e *entry) ask(message string) (line []byte, err error) {
	_, err = io.WriteString(e.in, message+"\n")
	for err == nil && !bytes.Contains(line, []byte(`"id"`)) {
		line, err = e.out.ReadBytes('\n')
	}
	return line, err
}

// list starts the entry, and counts its tools.
func (e *entry) list() error {
	in, inErr := e.StdinPipe()
	out, outErr := e.StdoutPipe()
	if err := errors.Join(inErr, outErr, e.Start()); err != nil {
		return err
	}
	e.in = in
	e.out = bufio.NewReader(out)
	_, helloErr := e.ask(initialize)
	listing, err := e.ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	e.tools = bytes.Count(listing, []byte(`"inputSchema"`))
	return cmp.Or(helloErr, err)
}

// setup is one way for a client to have the ten servers.
type setup struct {
	name string
	// entries are those of one client: ten, or the one gateway.
	entries func() []*exec.Cmd
}

// open starts every client at once. When all have their tools, each calls one server, and all processes are weighed.
func (s setup) open(b *testing.B, serverOf func(client int) int) (listed time.Duration, mib float64) {
	clients := make([][]*entry, openClients)
	var listing errgroup.Group
	began := time.Now()
	for i := range clients {
		for _, cmd := range s.entries() {
			e := &entry{Cmd: cmd}
			clients[i] = append(clients[i], e)
			listing.Go(e.list)
		}
	}
	testkit.Must(b, listing.Wait())
	listed = time.Since(began)

	for i, entries := range clients {
		tools := 0
		for _, e := range entries {
			tools += e.tools
		}
		equal(b, tools, theirServers*memoryTools)
		to, tool := entries[0], fmt.Sprintf("memory%d__read_graph", serverOf(i))
		if len(entries) > 1 {
			to, tool = entries[serverOf(i)], "read_graph"
		}
		answer, err := to.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, tool))
		testkit.Must(b, err)
		testkit.Contains(b, string(answer), "entities")
	}
	pids := descendants(b, os.Getpid())
	mib = proportionalMiB(b, pids)
	for _, entries := range clients {
		for _, e := range entries {
			testkit.Must(b, e.in.Close())
		}
	}
	for _, entries := range clients {
		for _, e := range entries {
			testkit.Must(b, e.Wait())
		}
	}
	testkit.WantEnded(b, pids...)
	return listed, mib
}

func descendants(b *testing.B, parent int) (pids []string) {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	testkit.Must(b, err)
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			pid, err := strconv.Atoi(child)
			testkit.Must(b, err)
			pids = append(append(pids, child), descendants(b, pid)...)
		}
	}
	return pids
}

// proportionalMiB adds up the PSS, in which a page that several processes share counts once.
func proportionalMiB(b *testing.B, pids []string) (mib float64) {
	if len(pids) < openClients {
		b.Fatalf("found only the processes %q", pids)
	}
	for _, pid := range pids {
		rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
		testkit.Must(b, err)
		kib, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^Pss: +(\d+)`).FindSubmatch(rollup)[1]), 64)
		testkit.Must(b, err)
		mib += kib / 1024
	}
	return mib
}

// BenchmarkFiveClients opens five clients on ten server-memory: natively, through lazy bridges, and through the gateway
// with lazy and shared servers. The ways take turns. Then all clients call the same server, or each calls another.
func BenchmarkFiveClients(b *testing.B) {
	script := nodeModule("@modelcontextprotocol/server-memory/dist/index.js")
	var blocks []string
	for i := range theirServers {
		blocks = append(blocks, fmt.Sprintf("server \"memory%d\" {\ncommand = \"node\"\nargs = [%q]\nenv = { MEMORY_FILE_PATH = \"${project_root}/%d.jsonl\" }\n}\n", i, script, i))
	}
	p, _ := sharedProject(b, strings.Join(blocks, ""), `override "*" { start = "lazy" }`+"\n")
	p.Write("shared.hcl", p.Read("pipeline.hcl")+`override "*" { shared = true }`+"\n")
	p.Run(0, "probe", "--timeout", "2m")
	tenOf := func(start func(i int) *exec.Cmd) func() []*exec.Cmd {
		return func() (entries []*exec.Cmd) {
			for i := range theirServers {
				entries = append(entries, start(i))
			}
			return entries
		}
	}
	setups := []setup{
		{"native", tenOf(func(i int) *exec.Cmd {
			cmd := exec.Command("node", script)
			cmd.Env = append([]string{"MEMORY_FILE_PATH=" + p.Path(fmt.Sprint(i, ".jsonl"))}, p.Env...)
			return cmd
		})},
		{"bridges", tenOf(func(i int) *exec.Cmd { return p.Command("connect", fmt.Sprint("memory", i)) })},
		{"gateway", func() []*exec.Cmd { return []*exec.Cmd{p.Command("serve", "-f", "shared.hcl")} }},
	}
	compare := func(b *testing.B, serverOf func(client int) int) {
		times := make([][]time.Duration, len(setups))
		mib := make([]float64, len(setups))
		for b.Loop() {
			for i, s := range setups {
				listed, weight := s.open(b, serverOf)
				times[i] = append(times[i], listed)
				mib[i] = max(mib[i], weight)
			}
		}
		b.ReportMetric(0, "ns/op")
		for i, s := range setups {
			b.ReportMetric(medianMillis(times[i]), s.name+"-ms")
			b.ReportMetric(mib[i], s.name+"-MiB")
			if i > 0 {
				b.ReportMetric(medianMillis(times[0])/medianMillis(times[i]), s.name+"-times-sooner")
				b.ReportMetric(mib[0]/mib[i], s.name+"-times-smaller")
			}
		}
	}
	b.Run("same-server", func(b *testing.B) { compare(b, func(int) int { return 0 }) })
	b.Run("five-servers", func(b *testing.B) { compare(b, func(client int) int { return client }) })
}
