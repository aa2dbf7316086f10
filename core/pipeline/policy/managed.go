package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
)

// ManagedRules turns the policies of several layers into the one pair of lists that a managed file has.
// It leaves out, with a note, each allowed URL pattern that another layer does not allow whole.
// shownAt gives the position at which a rule is reported.
func ManagedRules(policies []config.Policy, shownAt func(config.Position) config.Position) (rules []sdk.PolicyRule, notes sdk.Diagnostics) {
	var allowed []identity.Address
	for _, policy := range policies {
		for _, rule := range policy.Allow {
			at := shownAt(rule.Position)
			converted := sdk.PolicyRule{Pattern: rule.Text, File: at.File, Line: at.Line}
			if rule.Kind != identity.URL {
				rules = append(rules, converted)
				continue
			}
			address := rule.Address
			address.Path = cmp.Or(address.Path, "/*")
			if !allAllow(policies, address) {
				summary := fmt.Sprintf("the managed files leave out allow %q, as another layer's policy allows less", rule.Text)
				notes = append(notes, at.Diagnostic(sdk.Note, summary, ""))
				continue
			}
			converted.URLs = []string{address.String()}
			rules = append(rules, converted)
			allowed = append(allowed, address)
		}
	}
	for _, policy := range policies {
		for _, rule := range policy.Deny {
			at := shownAt(rule.Position)
			converted := sdk.PolicyRule{Deny: true, Pattern: rule.Text, File: at.File, Line: at.Line}
			if rule.Kind == identity.URL {
				converted.URLs = deniedURLs(rule.Address, allowed)
			}
			rules = append(rules, converted)
		}
	}
	return rules, notes
}

func allAllow(policies []config.Policy, pattern identity.Address) bool {
	covers := func(rule config.Rule) bool {
		return rule.Allows(identity.Artifact{Kind: identity.URL, Address: pattern}) == identity.Yes
	}
	return !slices.ContainsFunc(policies, func(p config.Policy) bool { return p.Allow != nil && !slices.ContainsFunc(p.Allow, covers) })
}

// deniedURLs spells out what a deny rule also covers: a query, a final slash, and each scheme and port that an allow rule opens.
func deniedURLs(denied identity.Address, allowed []identity.Address) (urls []string) {
	origins := []identity.Address{denied}
	for _, allow := range allowed {
		origin := denied
		origin.Port = cmp.Or(denied.Port, allow.Port)
		if allow.Scheme == "http" {
			origin.Scheme = allow.Scheme
		}
		if !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	for _, origin := range origins {
		for _, path := range deniedPaths(denied.Path) {
			origin.Path = path
			urls = append(urls, origin.String())
		}
	}
	return urls
}

func deniedPaths(path string) []string {
	folder, isFolder := strings.CutSuffix(path, "/*")
	switch {
	case folder == "":
		return []string{"/*"}
	case isFolder:
		return []string{path, folder, folder + "?*"}
	case strings.HasSuffix(path, "*"):
		return []string{path}
	}
	return []string{path, path + "?*", path + "/", path + "/?*"}
}
