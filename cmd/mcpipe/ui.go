package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/mcp/auth"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/ui"
)

func newUICommand(c *cli) *cobra.Command {
	var port int
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "ui [FILE]",
		Short: "See every server in every client, and change it, in a browser",
		Long: "Serve one page on loopback, and open it. Its address holds a token: whoever has that can do all that mcpipe can.\n" +
			"The page starts no server and writes no client's file until you ask.",
		Example: "  mcpipe ui\n  mcpipe ui --port 7420 --no-open",
		Args:    c.takeFile,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if port < 0 || port > math.MaxUint16 {
				return usagef("--port must be between 1 and %d", math.MaxUint16)
			}
			return c.servePage(cmd.Context(), port, !noOpen)
		},
	}
	cmd.Flags().IntVar(&port, "port", 0, "the `PORT` to listen on (default: a free one)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return cmd
}

func (c *cli) servePage(ctx context.Context, port int, open bool) error {
	path, err := config.Find(c.file)
	if err != nil || c.global {
		path, err = c.newPipelinePath()
	}
	if err != nil {
		return err
	}
	page, err := ui.Listen(ctx, c.env, ui.Options{Path: path, Global: c.global, Flags: c.pipelineFlags(), Clients: clients.All(), Port: port})
	if err != nil {
		return err
	}
	c.printf("%s\n", page.Address())
	if open {
		if err := auth.OpenBrowser(page.OneTimeAddress()); err != nil {
			c.hint("No browser could be opened (%v), so open that address yourself.", err)
		}
	}
	c.hint("Serving the page for %s. Ctrl-C stops.", c.shortPath(path))
	return page.Serve(ctx)
}

// pipelineFlags are those that another command needs to work on the same pipeline in the same way.
func (c *cli) pipelineFlags() (flags []string) {
	if c.global {
		flags = append(flags, "-g")
	} else if c.file != "" {
		flags = append(flags, "-f", c.file)
	}
	if c.env.Profile.Name != "" {
		flags = append(flags, "--profile", c.env.Profile.Name)
	}
	if c.env.Offline {
		flags = append(flags, "--offline")
	}
	if c.env.NoCache {
		flags = append(flags, "--no-cache")
	}
	return flags
}
