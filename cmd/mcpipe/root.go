package main

import (
	"context"

	"github.com/spf13/cobra"
)

func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newInitCommand(a),
		newRunCommand(a),
		newPlanCommand(a),
		newCheckCommand(a),
		newUndoCommand(a),

		newListCommand(a),
		newExplainCommand(a),

		newConnectCommand(a),
		newServeCommand(a),
		newProbeCommand(a),
		newCallCommand(a),

		newSearchCommand(a),
		newAddCommand(a),
		newRemoveCommand(a),
		newUpdateCommand(a),

		newPluginCommand(a),

		newLoginCommand(a),
		newLogoutCommand(a),

		newVersionCommand(a),
	}
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpipe",
		Short: "Keep one list of MCP servers, and write it to every AI client",
		Long: "mcpipe loads MCP servers from every source, merges and probes them, and writes every client's file.\n" +
			"Start with `mcpipe init`, look with `mcpipe plan`, write with `mcpipe run`.\n\n" +
			"Exit codes: 0 done, 1 failed, 2 wrong usage, 3 drift.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.setUp() },
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.file, "file", "f", "", "the pipeline `FILE` (default: the nearest pipeline.hcl at or above this folder)")
	flags.StringVar(&a.logLevel, "log-level", "warn", "trace, debug, info, warn, error or off")
	flags.BoolVar(&a.offline, "offline", false, "let no source use the network")
	root.AddCommand(commands(a)...)
	markFailures(root)
	return root
}

// execute runs a command line, and turns its error into a message and an exit code.
func execute(ctx context.Context, args []string, a *app) int {
	defer a.stderr.Close()
	defer a.settleLogins()
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	switch command, err := root.ExecuteContextC(ctx); {
	case err == nil:
		return 0
	case isUsage(err):
		return int(a.reportUsage(command, args, err))
	default:
		return int(a.reportFailure(ctx, err))
	}
}
