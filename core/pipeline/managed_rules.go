package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file turns the policies of all the team's layers into the one pair of lists that a managed file has.

// managedRules leaves out, with a note, each allowed URL pattern that another layer does not allow whole.
func (l layers) managedRules() (rules []sdk.PolicyRule, notes sdk.Diagnostics) {
	policies := l.policies(false)
	var allowed []identity.Address
	for _, policy := range policies {
		for _, rule := range policy.Allow {
			at := l.outsideCache(rule.Position)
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
			at := l.outsideCache(rule.Position)
			converted := sdk.PolicyRule{Deny: true, Pattern: rule.Text, File: at.File, Line: at.Line}
			if rule.Kind == identity.URL {
				converted.URLs = deniedURLs(rule.Address, allowed)
			}
			rules = append(rules, converted)
		}
	}
	return rules, notes
}

// outsideCache turns a line of a file from git into that of the include block which brings the file in.
func (l layers) outsideCache(at config.Position) config.Position {
	for _, file := range l.all() { // a file comes before the one that includes it
		if file.Path == at.File && file.Layer.Checkout != "" {
			at = file.Block.Position
		}
	}
	return at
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
