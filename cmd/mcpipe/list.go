package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
)

func newListCommand(c *cli) *cobra.Command {
	var path string
	var resolve bool
	cmd := &cobra.Command{
		Use:   "list [FILE]",
		Short: "List the pipeline's servers",
		Example: `  mcpipe list
  mcpipe list --profile prod --json`,
		Args: c.takeFile,
	}
	cmd.RunE = c.onPipeline(&path, func(ctx context.Context, _ []string) error {
		list, err := app.List(ctx, c.env, path, resolve)
		c.unmasked = resolve && err == nil
		return c.show(list, err, func() {
			// Errors may be why there are no servers.
			if len(list.Servers) > 0 || !list.Diagnostics.HasErrors() {
				c.printf("%s", serverTable(list.Servers))
			}
		})
	})
	cmd.Flags().BoolVar(&resolve, "resolve", false, "fill in variables and secret commands, and print secrets")
	c.addJSONFlag(cmd)
	return cmd
}

func serverTable(servers []app.ServerView) string {
	if len(servers) == 0 {
		return "The pipeline has no servers. Add a source or server block, or run `mcpipe add`.\n"
	}
	rows := [][]string{{"NAME", "TRANSPORT", "SOURCE", "LAYER", "PLACE", "RUNS"}}
	layered := false
	for _, server := range servers {
		transport := string(server.Transport)
		if !server.Enabled {
			transport += " (off)"
		}
		rows = append(rows, []string{server.Name, transport, server.Source.Name, server.Source.Layer, server.Source.Place(), server.Endpoint()})
		for _, override := range server.Overrides {
			rows = append(rows, []string{"  " + override.Field, "", "override", override.Layer, override.Place(), ""})
		}
		layered = layered || server.Source.Layer != config.OwnSource || len(server.Overrides) > 0
	}
	if !layered {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 3, 5)
		}
	}
	return table(rows)
}
