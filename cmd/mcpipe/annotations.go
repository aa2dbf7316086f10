package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/inspect/audit"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/internal/annotate"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/sdk"
)

// The rules that are not an audit's.
const (
	ruleOutOfDate = "out-of-date"
	ruleMessage   = "pipeline"
	rulePolicy    = "policy"
)

const outOfDateRemedy = "Run `mcpipe run`, and commit what it writes."

// annotations turns a result into the findings that --format prints.
func (c *cli) annotations(r result) annotate.Report {
	here, _ := config.WorkingFolder() // without it, paths stay absolute
	root := cmp.Or(c.root, here)
	// A violation is a result: the command did its work.
	failed := slices.ContainsFunc(r.Messages(), func(d sdk.Diagnostic) bool { return d.Severity == sdk.Error && !policy.IsViolation(d) })
	report := annotate.Report{
		Command: c.format.command, Version: c.env.Version, Top: cmp.Or(gitrepo.Top(root), here), Failed: failed,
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
