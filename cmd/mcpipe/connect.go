package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
)

func newConnectCommand(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connect NAME",
		Short: "Offer one server over stdio, for a client",
		Long: "Offer one server over stdio. Clients run this for a server that their own file cannot express.\n" +
			"A plain command takes this process's place; any other server is proxied.",
		Example:           `  mcpipe connect db`,
		Args:              takes(1, 1),
		ValidArgsFunction: firstOnly(c.completeNames(serverNames)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options := app.ConnectOptions{Name: args[0], Stdio: c.stdio(), ServerStderr: c.stderr, Exec: c.execServer}
			options.Path, err = c.bridgePath(cmd.Context(), &options.Stdio)
			if err != nil {
				return err
			}
			return app.Connect(cmd.Context(), c.env, options)
		},
	}
	c.addPipelineFlag(cmd)
	return cmd
}

func (c *cli) addPipelineFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.pipelineID, "pipeline", "", "use the pipeline whose lock file has this `ID`")
}

// bridgePath is pipelinePath for the commands that take --pipeline. It may ask the client, if there is one.
func (c *cli) bridgePath(ctx context.Context, client *app.Stdio) (path string, err error) {
	if c.file == "" && c.pipelineID != "" {
		if isTerminal(c.stdin) {
			client = nil
		}
		c.file, err = app.FindCheckout(ctx, c.env, c.pipelineID, client)
		if err != nil {
			return "", err
		}
	}
	return c.pipelinePath()
}

func (c *cli) stdio() app.Stdio {
	return app.Stdio{In: c.stdin, Out: c.stdout, OnReady: func() {
		if isTerminal(c.stdin) {
			c.hint("Waiting for an MCP client on stdin. To try a tool by hand, use `mcpipe call`.")
		}
	}}
}
