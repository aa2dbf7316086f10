package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/internal/printable"
)

func newUpdateCommand(c *cli) *cobra.Command {
	var path string
	var options install.UpdateOptions
	cmd := &cobra.Command{
		Use:   "update [NAME]",
		Short: "Move pinned versions and commits to the latest",
		Example: `  mcpipe update --dry-run  # show what would change
  mcpipe update company    # one include, source or server`,
		Args:              takes(0, 1),
		ValidArgsFunction: firstOnly(c.completeNames(pinnedNames)),
		PreRunE:           func(*cobra.Command, []string) error { return refuseNegative("--timeout", options.Timeout) },
		RunE: c.onPipeline(&path, func(ctx context.Context, args []string) error {
			options.Name = cmp.Or(args...)
			updated, err := app.Update(ctx, c.env, path, options)
			return c.show(updated, err, func() { c.printUpdate(updated) })
		}),
	}
	cmd.Flags().DurationVar(&options.Timeout, "timeout", time.Minute, "how long to wait for a package manager")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show each changed field, and move no pin")
	cmd.Flags().BoolVar(&options.Force, "force", false, "take an include's new commit even if its history was rewritten")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) printUpdate(result app.Updated) {
	if len(result.Pins) == 0 {
		if !result.Diagnostics.HasErrors() {
			c.printf("No pin moved.\n")
		}
		return
	}
	rows := [][]string{{"NAME", "PIN", "FROM", "TO"}}
	for _, move := range result.Pins {
		rows = append(rows, []string{move.Name, move.Pin, fmt.Sprintf("%.40s", cmp.Or(move.From, "-")), fmt.Sprintf("%.40s", cmp.Or(move.To, "-"))})
	}
	c.printf("%s", table(rows))
	for _, change := range result.Servers {
		c.printFieldChanges(change.Name, change.Fields)
	}
	for _, change := range result.Includes {
		c.printFieldChanges("include "+change.Name, change.Fields)
	}
	if result.DryRun {
		c.hint("No pin was moved. Without --dry-run, these would be.")
	} else {
		c.hint("Next: `%s` writes the changes to your clients.", c.commandLine("run"))
	}
}

func (c *cli) printFieldChanges(title string, fields []app.FieldChange) {
	paint := painter(c.stdout)
	c.printf("\n%s\n", paint(bold, printable.Text(title)))
	for _, field := range fields {
		c.printf("  %s\n", printable.Text(field.Field))
		if field.From != "" {
			c.printf("%s\n", paint(red, printable.Text("    - "+field.From)))
		}
		if field.To != "" {
			c.printf("%s\n", paint(green, printable.Text("    + "+field.To)))
		}
	}
}
