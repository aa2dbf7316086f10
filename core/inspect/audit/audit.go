// Package audit looks for risks in servers' definitions, and in what servers tell a model.
// It starts nothing and changes nothing. It is not part of the Go API that mcpipe offers.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// Input is what was read for an audit.
type Input struct {
	Home string
	// Clients say which settings approve everything.
	Clients []dialect.Dialect
	Files   []File
	Entries []Entry
	// Approvals are the blanket approvals that stand outside any entry.
	Approvals []dialect.Approved
	// Unreadable has an error for each file that does not parse.
	Unreadable sdk.Diagnostics
	// Violations are about the servers that a policy refuses, and Skipped about others that could not be read or asked.
	Violations, Skipped sdk.Diagnostics
	Ignore              []config.Ignore
	// Secrets learns those that are found, and masks the findings.
	Secrets *secret.Masker
}

// File is a client's file or a pipeline's.
type File struct {
	Path string
	// InProject says that all of it is searched for keys. A file in the home folder may hold a client's own login and history.
	InProject bool
}

// Entry is one definition of a server.
type Entry struct {
	sdk.Server
	// Root is the folder that its relative paths start at.
	Root string
	// Overrides are the places that have changed it, strongest first.
	Overrides []Place
	// Listing is what the server said, if it was asked. Equal definitions share one.
	Listing *probe.Result
}

// Result is the outcome of an audit.
type Result struct {
	Findings []Finding
	// Ignored counts the faults that the pipeline accepts.
	Ignored int
	// Diagnostics are about the audit itself.
	Diagnostics sdk.Diagnostics
}

// auditor is one call of Run.
type auditor struct {
	Input
	findings    []Finding
	diagnostics sdk.Diagnostics
}

// Run applies every rule.
func Run(ctx context.Context, input Input) Result {
	a := &auditor{Input: input}
	a.checkSecrets(ctx) // first, so that the other rules' quotations are masked
	a.addDiagnostics(unreadableFile, a.Unreadable)
	a.addDiagnostics(policyViolation, a.Violations)
	a.addDiagnostics(notAudited, a.Skipped)
	for _, approved := range a.Approvals {
		a.addApproval(approved)
	}
	for _, entry := range a.Entries {
		if !entry.Disabled {
			a.checkDefinition(entry)
		}
	}
	a.checkListings()

	a.checkIgnores()
	var ignored []Finding
	all := completed(a.findings)
	result := Result{Findings: []Finding{}, Diagnostics: a.diagnostics}
	for _, finding := range all {
		if slices.ContainsFunc(a.Ignore, finding.isAcceptedBy) {
			ignored = append(ignored, finding)
		} else {
			result.Findings = append(result.Findings, a.printable(finding))
		}
	}
	result.Ignored = len(Group(ignored))
	return result
}

// add records a finding at an entry. The clause follows the server's name.
func (a *auditor) add(rule string, entry Entry, clause string) {
	a.findings = append(a.findings, Finding{
		Rule: rule, Server: entry.Name, Summary: serverNamed(entry.Name) + " " + clause, File: entry.Origin.File, Line: entry.Origin.Line,
	})
}

func (a *auditor) addDiagnostics(rule string, diagnostics sdk.Diagnostics) {
	for _, d := range diagnostics {
		a.findings = append(a.findings, Finding{Rule: rule, Server: d.Server, Summary: d.Summary, Remedy: d.Remedy, File: d.File, Line: d.Line})
	}
}

func (a *auditor) printable(f Finding) Finding {
	for _, text := range []*string{&f.Server, &f.Tool, &f.Summary, &f.Remedy} {
		*text = reveal(a.Secrets.Hide(*text))
	}
	return f
}

// quoted does not escape, as %q would: a secret must stay as the masker knows it, and reveal shows the rest.
func quoted(text string) string { return fmt.Sprintf(`"%s"`, text) }

func serverNamed(name string) string { return "server " + quoted(name) }
