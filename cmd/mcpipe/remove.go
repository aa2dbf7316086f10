package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
)

func newRemoveCommand(c *cli) *cobra.Command {
	var path string
	var local bool
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a server or source block out of the pipeline",
		Example: `  mcpipe remove db
  mcpipe remove notes --local`,
		Args:              takes(1, 1),
		ValidArgsFunction: firstOnly(c.completeNames(blockNames)),
		RunE: c.onPipeline(&path, func(ctx context.Context, args []string) error {
			removed, err := app.Remove(ctx, c.env, path, args[0], local)
			if local {
				path = config.LocalPath(path)
			}
			return c.showAfterDiagnostics(removed, err, func() {
				c.printf("Removed %q from %s.\n", removed.Name, c.shortPath(path))
				c.hint("Next: `%s` takes it out of your clients.", c.commandLine("run"))
			})
		}),
	}
	addLocalFlag(cmd, &local)
	c.addJSONFlag(cmd)
	return cmd
}
