package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file is the policy stage's part of the gate.

// policies returns those of the team's layers, or of all, weakest first.
func (l layers) policies(personal bool) (policies []config.Policy) {
	for _, layer := range l.configs() {
		if layer.Policy != nil && (personal || !layer.Layer.Personal) {
			policies = append(policies, *layer.Policy)
		}
	}
	return policies
}

// Policies returns the policy blocks of all layers, weakest first. A server must pass each of them.
func (l *Loaded) Policies() []config.Policy { return l.layers.policies(true) }

// PolicyLine gives [Loaded.Policies] as text that changes with their rules.
func (l *Loaded) PolicyLine() string { return policyLine(l.Policies()) }

func (l *Loaded) policySet() policy.Set {
	return policy.Set{Policies: l.Policies(), Folders: identity.Folders{Root: l.Resolver.Root, Home: l.Resolver.Home}}
}

// Violation returns the error that the policies would give for a server if the pipeline had it, or nil.
func (l *Loaded) Violation(server sdk.Server) *sdk.Diagnostic {
	return l.policySet().Check(server).Violation
}

// PackageViolation is [Loaded.Violation] for a package whose version is still to be looked up.
func (l *Loaded) PackageViolation(server sdk.Server) *sdk.Diagnostic {
	return l.policySet().CheckAnyVersion(server)
}

// EntryViolation is [Loaded.Violation] for an entry of a client's file that is not mcpipe's. Only allow and deny hold for it,
// and they hold for a disabled one too, as not every client heeds that field.
func (l *Loaded) EntryViolation(entry sdk.Server) *sdk.Diagnostic {
	if l.isOwnBridge(entry) {
		return nil
	}
	return l.policySet().CheckEntry(entry)
}

// isOwnBridge reports whether an entry starts mcpipe with this pipeline, whose gate then decides.
func (l *Loaded) isOwnBridge(entry sdk.Server) bool {
	id := identity.Of(entry, l.policySet().Folders)
	return id.Pipeline != "" && id.Doubt.Cause == identity.OtherPipeline && len(id.Runs) == 0 &&
		(id.Pipeline == l.Lock.ID || id.Pipeline == l.Config.Path)
}

// admit is the last check before a server starts, when its references have their values.
func (l *Loaded) admit(_, resolved sdk.Server) error {
	return l.policySet().Admit(resolved)
}

// applyPolicy refuses the servers of a view that break a policy, and marks those that can be judged only at their start.
func (m *merger) applyPolicy(gate *Loaded, v view) {
	set := policy.Set{Policies: m.layers.policies(v.local), Folders: identity.Folders{Root: m.config.Root, Home: m.options.Dirs.Home}}
	var refusals []Refusal
	for i, server := range gate.Servers {
		verdict := set.Check(server.Server)
		gate.Servers[i].CheckedAtStart = verdict.AtStart
		if verdict.Violation == nil {
			continue
		}
		verdict.Violation.Remedy = overrideHint(server) + verdict.Violation.Remedy
		refusals = append(refusals, Refusal{Server: server.Name, Reason: "the policy refuses it", Cause: *verdict.Violation, Forbidden: &server})
		if !server.Disabled && !slices.Contains(m.violations, *verdict.Violation) {
			m.violations = append(m.violations, *verdict.Violation)
		}
	}
	gate.refuse(refusals...)
}

// overrideHint names the last override that set what a server runs, as the server's own block may look harmless.
func overrideHint(server merge.Server) string {
	for _, override := range slices.Backward(server.Overrides) {
		for _, field := range override.Fields {
			if slices.Contains([]string{"command", "args", "url"}, field.Name) {
				return fmt.Sprintf("An override sets its %s, at %s:%d. ", field.Name, filepath.Base(override.File), field.Line)
			}
		}
	}
	return ""
}

// policyDiagnostics returns the violations in all views, and a note for each disabled server that a view is without.
func (m *merger) policyDiagnostics(shown gated) sdk.Diagnostics {
	diagnostics := slices.Clone(m.violations)
	for _, refusal := range sortedRefusals(shown.refused) {
		isReported := slices.ContainsFunc(m.violations, func(d sdk.Diagnostic) bool { return d.Server == refusal.Server })
		if refusal.Forbidden != nil && !isReported {
			origin := refusal.Forbidden.Origin
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, File: origin.File, Line: origin.Line, Server: refusal.Server,
				Summary: fmt.Sprintf("the disabled server %q is left out, as the policy refuses it", refusal.Server),
			})
		}
	}
	return diagnostics
}

// withoutWholePolicy refuses a view's servers if a failed include holds a policy, which may forbid any of them.
func (m *merger) withoutWholePolicy(v view, servers []merge.Server) (refusals []Refusal) {
	for _, file := range m.layers.all() {
		if file.Config != nil || file.Layer.Personal && !v.local || !m.mayHavePolicy(file) {
			continue
		}
		for _, server := range servers {
			summary := fmt.Sprintf("server %q is not offered while include %q fails, as that may hold a policy", server.Name, file.Name)
			cause := file.Block.Diagnostic(sdk.Error, summary, "Mend that include, or remove its block.")
			refusals = append(refusals, Refusal{Server: server.Name, Reason: "an include that may hold a policy failed", Cause: cause})
		}
	}
	return refusals
}

// mayHavePolicy goes by a failed include's pin, else by its last load. With neither, it may have one.
func (m *merger) mayHavePolicy(file *include.File) bool {
	if record, pinned := m.includeRecords(file)[file.Name]; pinned {
		_, has := record.Settings[policyKey]
		return has
	}
	_, known := m.last.machine.Includes[file.Layer.ID]
	return !known || m.bringsPolicy(file)
}

// bringsPolicy reports whether an include or a file below it has a policy. For one that failed, its last load counts.
func (m *merger) bringsPolicy(file *include.File) bool {
	if file.Config == nil {
		return slices.Contains(m.last.machine.IncludedPolicies, file.Layer.ID)
	}
	return file.Config.Policy != nil || slices.ContainsFunc(file.Includes, m.bringsPolicy)
}
