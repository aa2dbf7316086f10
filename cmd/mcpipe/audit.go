package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/inspect/audit"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

func newAuditCommand(c *cli) *cobra.Command {
	var options app.AuditOptions
	var failOn string
	cmd := &cobra.Command{
		Use:   "audit [FOLDER]",
		Short: "Look for leaked secrets and risky servers in every client's files",
		Long: "audit needs no pipeline, and changes no file. Without --live, it starts no server and uses no network.\n" +
			"It exits with 3 on a finding at or above --fail-on.",
		Example: `  mcpipe audit
  mcpipe audit --user --live
  mcpipe audit --fail-on warning --format github`,
		Args: c.takeFile,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if failOn != string(sdk.Error) && failOn != string(sdk.Warning) {
				return usagef("--fail-on must be error or warning, not %q", failOn)
			}
			if cmd.Flags().Changed("timeout") && !options.Live {
				return usagef("--timeout goes with --live")
			}
			if err := checkTimeout(cmd, options.Timeout); err != nil {
				return err
			}
			if err := c.placeAudit(&options); err != nil {
				return err
			}
			options.Clients = clients.All()
			options.User = options.User || c.global
			options.Progress = c.probeProgress()
			report, err := app.Audit(cmd.Context(), c.env, options)
			err = c.show(report, err, func() { c.printAudit(report, options) })
			fails := func(f audit.Finding) bool { return f.Severity == sdk.Error || failOn == string(sdk.Warning) }
			if err == nil && slices.ContainsFunc(report.Findings, fails) {
				return errDrift
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.User, "user", false, "also read the clients' files in your home folder")
	flags.BoolVar(&options.Live, "live", false, "also start or connect to each server, and read its tools")
	flags.DurationVar(&options.Timeout, "timeout", 0, "with --live: the time that each server gets (default: the probe block's, else 30s)")
	flags.StringVar(&failOn, "fail-on", string(sdk.Error), "exit with 3 on a finding of this `SEVERITY` or a higher one: error or warning")
	c.addJSONFlag(cmd)
	return c.withFormatFlag(cmd)
}

// placeAudit finds the folder to audit, and its pipeline if it has one.
func (c *cli) placeAudit(options *app.AuditOptions) error {
	named, err := config.Place(c.file)
	if err != nil {
		return err
	}
	options.Root = filepath.Dir(named)
	c.root = options.Root
	info, err := os.Stat(c.file)
	switch {
	case c.file == "" || err == nil && info.IsDir():
		options.Path = config.Nearest(options.Root)
	case err == nil && slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml"}, filepath.Ext(named)):
		return usagef("name the project's folder: audit finds the clients' files in it")
	case err == nil:
		options.Path = named
	case c.global:
		options.Root = c.env.Dirs.Home
	default:
		return sdk.Diagnostic{Severity: sdk.Error, File: c.file, Summary: "there is no such folder or pipeline", Remedy: "Correct the path."}
	}
	if options.Path != "" {
		c.pipeline = options.Path
		c.root = filepath.Dir(options.Path)
	}
	return nil
}

// printAudit gives each rule a section, and ends with the totals.
func (c *cli) printAudit(report app.AuditReport, options app.AuditOptions) {
	paint := painter(c.stdout)
	faults := audit.Group(report.Findings)
	counts := map[sdk.Severity]int{}
	var text strings.Builder
	for _, rule := range audit.Rules() {
		own := slices.DeleteFunc(slices.Clone(faults), func(f audit.Fault) bool { return f.Rule != rule.ID })
		if len(own) == 0 {
			continue
		}
		counts[rule.Severity] += len(own)
		fmt.Fprintln(&text, severityLabel(paint, rule.Severity), paint(bold, rule.Title), paint(faint, "["+rule.ID+"]"))
		for i, fault := range own {
			// Neighbours share their places and their remedy, where those are the same.
			endsRemedy := i+1 == len(own) || own[i+1].Remedy != fault.Remedy
			fmt.Fprintln(&text, " ", fault.Summary)
			if endsRemedy || !slices.Equal(own[i+1].Places, fault.Places) {
				fmt.Fprintln(&text, "   ", paint(faint, c.places(fault.Places)))
			}
			if endsRemedy {
				fmt.Fprintln(&text, " ", paint(green, "Fix:"), fault.Remedy)
			}
		}
		text.WriteString("\n")
	}
	c.printf("%s%s\n", text.String(), auditTotals(report, counts, options.Live))
	var further []string
	if !options.User {
		further = append(further, "--user adds the files in your home folder")
	}
	if !options.Live && report.Servers > 0 {
		further = append(further, "--live starts the servers and reads their tools")
	}
	if len(further) > 0 && c.format.name == "" {
		c.hint("%s.", strings.Join(further, "; "))
	}
}

func (c *cli) places(places []audit.Place) string {
	var names []string
	for _, place := range places {
		name := printable.Line(c.shortPath(place.File))
		if place.Line > 0 {
			name = fmt.Sprintf("%s:%d", name, place.Line)
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func auditTotals(report app.AuditReport, counts map[sdk.Severity]int, live bool) string {
	if len(report.Files) == 0 && len(report.Findings) == 0 {
		return "Found no client's file to audit here."
	}
	read := plural(report.Servers, "server") + " in " + plural(len(report.Files), "file")
	if live {
		read += ", with " + plural(report.Tools, "tool")
	}
	var outcome []string
	for _, severity := range []sdk.Severity{sdk.Error, sdk.Warning} {
		if counts[severity] > 0 {
			outcome = append(outcome, plural(counts[severity], string(severity)))
		}
	}
	if len(outcome) == 0 {
		outcome = []string{"no findings"}
	}
	if report.Ignored > 0 {
		outcome = append(outcome, fmt.Sprintf("%d ignored", report.Ignored))
	}
	return "Audited " + read + ": " + strings.Join(outcome, ", ") + "."
}
