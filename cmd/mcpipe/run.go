package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/internal/printable"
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

func newUndoCommand(c *cli) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "undo [FILE]",
		Short:   "Put back the files of the last run, unless they changed since",
		Example: `  mcpipe undo`,
		Args:    c.takeFile,
	}
	cmd.RunE = c.onPipeline(&path, func(ctx context.Context, _ []string) error {
		undone, err := app.Undo(ctx, c.env, path)
		return c.show(undone, err, func() {
			var rows [][]string
			for _, file := range undone.Files {
				verb := "restored"
				if file.Action == plan.Delete {
					verb = "deleted"
				}
				rows = append(rows, []string{verb, c.shortPath(file.Path)})
			}
			c.printf("%s", table(rows))
		})
	})
	c.addJSONFlag(cmd)
	return cmd
}

func newPlanCommand(c *cli) *cobra.Command {
	return c.showsPlan(app.Plan, nil, &cobra.Command{
		Use:   "plan [FILE]",
		Short: "Show what run would change, and change nothing",
		Example: `  mcpipe plan
  mcpipe plan --target codex`,
	})
}

func newCheckCommand(c *cli) *cobra.Command {
	return c.showsPlan(app.Check, errDrift, &cobra.Command{
		Use:   "check [FILE]",
		Short: "Like plan, but exit with 3 if run would change anything",
		Example: `  mcpipe check
  mcpipe check --offline --target claude-code --target cursor`,
	})
}

// showsPlan completes the command plan or check. onDrift ends it when a run would change something.
func (c *cli) showsPlan(call app.RunFunc, onDrift error, cmd *cobra.Command) *cobra.Command {
	var options pipeline.RunOptions
	printPlan := func(changes app.Changes) { c.printPlan(changes, c.commandLine("run")) }
	printOneOfMany := func(changes app.Changes) { c.printPlan(changes, "mcpipe run") }
	cmd.Args = c.takeFile
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, _ []string) error {
		changes, err := call(ctx, c.env, options)
		err = c.show(changes, err, func() { printPlan(changes) })
		if err == nil && changes.Changed {
			return onDrift
		}
		return err
	})
	c.addPlanFlags(cmd, &options)
	c.addRecursiveFlag(cmd, recursion{options: &options, call: call, print: printOneOfMany, changed: "out of date", onChange: onDrift})
	return cmd
}

func (c *cli) addPlanFlags(cmd *cobra.Command, options *pipeline.RunOptions) {
	// These commands are short, so they spend memory to skip most garbage collections. A bridge must stay small.
	cmd.PreRun = func(*cobra.Command, []string) { debug.SetGCPercent(800) }
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace entries that are not mcpipe's when they have a wanted name")
	cmd.Flags().StringSliceVar(&options.Targets, "target", nil, "only this `TARGET`, by its type or label (may be repeated)")
	c.addJSONFlag(cmd)
}

// printPlan shows the diffs that a command would make.
func (c *cli) printPlan(changes app.Changes, command string) {
	paint := painter(c.stdout)
	styles := map[byte]colour{'+': green, '-': red, ' ': faint}
	var text strings.Builder
	printDiff := func(lines ...string) {
		for _, line := range lines {
			fmt.Fprintln(&text, " ", paint(styles[line[0]], c.env.Secrets.Hide(printable.Text(line))))
		}
	}
	changed := 0
	for _, file := range changes.Files {
		if file.Changed {
			changed++
		} else if len(file.Entries) == 0 {
			continue
		}
		heading := fmt.Sprintf("%s %s", file.Action, c.shortPath(file.Path))
		if len(file.Targets) > 0 {
			heading += " (" + strings.Join(file.Targets, ", ") + ")"
		}
		fmt.Fprintln(&text, paint(bold, printable.Text(heading)))
		printDiff(file.Diff...)
		for _, entry := range file.Entries {
			if entry.Action == plan.Adopt {
				printDiff(fmt.Sprintf("  %q is as wanted, and is adopted", entry.Name))
			}
			printDiff(entry.Diff...)
		}
		text.WriteString("\n")
	}
	switch {
	case changed > 0:
		fmt.Fprintf(&text, "`%s` would change %s.\n", command, plural(changed, "file"))
	case !changes.Diagnostics.HasErrors():
		text.WriteString("Everything is up to date.\n")
	}
	c.printf("%s", text.String())
}
