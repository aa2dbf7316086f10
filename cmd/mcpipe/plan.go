package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newPlanCommand(c *cli) *cobra.Command {
	return c.withPlanning(app.Plan, nil, &cobra.Command{
		Use:   "plan [FILE]",
		Short: "Show what run would change, and change nothing",
		Example: `  mcpipe plan
  mcpipe plan --target codex`,
	})
}

func newCheckCommand(c *cli) *cobra.Command {
	return c.withPlanning(c.check, errDrift, &cobra.Command{
		Use:   "check [FILE]",
		Short: "Like plan, but exit with 3 if run would change anything",
		Example: `  mcpipe check
  mcpipe check --offline --target claude-code --target cursor`,
	})
}

// check keeps notes on trusting a folder for --json. Hooks and CI print the rest, and nobody there is about to open a client.
func (c *cli) check(ctx context.Context, env app.Env, options pipeline.RunOptions) (app.Changes, error) {
	changes, err := app.Check(ctx, env, options)
	if !c.json {
		changes.Diagnostics = slices.DeleteFunc(changes.Diagnostics, func(d sdk.Diagnostic) bool {
			return d.Severity == sdk.Note && d.Obstacle == sdk.ObstacleTrust
		})
	}
	return changes, err
}

// withPlanning adds the flags and the work that plan and check share. onDrift ends it when a run would change something.
func (c *cli) withPlanning(call app.RunFunc, onDrift error, cmd *cobra.Command) *cobra.Command {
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
