package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

func newProbeCommand(c *cli) *cobra.Command {
	var options app.ProbeOptions
	var direct directFlags
	var listTools bool
	cmd := &cobra.Command{
		Use:   "probe [NAME...]",
		Short: "Connect to servers and list their tools",
		Example: `  mcpipe probe
  mcpipe probe db --pin
  mcpipe probe db --as codex
  mcpipe probe --url https://docs.example.com/mcp --token-env DOCS_TOKEN
  mcpipe probe --env LEVEL=debug -- npx -y @modelcontextprotocol/server-everything`,
		ValidArgsFunction: c.completeNames(serverNames),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Direct, options.Names, err = direct.server(c, cmd, args)
			if err := cmp.Or(err, checkTimeout(cmd, options.Timeout)); err != nil {
				return err
			}
			return c.probe(cmd.Context(), options, listTools)
		},
	}
	direct.add(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&options.Timeout, "timeout", 0, "the time that each server gets (default: the probe block's, else 5s)")
	flags.BoolVar(&options.Pin, "pin", false, "record the tools in the lock file; later probes report changes and exit 3")
	flags.StringVar(&options.As, "as", "", "start each server with only the variables and folder that this `TARGET`'s client gives it")
	flags.BoolVar(&listTools, "tools", false, "list each tool, the costliest first (default for a single server)")
	cmd.MarkFlagsMutuallyExclusive("as", "pin")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) probe(ctx context.Context, options app.ProbeOptions, listTools bool) (err error) {
	if options.Direct == nil {
		options.Path, err = c.pipelinePath()
	} else if len(options.Names) > 0 || options.Pin {
		err = usagef("names and --pin are for a pipeline's servers, not for --url or a command")
	} else if options.As != "" {
		err = usagef("--as is for a pipeline's servers, not for --url or a command")
	}
	if err != nil {
		return err
	}
	options.Progress = c.probeProgress()
	report, err := app.Probe(ctx, c.env, options)
	if err != nil {
		return err
	}
	if options.Pin {
		summary := fmt.Sprintf("pinned %s of %s in %s",
			plural(report.PinnedTools, "tool"), plural(report.PinnedServers, "server"), c.shortPath(state.LockPath(options.Path)))
		report.Diagnostics = append(report.Diagnostics, sdk.Diagnostic{Severity: sdk.Note, Summary: summary})
	}
	err = c.show(report, nil, func() { c.printProbed(report.Servers, listTools || len(report.Servers) == 1) })
	if err == nil && report.Drift {
		return errDrift
	}
	return err
}
