package gateway_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

type usage struct {
	Servers []struct {
		Name  string
		Tools []struct {
			Name                  string
			Calls, Errors, Tokens int
		}
	}
	Unseen []struct {
		Name    string
		Targets []string
	}
}

func statsOf(t *testing.T, p *testkit.Project, args ...string) (report usage) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(p.Run(0, append([]string{"stats", "--json"}, args...)...).Stdout), &report))
	return report
}

func TestStatsShowsTheToolsThatAreNeverCalled(t *testing.T) {
	inBothWays(t, func(t *testing.T, w way) {
		const targets = "target \"claude-code\" {}\n"
		p := newProject(t, stdioServer(t, "s", lazy+"\nexclude_tools = [\"grow\"]"), stdioServer(t, "native", ""), targets)
		c := w.dial(t, probed(t, p))
		c.call(w.prefix+"echo", "made-up-argument")
		c.call(w.prefix+"echo", "made-up-argument")
		c.refused(w.prefix + "crash")
		testkit.Must(t, c.Close())
		p.Write("s.journal", "")

		report := statsOf(t, p)
		equal(t, len(report.Servers), 1)
		tools := report.Servers[0].Tools
		equal(t, fmt.Sprint(tools[0].Name, tools[0].Calls, tools[0].Errors), "echo2 0")
		equal(t, fmt.Sprint(tools[1].Name, tools[1].Calls, tools[1].Errors), "crash1 1")
		equal(t, tools[2].Calls == 0 && tools[2].Tokens > 0, true)
		equal(t, fmt.Sprint(report.Unseen), "[{native [claude-code]}]")
		equal(t, journal(p, "s", "start"), 0)
		equal(t, statsOf(t, p, "--since", "1ms").Servers[0].Tools[0].Calls, 0)
		record, err := os.ReadFile(filesBelow(t, p.Home, "calls.jsonl")[0])
		testkit.Must(t, err)
		testkit.Lacks(t, string(record), "made-up-argument")

		// The block that it prints, pasted, leaves the tools that were called.
		text := p.Run(0, "stats").Stdout
		testkit.Contains(t, text, "NOT SEEN", "native")
		testkit.Lacks(t, text, "█")
		p.Write("pipeline.hcl", p.Read("pipeline.hcl")+regexp.MustCompile(`(?s)override .*?\n}\n`).FindString(text))
		left := slices.DeleteFunc(w.dial(t, p).tools(), func(name string) bool { return strings.HasPrefix(name, "native") })
		equal(t, fmt.Sprint(left), fmt.Sprint([]string{w.prefix + "crash", w.prefix + "echo"}))
	})
}

func TestCountingCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", `timeout = "1m"`))
	p.Env = append(p.Env, "MCPIPE_STATS=off")
	c := connectTo(t, p)
	c.call("echo", "")
	testkit.Must(t, c.Close())
	equal(t, len(filesBelow(t, p.Home, "calls.jsonl")), 0)
	result := p.Run(0, "stats")
	testkit.Contains(t, result.Stdout, "No call was counted", "echo")
	testkit.Lacks(t, result.Stdout, "exclude_tools")
	testkit.Contains(t, result.Stderr, "MCPIPE_STATS is off")
	testkit.Contains(t, p.Run(2, "stats", "--since", "30").Stderr, "with its unit")
}

func TestProbeListsTheCostliestToolFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, stdioServer(t, "s", "", "-wording", strings.Repeat("Long. ", 50)))
	_, table, _ := strings.Cut(p.Run(0, "probe", "--tools", "--timeout", "1m").Stdout, "DESCRIPTION\n")
	equal(t, strings.Fields(table)[0], "echo")
	var costs []int
	for _, match := range regexp.MustCompile(`~(\d+)`).FindAllStringSubmatch(table, -1) {
		cost, err := strconv.Atoi(match[1])
		testkit.Must(t, err)
		costs = append(costs, -cost)
	}
	equal(t, len(costs) > 5 && slices.IsSorted(costs), true)
}
