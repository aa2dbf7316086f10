package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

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

func checkTimeout(cmd *cobra.Command, timeout time.Duration) error {
	if cmd.Flags().Changed("timeout") && timeout <= 0 {
		return usagef("--timeout must be more than zero")
	}
	return nil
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

// directFlags describe a server on the command line, for use without a pipeline.
type directFlags struct{ app.Direct }

func (f *directFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.URL, "url", "", "the server's `URL`, in place of a pipeline")
	flags.StringVar(&f.Token, "token", "", "with --url: a bearer `TOKEN`")
	flags.StringVar(&f.TokenEnv, "token-env", "", "with --url: the `VARIABLE` that holds a bearer token")
	flags.StringArrayVar(&f.Headers, "header", nil, "with --url: a header, as `NAME:VALUE` (may be repeated)")
	flags.StringVar(&f.Transport, "transport", "", "with --url: http or sse (default: detect it)")
	flags.StringArrayVar(&f.Env, "env", nil, "with -- COMMAND: a variable, as `NAME=VALUE` (may be repeated)")
	cmd.MarkFlagsMutuallyExclusive("token", "token-env")
}

// server returns the server that the command line describes, or nil, and the arguments before any "--".
func (f *directFlags) server(c *cli, cmd *cobra.Command, args []string) (*sdk.Server, []string, error) {
	dash := cmd.ArgsLenAtDash()
	given := cmd.Flags().Changed
	for _, name := range []string{"token", "token-env", "header", "transport"} {
		if given(name) && !given("url") {
			return nil, nil, usagef("--%s goes with --url", name)
		}
		if given(name) && cmd.Flag(name).Value.String() == "" {
			return nil, nil, usagef("--%s is empty", name)
		}
	}
	switch {
	case given("env") && dash < 0:
		return nil, nil, usagef("--env goes with a command after --")
	case given("url") && dash >= 0:
		return nil, nil, usagef("give --url or a command after --, not both")
	case given("url"):
		c.env.Secrets.Add(f.Token)
		server, err := f.Remote()
		return server, args, err
	case dash >= 0:
		server, err := f.Process(args[dash:])
		return server, args[:dash], err
	}
	return nil, args, nil
}
