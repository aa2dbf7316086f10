package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/app"
)

func newImportCommand(c *cli) *cobra.Command {
	options := app.ImportOptions{Clients: clients.All()}
	cmd := &cobra.Command{
		Use:   "import [NAME...]",
		Short: "Take in servers that were added to a client's file by hand",
		Example: `  mcpipe import
  mcpipe import wiki --keyring`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              cobra.ArbitraryArgs,
	}
	cmd.RunE = c.onPipeline(&options.Path, func(ctx context.Context, names []string) error {
		imported, err := app.Import(ctx, c.env, options, names)
		return c.showAfterDiagnostics(imported, err, func() {
			if len(imported.Servers) == 0 {
				c.printf("Found nothing to import.\n")
				return
			}
			c.printf("%s\nAdded %s to %s.\n", importedTable(imported), plural(len(imported.Servers), "server"), c.shortPath(options.Path))
			c.hint("Next: `%s` shows what would change, and `%s` writes it.", c.commandLine("plan"), c.commandLine("run"))
		})
	})
	addKeyringFlag(cmd, &options.Keyring)
	c.addJSONFlag(cmd)
	return cmd
}

func addKeyringFlag(cmd *cobra.Command, keyring *bool) {
	cmd.Flags().BoolVar(keyring, "keyring", false, `keep literal secrets in the keyring, as secret("NAME"), and not in env files`)
}

func importedTable(imported app.Imported) string {
	rows := [][]string{{"SERVER", "FROM"}}
	for _, server := range imported.Servers {
		rows = append(rows, []string{server.Name, strings.Join(server.From, ", ")})
	}
	return table(rows)
}
