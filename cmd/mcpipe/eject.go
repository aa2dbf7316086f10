package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
)

func newEjectCommand(c *cli) *cobra.Command {
	var options app.EjectOptions
	cmd := &cobra.Command{
		Use:   "eject [FILE]",
		Short: "Make the clients' files work without mcpipe",
		Long: "eject leaves the clients' files so that they work without mcpipe, and names what each server loses by that.\n" +
			"`mcpipe undo` takes it back.",
		Example: `  mcpipe eject --dry-run
  mcpipe eject`,
		Args: c.takeFile,
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, _ []string) error {
		ejected, err := app.Eject(ctx, c.env, options)
		if options.DryRun {
			return c.show(ejected, err, func() { c.printPlan(ejected.Changes, "mcpipe eject") })
		}
		err = c.show(ejected, err, func() { c.printRun(ejected.Changes) })
		if err == nil && !c.json {
			c.hint("The clients no longer need mcpipe, and %s can go. `%s` takes this back.", c.shortPath(options.Path), c.commandLine("undo"))
		}
		return err
	})
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the diff and what would be lost, and change nothing")
	c.addJSONFlag(cmd)
	return cmd
}
