package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/inspect/doctor"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newDoctorCommand(c *cli) *cobra.Command {
	var options app.DoctorOptions
	cmd := &cobra.Command{
		Use:   "doctor [NAME...]",
		Short: "Find out why a server fails in a client",
		Long: "For each target, doctor checks what the client will really see, and starts each server as that client would.\n" +
			"It changes nothing. Its output masks secrets and your home folder, so you can paste it into a bug report.",
		Example: `  mcpipe doctor
  mcpipe doctor db --target codex`,
		ValidArgsFunction: c.completeNames(serverNames),
		PreRunE:           func(cmd *cobra.Command, _ []string) error { return checkTimeout(cmd, options.Timeout) },
		RunE: c.onPipeline(&options.Path, func(ctx context.Context, names []string) error {
			options.Names = names
			diagnosis, err := app.Doctor(ctx, c.env, options)
			err = c.show(diagnosis, err, func() { c.printDiagnosis(diagnosis) })
			if err == nil && diagnosis.Count(sdk.Error) > 0 {
				return errFailed
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Targets, "target", nil, "check only this `TARGET` (may be repeated)")
	flags.BoolVar(&options.NoStart, "no-start", false, "start no server")
	flags.DurationVar(&options.Timeout, "timeout", 0, "the time that each start gets (default: the probe block's, else 5s)")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) printDiagnosis(diagnosis app.Diagnosis) {
	paint := painter(c.stdout)
	c.printf("mcpipe %s on %s\n", diagnosis.Mcpipe, diagnosis.System)
	for _, target := range diagnosis.Targets {
		c.printf("\n%s  %s\n", paint(bold, printable.Line(target.Target)), paint(faint, printable.Line(strings.Join(target.Files, ", "))))
		var fine []string
		for _, server := range target.Servers {
			if server.Status == "ok" {
				fine = append(fine, printable.Line(server.Name))
			}
		}
		if len(fine) > 0 {
			c.printf("  %s %s\n", paint(green, "OK:"), strings.Join(fine, ", "))
		} else if len(target.Findings) == 0 {
			c.printf("  It gets no server.\n")
		}
		for i, finding := range target.Findings {
			// Findings in a row often have one remedy, which then follows the last.
			if next := i + 1; next < len(target.Findings) && finding.Fix == "" && target.Findings[next].Remedy == finding.Remedy {
				finding.Remedy = ""
			}
			c.printFinding(finding)
		}
	}
	errors := diagnosis.Count(sdk.Error)
	warnings := diagnosis.Count(sdk.Warning)
	if errors+warnings > 0 {
		c.printf("\n%s, %s.\n", plural(errors, "error"), plural(warnings, "warning"))
	} else if len(diagnosis.Targets) > 0 && !diagnosis.Diagnostics.HasErrors() {
		c.printf("\nNo fault found.\n")
	}
}

func (c *cli) printFinding(finding doctor.Finding) {
	c.printf("  %s %s\n", severityLabel(painter(c.stdout), finding.Severity), printable.Line(finding.Error()))
	for _, line := range finding.Details {
		c.printf("    | %s\n", printable.Line(line))
	}
	for line := range strings.Lines(finding.Remedy) {
		c.printf("    %s\n", printable.Line(strings.TrimSpace(line)))
	}
	if finding.Fix != "" {
		c.printf("      %s\n", printable.Line(finding.Fix))
	}
}
