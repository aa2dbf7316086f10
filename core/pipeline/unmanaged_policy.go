package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// checkForeignEntries holds the entries of the targets' files that are not mcpipe's to the policies. It only reports.
func (r *Result) checkForeignEntries(ctx context.Context, env Env) (diagnostics sdk.Diagnostics) {
	set := r.policySet()
	watches := func(p config.Policy) bool {
		return p.Allow != nil || len(p.Deny) > 0 || p.Unmanaged != config.UnmanagedIgnore
	}
	if !slices.ContainsFunc(set.Policies, watches) {
		return nil
	}
	for _, file := range r.Unmanaged(ctx, env) {
		path := file.Target.Documents[0].Path
		if file.Unread != nil {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, File: path, Remedy: "Look through it for entries that were added by hand.",
				Summary: fmt.Sprintf("the policy cannot see this file's entries: %v", file.Unread),
			})
		}
		written := r.plannedEntries(path)
		for i, entry := range slices.Concat(file.Servers, file.OfSources) {
			isAmbiguous := slices.ContainsFunc(file.Skipped, func(other sdk.Server) bool { return other.Name == entry.Name })
			if isAmbiguous || written[entry.Name] || r.isOwnBridge(entry) || r.isReported(entry) {
				continue
			}
			env.Secrets.Learn(entry)
			found := r.EntryViolation(entry)
			if isHandAdded := i < len(file.Servers); found == nil && isHandAdded {
				found = set.Unmanaged(entry)
			}
			if found != nil {
				diagnostics = append(diagnostics, *found)
			}
		}
		for _, entry := range file.Skipped {
			if found := set.CheckUnread(entry); found != nil && !written[entry.Name] {
				diagnostics = append(diagnostics, *found)
			}
		}
	}
	return diagnostics
}

// plannedEntries names those that the run makes mcpipe's.
func (r *Result) plannedEntries(path string) map[string]bool {
	names := map[string]bool{}
	for _, file := range r.Plan.Files {
		if len(file.Changes) == 0 || safefile.Real(file.Path) != safefile.Real(path) {
			continue
		}
		for _, change := range file.Changes {
			if change.Action != plan.Delete {
				names[change.Key.Name] = true
			}
		}
	}
	return names
}

// isReported reports whether the entry was refused as a source's server already.
func (r *Result) isReported(entry sdk.Server) bool {
	return slices.ContainsFunc(r.Loaded.Diagnostics, func(d sdk.Diagnostic) bool {
		return policy.IsViolation(d) && d.File == entry.Origin.File && d.Line == entry.Origin.Line && d.Server == entry.Name
	})
}
