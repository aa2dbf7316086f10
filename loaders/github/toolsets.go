package github

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

const knownToolsets = `all default context repos issues pull_requests users copilot actions code_quality code_security
	copilot_issue_intents dependabot discussions gists git labels notifications orgs projects secret_protection
	security_advisories stargazers copilot_spaces github_support_docs_search`

// checkToolsets warns of misspelt names, which GitHub ignores without a word.
// It is no error, because GitHub adds toolsets.
func checkToolsets(names []string) sdk.Diagnostics {
	var warnings sdk.Diagnostics
	known := strings.Fields(knownToolsets)
	for _, name := range names {
		if !slices.Contains(known, name) {
			warnings = append(warnings, sdk.Diagnostic{
				Severity: sdk.Warning, Summary: fmt.Sprintf("unknown GitHub toolset %q", name), Remedy: suggest.Remedy(name, known),
			})
		}
	}
	return warnings
}
