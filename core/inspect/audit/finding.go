package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// Finding is one fault in one place. Its text is masked, and shows hidden characters as <U+200B>.
type Finding struct {
	Rule     string       `json:"rule"`
	Severity sdk.Severity `json:"severity"`
	Server   string       `json:"server"`
	Tool     string       `json:"tool"`
	Summary  string       `json:"summary"`
	Remedy   string       `json:"remedy"`
	// File is absolute. Line is 0 for a finding about a whole file.
	File string `json:"file"`
	Line int    `json:"line"`
}

// Fault is a finding with every place in which it was made.
type Fault struct {
	Finding
	Places []Place
}

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Group folds the findings that differ only in their place, and keeps their order.
func Group(findings []Finding) []Fault {
	var faults []Fault
	indexes := map[Finding]int{}
	for _, finding := range findings {
		placeless := finding
		placeless.File = ""
		placeless.Line = 0
		if _, known := indexes[placeless]; !known {
			indexes[placeless] = len(faults)
			faults = append(faults, Fault{Finding: finding})
		}
		fault := &faults[indexes[placeless]]
		fault.Places = append(fault.Places, Place{finding.File, finding.Line})
	}
	return faults
}

// completed fills in what each finding's rule says, sorts the findings, and drops repeats.
func completed(findings []Finding) []Finding {
	rules := Rules()
	rank := func(f Finding) int {
		return slices.IndexFunc(rules, func(rule Rule) bool { return rule.ID == f.Rule })
	}
	for i, finding := range findings {
		rule := rules[rank(finding)]
		findings[i].Severity = rule.Severity
		findings[i].Remedy = cmp.Or(finding.Remedy, rule.Remedy)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Server, b.Server), strings.Compare(a.Tool, b.Tool),
			strings.Compare(a.Summary, b.Summary), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return slices.Compact(findings)
}
