package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/inspect/stats"
	"github.com/mcpipe/mcpipe/internal/printable"
)

func newStatsCommand(c *cli) *cobra.Command {
	var path, since string
	cmd := &cobra.Command{
		Use:   "stats [FILE]",
		Short: "Show which tools are called, and which only cost tokens",
		Long: "Show which tools are called, and which only cost tokens.\n" +
			"It counts the calls that passed through a bridge or the gateway on this machine.",
		Example: "  mcpipe stats\n  mcpipe stats --since 7d --json",
		Args:    c.takeFile,
	}
	cmd.RunE = c.onPipeline(&path, func(ctx context.Context, _ []string) error {
		period, err := parsePeriod(since)
		if err != nil {
			return err
		}
		report, err := app.Stats(ctx, c.env, path, time.Now().Add(-period))
		return c.show(report, err, func() { c.printStats(report, since) })
	})
	cmd.Flags().StringVar(&since, "since", "30d", "count the calls of this `PERIOD`, such as 7d or 12h")
	c.addJSONFlag(cmd)
	return cmd
}

// parsePeriod reads a duration, or a number of days.
func parsePeriod(text string) (time.Duration, error) {
	period, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		period = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || period <= 0 {
		return 0, usagef("--since takes a period with its unit, such as 30d or 12h, not %q", text)
	}
	return period, nil
}

func (c *cli) printStats(report *app.StatsReport, since string) {
	anyCall := !report.FirstCall.IsZero()
	if anyCall {
		c.printf("Calls in the last %s; the first was on %s.\n", since, report.FirstCall.Local().Format("2006-01-02 15:04"))
	} else {
		c.printf("No call was counted in the last %s.\n", since)
	}
	most := stats.Tool{Calls: 1, Tokens: 1}
	for _, server := range report.Servers {
		for _, tool := range server.Tools {
			most.Calls = max(most.Calls, tool.Calls)
			most.Tokens = max(most.Tokens, tool.Tokens)
		}
	}
	uncounted := map[string][]string{}
	for _, server := range report.Unseen {
		uncounted[server.Name] = server.Targets
	}
	for _, server := range report.Servers {
		c.printf("\n%s", c.usageTable(server, most))
		if anyCall && len(server.ExcludeTools) > 0 {
			c.printUnused(server, uncounted[server.Name])
		}
	}
	c.printUnseen(report.Unseen)
}

// usageTable has bars on a terminal, on one scale for all servers.
func (c *cli) usageTable(server stats.Server, most stats.Tool) string {
	rows := [][]string{{"TOOL (" + server.Name + ")", "CALLS", "ERRORS", "MEAN", "TOKENS"}}
	for _, tool := range server.Tools {
		calls := strconv.Itoa(tool.Calls)
		mean := "-"
		tokens := "-"
		if tool.Calls > 0 {
			mean = fmt.Sprintf("%.1f ms", tool.MeanMS)
		}
		if tool.Tokens > 0 {
			tokens = fmt.Sprint("~", tool.Tokens)
		}
		if isTerminal(c.stdout) {
			calls = fmt.Sprintf("%*s %s", len(strconv.Itoa(most.Calls)), calls, bar(tool.Calls, most.Calls))
			tokens = fmt.Sprintf("%*s %s", 1+len(strconv.Itoa(most.Tokens)), tokens, bar(tool.Tokens, most.Tokens))
		}
		rows = append(rows, []string{c.env.Secrets.Hide(tool.Name), calls, strconv.Itoa(tool.Errors), mean, tokens})
	}
	return table(rows)
}

// bar rounds up, so that only zero has none.
func bar(value, most int) string {
	const longest = 12
	return strings.Repeat("█", (value*longest+most-1)/most)
}

func (c *cli) printUnused(server stats.Server, uncounted []string) {
	unused := 0
	for _, tool := range server.Tools {
		if tool.Calls == 0 {
			unused++
		}
	}
	c.printf("\nNever called: %s, about %s a prompt. To drop them:\n", plural(unused, "tool"), plural(server.UnusedTokens, "token"))
	names := make([]string, len(server.ExcludeTools))
	for i, name := range server.ExcludeTools {
		names[i] = hcltext.Quote(name)
	}
	block := fmt.Sprintf("override %s {\n  exclude_tools = [%s]\n}", hcltext.Quote(server.Name), strings.Join(names, ", "))
	c.printf("%s\n", painter(c.stdout)(cyan, printable.Text(block)))
	if len(uncounted) > 0 {
		c.printf("They may be in use in %s, whose calls are not counted.\n", printable.Line(strings.Join(uncounted, ", ")))
	}
}

func (c *cli) printUnseen(servers []app.UnseenServer) {
	if len(servers) == 0 {
		return
	}
	rows := [][]string{{"NOT SEEN", "REACHED DIRECTLY BY"}}
	for _, server := range servers {
		targets := strings.Join(server.Targets, ", ")
		if targets == "" {
			targets = "(no target has it)"
		}
		rows = append(rows, []string{server.Name, targets})
	}
	c.printf("\n%s\nTo count their calls, set start = \"lazy\" on the server or gateway = true on the target.\n", table(rows))
}
