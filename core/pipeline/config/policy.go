package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/core/pipeline/identity"
)

// What a policy says about the entries that were added to a target's file by hand.
const (
	UnmanagedIgnore = "ignore"
	UnmanagedWarn   = "warn"
	UnmanagedError  = "error"
)

// Policy is a policy block.
type Policy struct {
	Position
	// Allow is nil if the block has no such list. An empty one allows nothing.
	Allow, Deny []Rule
	AllowAt     Position
	// RequirePinned is nil unless it is true.
	RequirePinned *Position
	Unmanaged     string
	UnmanagedAt   Position

	layer Layer
}

// Rule is one pattern of a policy's list.
type Rule struct {
	Position
	identity.Pattern
}

// Restricts reports whether the policy can refuse a server.
func (p Policy) Restricts() bool { return p.Allow != nil || len(p.Deny) > 0 || p.RequirePinned != nil }

// Place names a line of the policy's file in the same way on every machine.
func (p Policy) Place(at Position) string {
	file, err := filepath.Rel(cmp.Or(p.layer.Checkout, p.layer.Root), at.File)
	if err != nil {
		file = at.File // on another drive
	}
	place := fmt.Sprintf("%s:%d", filepath.ToSlash(file), at.Line)
	if p.layer.Checkout != "" {
		place += fmt.Sprintf(" of include %q", p.layer.Include)
	}
	return place
}

// String gives the policy in one line, for a review.
func (p Policy) String() string {
	var words []string
	list := func(name string, rules []Rule) {
		texts := make([]string, len(rules))
		for i, rule := range rules {
			texts[i] = rule.Text
		}
		if rules != nil {
			words = append(words, name+"=["+strings.Join(texts, ", ")+"]")
		}
	}
	list("allow", p.Allow)
	list("deny", p.Deny)
	if p.RequirePinned != nil {
		words = append(words, "require_pinned")
	}
	if p.Unmanaged != UnmanagedIgnore {
		words = append(words, "unmanaged="+p.Unmanaged)
	}
	return cmp.Or(strings.Join(words, "; "), "no rules")
}

func (d *decoder) policy(block *hclsyntax.Block) *Policy {
	set := d.content(block.Body, []string{"allow", "deny", "require_pinned", "unmanaged"}).Attributes
	at := func(name string) Position {
		if set[name] == nil {
			return d.position(block.TypeRange)
		}
		return d.position(set[name].Range)
	}
	policy := &Policy{
		Position: d.position(block.TypeRange), layer: d.layer,
		Allow: d.rules(set["allow"]), AllowAt: at("allow"), Deny: d.rules(set["deny"]),
		Unmanaged: d.choice(set["unmanaged"], UnmanagedIgnore, UnmanagedWarn, UnmanagedError), UnmanagedAt: at("unmanaged"),
	}
	if d.flag(set["require_pinned"], false) {
		policy.RequirePinned = new(at("require_pinned"))
	}
	return policy
}

// rules reads a list of patterns, each with its own line.
func (d *decoder) rules(attribute *hcl.Attribute) []Rule {
	values := d.values(attribute)
	if values == nil {
		return nil
	}
	items, _ := hcl.ExprList(attribute.Expr) // a list that is worked out has the attribute's line
	folders := identity.Folders{Root: d.dir, Home: d.home(attribute)}
	rules := []Rule{}
	for i, value := range values {
		at := attribute.Range
		if len(items) == len(values) {
			at = items[i].Range()
		}
		before := len(d.diagnostics)
		text := d.literal(&hcl.Attribute{Name: attribute.Name, Expr: attribute.Expr, Range: at, NameRange: at}, value)
		pattern, err := identity.ParsePattern(text, folders)
		switch {
		case len(d.diagnostics) > before:
		case err != nil:
			d.fail(at, fmt.Sprintf("The pattern %q is malformed", withoutCredentials(text)), err.Error())
		case attribute.Name == "allow" && pattern.IsWrapper():
			d.fail(at, fmt.Sprintf("The pattern %q allows nothing", text), "That program only starts another. Allow what it starts, as in npm:@acme/*.")
		}
		pattern.Text = value.String() // with no path of this machine
		rules = append(rules, Rule{Position: d.position(at), Pattern: pattern})
	}
	return rules
}

// withoutCredentials shortens a URL that was pasted with a password or a query.
func withoutCredentials(text string) string {
	if scheme, rest, isURL := strings.Cut(text, "://"); isURL && strings.ContainsAny(rest, "@?#") {
		return scheme + "://…"
	}
	return text
}
