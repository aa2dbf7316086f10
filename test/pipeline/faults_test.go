package pipeline_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// processesIn lists the processes whose working folder is dir, as a plugin's is the project's.
func processesIn(dir string) (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == dir {
			found = append(found, link)
		}
	}
	return found
}

// MCPIPE_KILLS sets the count; `make test-faults` asks for 500.
func TestKilledAtRandom(t *testing.T) {
	kills, err := strconv.Atoi(os.Getenv("MCPIPE_KILLS"))
	if err != nil {
		kills = 15
		if testing.Short() {
			kills = 5
		}
	}
	names := []string{".mcp.json", ".codex/config.toml", "pipeline.lock.json"}
	pipelines := []string{serverA + claude + codex, serverB + claude + codex}
	p := project(t, pipelines[1], files{".mcp.json": `{"mcpServers": {"mine": {"command": "x"}}}`})
	p.Run(0, "run")
	var versions [2]files
	var took time.Duration
	for i, pipeline := range pipelines {
		p.Write("pipeline.hcl", pipeline)
		start := time.Now()
		p.Run(0, "run")
		took, versions[i] = time.Since(start), testkit.Tree(t, p.Dir)
	}

	random, interrupted := rand.New(rand.NewPCG(1, 2)), 0
	for i := range kills {
		p.Write("pipeline.hcl", pipelines[i%2])
		cmd := p.Command("run")
		testkit.Must(t, cmd.Start())
		time.Sleep(time.Duration(random.Float64() * float64(took)))
		_ = cmd.Process.Kill()
		if cmd.Wait() != nil {
			interrupted++
		}
		for _, name := range names {
			if got := p.Read(name); got != versions[0][name] && got != versions[1][name] {
				t.Fatalf("kill %d: %s is neither old nor new:\n%s", i, name, got)
			}
		}
		start := time.Now()
		p.Run(0, "run")
		took = time.Since(start)
		testkit.Equal(t, testkit.Tree(t, p.Dir), versions[i%2])
	}
	t.Logf("%d of %d runs were cut short", interrupted, kills)
	for deadline := time.Now().Add(time.Minute); len(processesIn(p.Dir)) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("plugins outlived their host: %v", processesIn(p.Dir))
		}
	}
}

func TestTwentyRunsAtOnce(t *testing.T) {
	p := project(t, "", nil)
	for i := range 10 {
		p.Write(fmt.Sprintf("p%d.hcl", i), fmt.Sprintf("server \"s%d\" { command = \"x\" }\ntarget \"cursor\" { scope = \"user\" }", i))
	}
	var running sync.WaitGroup
	for i := range 20 {
		running.Go(func() {
			if output, err := p.Command("run", fmt.Sprintf("p%d.hcl", i%10)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	running.Wait()
	testkit.Equal(t, strings.Count(at(t, p, "~/.cursor/mcp.json", "mcpServers"), `"command"`), 10)
}

func TestUnusableLockFileStopsTheRun(t *testing.T) {
	p := project(t, serverA+claude, nil)
	p.Run(0, "run")
	p.Write("pipeline.hcl", serverB+claude)
	for lock, want := range map[string]string{
		"{\n\"version\": 1,\n\"id\"":            "pipeline.lock.json:3: the file is damaged",
		`{"version": 99, "files": []}`:          "Upgrade mcpipe",
		"{\n<<<<<<< HEAD\n=======\n>>>>>>> b\n": "pipeline.lock.json:2: the file has merge-conflict marks",
	} {
		p.Write("pipeline.lock.json", lock)
		before := treeWithTimes(t, p.Dir)
		testkit.Contains(t, p.Run(1, "run").Stderr, want)
		testkit.Equal(t, treeWithTimes(t, p.Dir), before)
	}
	testkit.Must(t, os.Remove(p.Path("pipeline.lock.json")))
	p.Run(0, "run")
	testkit.Lacks(t, p.Read(".mcp.json"), "a-mcp")
}

func TestUndoCopiesArePrivateAndBounded(t *testing.T) {
	p := project(t, "", files{".mcp.json": "{}"})
	for i := range 4 {
		p.Write("pipeline.hcl", fmt.Sprintf("server \"s%d\" { command = \"x\" }\n", i)+claude)
		p.Run(0, "run")
	}
	copies := 0
	testkit.Must(t, filepath.Walk(p.Path("~/.local/state/mcpipe"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		if filepath.Base(filepath.Dir(path)) == "undo" {
			copies++
		}
		return err
	}))
	testkit.Equal(t, copies, 3) // the journal, and the last run's two files
}
