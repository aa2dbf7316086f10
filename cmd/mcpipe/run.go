package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
)

func newRunCommand(c *cli) *cobra.Command {
	options := pipeline.RunOptions{ProbeProgress: c.probeProgress()}
	var watch bool
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Write every client's file",
		Example: `  mcpipe run
  mcpipe run --target cursor  # one client only
  mcpipe run -g               # your own pipeline, for all projects
  mcpipe run --recursive      # every package of a monorepo
  mcpipe run --watch`,
		Args: c.takeFile,
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, _ []string) error {
		if !watch {
			return c.showRun(app.Run(ctx, c.env, options))
		}
		ran := func(changes app.Changes, err error) {
			if err := c.showRun(changes, err); err != nil {
				_ = c.reportFailure(ctx, err) // watching goes on
			}
			c.printedJSON = false // each run prints its own object
		}
		return app.Watch(ctx, c.env, options, ran, func() { c.hint("Watching for changes. Ctrl-C stops.") })
	})
	c.addPlanFlags(cmd, &options)
	cmd.Flags().BoolVar(&watch, "watch", false, "run again whenever the pipeline or a source's file changes")
	cmd.Flags().BoolVar(&options.Probe, "probe", false, "probe the servers first, even without a probe block")
	c.addRecursiveFlag(cmd, recursion{options: &options, call: app.Run, print: c.printRun, changed: "changed"})
	cmd.MarkFlagsMutuallyExclusive("recursive", "watch")
	return cmd
}

func (c *cli) showRun(changes app.Changes, err error) error {
	return c.show(changes, err, func() { c.printRun(changes) })
}

func (c *cli) printRun(changes app.Changes) {
	verbs := map[plan.Action]string{plan.Create: "created", plan.Update: "updated", plan.Delete: "deleted", plan.Keep: "unchanged", plan.Fail: "failed"}
	var rows [][]string
	for _, file := range changes.Files {
		if !file.IsLock || file.Changed {
			rows = append(rows, []string{verbs[file.Action], c.shortPath(file.Path), strings.Join(file.Targets, ", "), summarize(file.Entries)})
		}
	}
	c.printf("%s", table(rows))
}

// summarize names the changed entries of a file, or counts them when they are many.
func summarize(entries []app.EntryChange) string {
	const mostNamed = 6
	signs := map[plan.Action]string{plan.Create: "+", plan.Update: "~", plan.Delete: "-", plan.Adopt: "="}
	names := map[plan.Action][]string{}
	for _, entry := range entries {
		names[entry.Action] = append(names[entry.Action], signs[entry.Action]+entry.Name)
	}
	var words []string
	for _, action := range []plan.Action{plan.Create, plan.Update, plan.Delete, plan.Adopt} {
		if count := len(names[action]); count > mostNamed {
			words = append(words, fmt.Sprintf("%s%d entries", signs[action], count))
		} else {
			words = append(words, names[action]...)
		}
	}
	return strings.Join(words, " ")
}
