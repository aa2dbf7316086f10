package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/diag"
	"github.com/mcpipe/mcpipe/sdk"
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

// exitCode ends a command that has said all there is to say.
type exitCode int

const (
	errFailed exitCode = 1
	errUsage  exitCode = 2
	errDrift  exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is a command's own complaint about its arguments.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// failure is an error from a command's work. Any other is cobra's, and so about usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func markFailures(command *cobra.Command) {
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return failure{err}
			}
			return nil
		}
	}
	for _, child := range command.Commands() {
		markFailures(child)
	}
}

// execute runs a command line, and turns its error into a message and an exit code.
func execute(ctx context.Context, args []string, a *app) int {
	defer a.stderr.Close()
	defer a.settleLogins()
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if !errors.As(err, new(failure)) || errors.As(err, new(usageError)) {
		fmt.Fprintf(a.stderr, "Error: %v\nRun `%s --help` for usage.\n", err, command.CommandPath())
		return int(errUsage)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	diagnostics := diagnosticsOf(err)
	if a.report(diagnostics); a.json && !a.printedJSON {
		_ = a.printJSON(struct{ envelope }{newEnvelope(diagnostics)}) // the exit code already says that it failed
	}
	return int(errFailed)
}

func diagnosticsOf(err error) sdk.Diagnostics {
	if invalid, ok := errors.AsType[*pipeline.Invalid](err); ok {
		return invalid.Diagnostics
	}
	return sdk.Diagnostics{diag.From(err)}
}
