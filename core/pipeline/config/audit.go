package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Ignore is an item of an audit block's ignore list. Only `mcpipe audit` checks
// its rule, so that the rule of a later release does not stop a teammate's run.
type Ignore struct {
	Position
	Rule string
	// Server is a name or a pattern. It is empty for all servers.
	Server string
	// Included says that it comes from an included file, which other projects may share.
	Included bool
}

func (d *decoder) audit(block *hclsyntax.Block) (ignores []Ignore) {
	attribute := d.content(block.Body, []string{"ignore"}).Attributes["ignore"]
	for i, text := range d.texts(attribute) {
		place := attribute.Range
		if items, _ := hcl.ExprList(attribute.Expr); i < len(items) { // a computed list has no items of its own
			place = items[i].Range()
		}
		rule, server, hasColon := strings.Cut(text, ":")
		if rule == "" || hasColon && server == "" {
			d.fail(place, "Invalid item of ignore", `Write "RULE" or "RULE:SERVER".`)
		}
		ignores = append(ignores, Ignore{Position: d.position(place), Rule: rule, Server: server, Included: d.layer.Include != ""})
	}
	return ignores
}
