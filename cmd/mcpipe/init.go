package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/printable"
)

func newInitCommand(c *cli) *cobra.Command {
	var user bool
	options := app.ImportOptions{Clients: clients.All()}
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a first pipeline from the servers that your clients have",
		Long: "init finds the clients, plugins and Storybook in this folder and writes a pipeline for them.\n" +
			"Literal secrets move to private files that git ignores. It changes no client's file, and never overwrites a pipeline.",
		Example: `  mcpipe init     # in a project
  mcpipe init -g  # your own servers, for all projects`,
		Args: c.takeFile,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Path, err = c.newPipelinePath()
			if err != nil {
				return err
			}
			imported, err := app.Init(cmd.Context(), c.env, options, user || c.global)
			return c.showAfterDiagnostics(imported, err, func() { c.printImported(imported) })
		},
	}
	cmd.Flags().BoolVar(&user, "user", false, "import the clients' files in your home folder")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "print the pipeline, and write nothing")
	addKeyringFlag(cmd, &options.Keyring)
	c.addJSONFlag(cmd)
	return cmd
}

// newPipelinePath is where the flags put a pipeline that is yet to be written.
func (c *cli) newPipelinePath() (string, error) {
	if c.global {
		if err := os.MkdirAll(c.env.Dirs.Config, 0o755); err != nil {
			return "", err
		}
	}
	path, err := config.Place(c.file)
	c.root = filepath.Dir(path)
	return path, err
}

func (c *cli) printImported(imported app.Imported) {
	if imported.Text != "" {
		c.printf("%s", printable.Text(imported.Text))
		return
	}
	path := c.shortPath(imported.Pipeline)
	targets := strings.Join(imported.Targets, ", ")
	if imported.Starter {
		c.printf("Found no server here. Wrote a starter, %s, for %s.\n", path, targets)
	} else {
		c.printf("%s\nWrote %s with %s for %s.\n", importedTable(imported), path, plural(len(imported.Servers), "server"), targets)
	}
	c.printf("Next: `%s` shows what would change, and `%s` writes it.\n", c.commandLine("plan"), c.commandLine("run"))
}
