// Package annotate writes findings in the formats that CI systems read. It is not part of the Go API that mcpipe offers.
package annotate

import (
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// Report is what one command found.
type Report struct {
	// Command and Version name the program that found it.
	Command, Version string
	// Top is the folder that paths start at.
	Top   string
	Rules []Rule
	Items []Item
	// Failed says that the command could not do all of its work.
	Failed bool
}

// Rule describes a kind of item.
type Rule struct {
	ID       string
	Severity sdk.Severity
	Title    string
	Remedy   string
}

// Item is a message at an absolute path. Its text must be masked already.
type Item struct {
	Rule string
	sdk.Diagnostic
}

// text is safe in a log too, where both formats may end up.
func (i Item) text() string { return Defuse(strings.TrimSpace(i.Summary + "\n" + i.Remedy)) }
