package audit

import (
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

func (f Finding) isAcceptedBy(ignore config.Ignore) bool {
	return ignore.Rule == f.Rule && (ignore.Server == "" || f.Server != "" && config.Matches(ignore.Server, f.Server))
}

// checkIgnores reports the items of an audit block that name no rule, or no server.
func (a *auditor) checkIgnores() {
	var rules, servers []string
	for _, rule := range Rules() {
		rules = append(rules, rule.ID)
	}
	for _, entry := range a.Entries {
		servers = append(servers, entry.Name)
	}
	for _, finding := range a.findings {
		if finding.Server != "" {
			servers = append(servers, finding.Server)
		}
	}
	for _, ignore := range a.Ignore {
		isMeant := func(server string) bool { return config.Matches(ignore.Server, server) }
		switch {
		case !slices.Contains(rules, ignore.Rule):
			summary := fmt.Sprintf("ignore names the rule %q, which does not exist", ignore.Rule)
			a.diagnostics = append(a.diagnostics, ignore.Diagnostic(sdk.Error, summary, suggest.Remedy(ignore.Rule, rules)))
		case ignore.Server != "" && !ignore.Included && !slices.ContainsFunc(servers, isMeant):
			// This is no error, as the server may be in a teammate's files only.
			summary := fmt.Sprintf("ignore names the server %q, which none of the audited files has", ignore.Server)
			a.diagnostics = append(a.diagnostics, ignore.Diagnostic(sdk.Warning, summary, suggest.Remedy(ignore.Server, servers)))
		}
	}
}
