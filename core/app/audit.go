package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/core/authoring/importer"
	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/inspect/audit"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// AuditOptions say what to audit.
type AuditOptions struct {
	// Path is the pipeline, if there is one, and Root the folder to audit. One of them must be set.
	Path, Root string
	// Clients are the built-in ones.
	Clients []dialect.Dialect
	// User adds the files in the home folder.
	User bool
	// Live starts the servers, and reads their tools. Timeout and Progress go with it.
	Live     bool
	Timeout  time.Duration
	Progress probe.Progress
}

// AuditReport is what [Audit] found. Its diagnostics are about the audit itself.
type AuditReport struct {
	Envelope
	Findings []audit.Finding `json:"findings"`
	// Files are those that were read.
	Files []string `json:"files"`
	// Servers counts names, and Tools what those servers listed.
	Servers int `json:"servers"`
	Tools   int `json:"tools"`
	// Ignored counts the faults that an audit block accepts.
	Ignored int `json:"ignored"`
}

// auditing gathers the input of one audit.
type auditing struct {
	env     Env
	options AuditOptions
	input   audit.Input
	notes   sdk.Diagnostics
	// project is the pipeline at options.Path. It is nil if there is none, or if it did not load.
	project *pipeline.Loaded
	loaded  map[pipelineChoice]*pipeline.Loaded
	// toAsk are the entries that a live audit starts.
	toAsk []startable
}

// Audit looks for risks in every client's files, and in the pipeline's servers. It changes no file.
// Without options.Live it uses no network, and runs no program that a file names, so it is safe in a stranger's checkout.
func Audit(ctx context.Context, env Env, options AuditOptions) (AuditReport, error) {
	a := &auditing{env: env, options: options, loaded: map[pipelineChoice]*pipeline.Loaded{}}
	a.input = audit.Input{Home: env.Dirs.Home, Clients: options.Clients, Secrets: env.Secrets}
	if options.Path != "" {
		a.addProject(ctx)
	}
	folders := a.folders()
	for _, folder := range folders {
		a.addClients(ctx, folder, sdk.ScopeProject)
	}
	if options.User {
		a.addClients(ctx, folders[0], sdk.ScopeUser)
	}
	if options.Live {
		a.askServers(ctx)
	}
	result := audit.Run(ctx, a.input)
	return a.report(result), ctx.Err()
}

// folders are the given one, and the top of its project, where clients look too.
func (a *auditing) folders() []string {
	top := filepath.Dir(a.options.Path)
	if a.options.Path == "" {
		top = gitrepo.Top(a.options.Root)
	}
	switch {
	case a.options.Root == "":
		return []string{top}
	case top == "" || top == a.options.Root || top == safefile.Real(a.env.Dirs.Home):
		return []string{a.options.Root}
	}
	return []string{a.options.Root, top}
}

func (a *auditing) addClients(ctx context.Context, folder, scope string) {
	a.env.Secrets.Publish(folder)
	found := importer.Survey(ctx, importer.Options{
		Scope: scope, Clients: a.options.Clients, Dirs: a.env.Dirs,
		Host: &host.Host{Logger: a.env.Logger, Builtins: a.env.Plugins, Dir: folder},
	}, folder)
	a.addFiles(found.Files, scope == sdk.ScopeProject && folder != safefile.Real(a.env.Dirs.Home))
	a.input.Approvals = append(a.input.Approvals, found.Approvals...)
	a.input.Unreadable = append(a.input.Unreadable, found.Unreadable...)
	a.input.Skipped = append(a.input.Skipped, found.Skipped...)
	for _, server := range found.Servers {
		entry := audit.Entry{Server: server, Root: folder}
		if server.Disabled {
			a.judgeUnstarted(server)
		} else if a.judge(ctx, entry) {
			a.toAsk = append(a.toAsk, startable{index: len(a.input.Entries), pipeline: a.project})
		}
		a.input.Entries = append(a.input.Entries, entry)
	}
	for _, server := range found.Doubtful {
		a.input.Entries = append(a.input.Entries, audit.Entry{Server: server, Root: folder})
		a.judgeUnstarted(server)
	}
}

func (a *auditing) addFiles(paths []string, inProject bool) {
	for _, path := range paths {
		if !slices.ContainsFunc(a.input.Files, func(file audit.File) bool { return file.Path == path }) {
			a.input.Files = append(a.input.Files, audit.File{Path: path, InProject: inProject})
		}
	}
}

// skip records that an entry's server was not audited. The clause follows its name.
func (a *auditing) skip(entry audit.Entry, clause, remedy string) {
	a.input.Skipped = append(a.input.Skipped, sdk.Diagnostic{
		Summary: fmt.Sprintf("server %q %s", entry.Name, clause), Remedy: remedy, File: entry.Origin.File, Line: entry.Origin.Line, Server: entry.Name,
	})
}

func (a *auditing) report(result audit.Result) AuditReport {
	report := AuditReport{
		Envelope: NewEnvelope(slices.Concat(a.notes, result.Diagnostics)), Findings: result.Findings, Ignored: result.Ignored, Files: []string{},
	}
	for _, file := range a.input.Files {
		report.Files = append(report.Files, file.Path)
	}
	slices.Sort(report.Files)
	tools := map[string]int{}
	for _, entry := range a.input.Entries {
		offered := 0
		if entry.Listing != nil {
			offered, _ = entry.Listing.Offered()
		}
		tools[entry.Name] = max(tools[entry.Name], offered)
	}
	report.Servers = len(tools)
	for _, count := range tools {
		report.Tools += count
	}
	return report
}
