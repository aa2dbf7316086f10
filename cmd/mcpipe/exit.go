package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
)

// exitCode ends a command that has already printed its messages.
type exitCode int

const (
	errFailed exitCode = 1
	errUsage  exitCode = 2
	errDrift  exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func usagef(format string, args ...any) error {
	return app.UsageError(fmt.Errorf(format, args...).Error())
}

// failure marks an error from a command's work. An unmarked one comes from parsing, so it is a usage error.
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

func isUsage(err error) bool {
	return !errors.As(err, new(failure)) || errors.As(err, new(app.UsageError))
}

func (c *cli) reportUsage(command *cobra.Command, args []string, err error) exitCode {
	remedy := fmt.Sprintf("Run `%s --help` for usage.", command.CommandPath())
	fmt.Fprintf(c.stderr, "Error: %v\n%s\n", err, remedy)
	// Parsing stops at the first mistake, which may come before --json.
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	c.json = c.json || slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
	c.printFailureJSON(sdk.Diagnostics{{Severity: sdk.Error, Summary: err.Error(), Remedy: remedy}})
	return errUsage
}

func (c *cli) reportFailure(ctx context.Context, err error) exitCode {
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	if code, ok := errors.AsType[app.ServerExit](err); ok {
		return exitCode(code)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	diagnostics := app.DiagnosticsOf(err)
	c.report(diagnostics)
	c.printFailureJSON(diagnostics)
	_ = c.printFormatted(app.NewEnvelope(diagnostics)) // the exit code already says that it failed
	if stopped, ok := errors.AsType[*pipeline.Stopped](err); ok && stopped.Drift {
		return errDrift
	}
	return errFailed
}

// printFailureJSON makes sure that --json prints one object, even if there is no result.
func (c *cli) printFailureJSON(diagnostics sdk.Diagnostics) {
	if c.json && !c.printedJSON {
		_ = c.printJSON(app.NewEnvelope(diagnostics)) // the exit code already says that it failed
	}
}
