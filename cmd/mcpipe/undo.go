package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
)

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
