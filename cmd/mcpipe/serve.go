package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
)

func newServeCommand(c *cli) *cobra.Command {
	var options app.ServeOptions
	var tokenEnv string
	var serverStderr bool
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Offer every server behind one endpoint",
		Long: "Offer every enabled server behind one endpoint, with tools named SERVER__TOOL.\n" +
			"Servers that die are started again, and a changed pipeline is picked up.",
		Example: "  mcpipe serve\n  mcpipe serve --http 8931\n  mcpipe serve --search",
		Args:    c.takeFile,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if serverStderr {
				options.ServerStderr = c.stderr
			}
			return c.serve(cmd.Context(), options, tokenEnv)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Address, "http", "", "serve Streamable HTTP at `ADDR` (HOST:PORT, or PORT on loopback) in place of stdio")
	flags.StringVar(&tokenEnv, "token-env", "", "require the value of the variable `VAR` as a bearer token")
	flags.StringArrayVar(&options.HTTP.Origins, "allow-origin", nil, "let in the web pages of this `ORIGIN` (repeatable)")
	flags.BoolVar(&options.Gateway.Share, "share", false, "give no HTTP client a connection of its own to a server")
	flags.BoolVar(&options.Gateway.Search, "search", false, "offer only a tool that finds tools and a tool that calls one")
	flags.BoolVar(&options.Gateway.NoPrefix, "no-prefix", false, "leave the names of tools and prompts as they are")
	flags.StringVar(&options.Target, "target", "", "offer only the servers that the target `NAME` gets")
	flags.BoolVar(&serverStderr, "server-stderr", false, "copy what servers write on stderr, which may quote arguments")
	c.addPipelineFlag(cmd)
	return cmd
}

func (c *cli) serve(ctx context.Context, options app.ServeOptions, tokenEnv string) (err error) {
	if options.Address == "" && (tokenEnv != "" || len(options.HTTP.Origins) > 0 || options.Gateway.Share) {
		return usagef("--token-env, --allow-origin and --share need --http")
	}
	options.HTTP.Token = strings.TrimSpace(os.Getenv(tokenEnv))
	if tokenEnv != "" && options.HTTP.Token == "" {
		return usagef("the variable that --token-env names, %s, is not set", tokenEnv)
	}
	options.Stdio = c.stdio()
	client := &options.Stdio
	if options.Address != "" {
		client = nil
	}
	options.Path, err = c.bridgePath(ctx, client)
	if err != nil {
		return err
	}
	options.OnLoad = c.report
	options.OnListen = func(url string, servers int) {
		c.hint("Serving %s at %s", plural(servers, "server"), url)
	}
	options.OnStop = func() { c.hint("Stopping once the calls in flight are done.") }
	err = app.Serve(ctx, c.env, options)
	if errors.Is(err, mcpserver.ErrNeedsToken) {
		return usagef("%w: put one in a variable, and name that with --token-env", err)
	}
	return err
}
