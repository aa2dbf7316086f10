package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/sdk"
)

func newStatusCommand(c *cli) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "status [FILE]",
		Short: "Show every server in every client, as a table",
		Long: "Show how each client has each server: native, bridged, off, refused or drifted. `mcpipe explain NAME` says why.\n" +
			"It writes nothing and starts no server.",
		Example: "  mcpipe status\n  mcpipe status --json  # with the reasons",
		Args:    c.takeFile,
		RunE: c.onPipeline(&path, func(ctx context.Context, _ []string) error {
			overview, err := app.Status(ctx, c.env, path)
			// The notes say which servers are bridged, as the table does.
			overview.Diagnostics = slices.DeleteFunc(overview.Diagnostics, func(d sdk.Diagnostic) bool { return d.Severity == sdk.Note })
			return c.show(overview, err, func() { c.printOverview(overview) })
		}),
	}
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) printOverview(overview app.Overview) {
	marks := map[app.RowKind]string{app.RowHandAdded: " (by hand)", app.RowRemoved: " (removed)"}
	rows := [][]string{append([]string{"SERVER"}, overview.Targets...)}
	for _, server := range overview.Servers {
		row := []string{server.Name + marks[server.Kind]}
		for _, cell := range server.Cells {
			row = append(row, string(cell.State))
		}
		rows = append(rows, row)
	}
	c.printf("%s", table(rows))
	if overview.Pending > 0 {
		c.printf("\n`%s` would change %s.\n", c.commandLine("run"), plural(overview.Pending, "file"))
	}
}
