package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
)

func newFmtCommand(c *cli) *cobra.Command {
	var options app.FormatOptions
	cmd := &cobra.Command{
		Use:   "fmt [FILE]",
		Short: "Format the pipeline",
		Example: `  mcpipe fmt
  mcpipe fmt --check`,
		Args: c.takeFile,
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, _ []string) error {
		formatted, err := app.Format(ctx, c.env, options)
		err = c.show(formatted, err, func() {
			for _, path := range formatted.Files {
				c.printf("%s\n", c.shortPath(path))
			}
		})
		if err == nil && options.Check && formatted.Changed {
			c.hint("`mcpipe fmt` would change %s.", plural(len(formatted.Files), "file"))
			return errDrift
		}
		return err
	})
	cmd.Flags().BoolVar(&options.Check, "check", false, "change nothing, and exit with 3 if the layout would change")
	c.addJSONFlag(cmd)
	return cmd
}
