package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/inspect/audit"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/internal/annotate"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/printable"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	formatSARIF  = "sarif"
	formatGitHub = "github"
)

// The rules that are not an audit's.
const (
	ruleOutOfDate = "out-of-date"
	ruleMessage   = "pipeline"
	rulePolicy    = "policy"
)

const outOfDateRemedy = "Run `mcpipe run`, and commit what it writes."

// ciFormat is --format. While it is set, stdout carries that format, and all that is for people goes to stderr.
type ciFormat struct {
	name    string
	command string
	printed bool
	stderr  io.Writer
}

// formatFlag is --format of one command.
type formatFlag struct {
	*ciFormat
	cmd *cobra.Command
}

func (f formatFlag) String() string { return f.name }

func (formatFlag) Type() string { return "string" }

func (f formatFlag) Set(name string) error {
	if name != formatSARIF && name != formatGitHub {
		return errors.New("it must be sarif or github")
	}
	f.name = name
	f.command = f.cmd.CommandPath()
	return nil
}

// Write passes whole lines on to stderr. A CI job's log must get no command from a server's name or text.
func (f *ciFormat) Write(lines []byte) (int, error) {
	if f.name == "" {
		return f.stderr.Write(lines)
	}
	_, err := io.WriteString(f.stderr, annotate.Defuse(string(lines)))
	return len(lines), err
}

// withFormatFlag adds --format to a command that has --json.
func (c *cli) withFormatFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(formatFlag{c.format, cmd}, "format", "print the result for CI, as `sarif|github`; the report for people goes to stderr")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{formatSARIF, formatGitHub}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

// printFormatted prints a result in the chosen format, once.
func (c *cli) printFormatted(r result) error {
	if c.format.name == "" || c.format.printed {
		return nil
	}
	c.format.printed = true
	report := c.annotations(r)
	mask := func(text string) string { return printable.Text(c.env.Secrets.Hide(text)) }
	for i, item := range report.Items {
		report.Items[i].Summary = mask(item.Summary)
		report.Items[i].Remedy = mask(item.Remedy)
	}
	if c.format.name == formatGitHub {
		_, err := io.WriteString(c.stdout, report.GitHub())
		return err
	}
	log, err := report.SARIF()
	if err != nil {
		return err
	}
	return c.printJSON(log)
}

func (c *cli) annotations(r result) annotate.Report {
	here, _ := config.WorkingFolder() // without it, paths stay absolute
	root := cmp.Or(c.root, here)
	report := annotate.Report{
		Command: c.format.command, Version: c.env.Version, Top: cmp.Or(gitrepo.Top(root), here), Failed: r.Messages().HasErrors(),
		Rules: []annotate.Rule{
			{ID: ruleMessage, Severity: sdk.Error, Title: "The pipeline has a fault", Remedy: "Do as the message says."},
			{ID: rulePolicy, Severity: sdk.Error, Title: "A server or an entry breaks the policy", Remedy: "Remove it, or ask the policy's owner."},
			{ID: ruleOutOfDate, Severity: sdk.Error, Title: "A file does not match the pipeline", Remedy: outOfDateRemedy},
		},
	}
	pipeline := cmp.Or(c.pipeline, filepath.Join(root, config.DefaultName))
	switch r := r.(type) {
	case app.AuditReport:
		for _, rule := range audit.Rules() {
			report.Rules = append(report.Rules, annotate.Rule(rule))
		}
		for _, f := range r.Findings {
			message := sdk.Diagnostic{Severity: f.Severity, Summary: f.Summary, Remedy: f.Remedy, File: cmp.Or(f.File, pipeline), Line: f.Line}
			report.Items = append(report.Items, annotate.Item{Rule: f.Rule, Diagnostic: message})
		}
		addMessages(&report, r.Diagnostics, pipeline)
	case app.Changes:
		addChanges(&report, r, pipeline)
	case app.AllChanges:
		for _, one := range r.Pipelines {
			addChanges(&report, one.Changes, one.Pipeline)
		}
	default:
		addMessages(&report, r.Messages(), pipeline)
	}
	return report
}

// addMessages leaves out the notes, which would mark every pull request.
func addMessages(report *annotate.Report, diagnostics sdk.Diagnostics, pipeline string) {
	seen := map[sdk.Diagnostic]bool{}
	for _, d := range diagnostics {
		d.File = cmp.Or(d.File, pipeline)
		if d.Severity == sdk.Note || seen[d] {
			continue
		}
		seen[d] = true
		item := annotate.Item{Rule: ruleMessage, Diagnostic: d}
		if policy.IsViolation(d) {
			item.Rule = rulePolicy
		}
		report.Items = append(report.Items, item)
	}
}

func addChanges(report *annotate.Report, changes app.Changes, pipeline string) {
	addMessages(report, changes.Diagnostics, pipeline)
	for _, file := range changes.Files {
		if !file.Changed {
			continue
		}
		summary := strings.TrimSuffix(fmt.Sprintf("a run would %s this file: %s", file.Action, summarize(file.Entries)), ": ")
		message := sdk.Diagnostic{Severity: sdk.Error, Summary: summary, Remedy: outOfDateRemedy, File: file.Path}
		report.Items = append(report.Items, annotate.Item{Rule: ruleOutOfDate, Diagnostic: message})
	}
}
