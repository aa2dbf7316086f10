package pipeline

import (
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/sdk"
)

// release turns a plan of native entries into one that leaves mcpipe. Half of that is of no use, so any error stops it,
// and so does a refused server, whose entries stay as they are.
func (r *Result) release() error {
	if r.Diagnostics.HasErrors() || len(r.Refusals()) > 0 {
		r.Plan = nil
		return sdk.Diagnostic{Severity: sdk.Error, Summary: "nothing was ejected, as some entries could not be written", Remedy: "Mend what is reported above first."}
	}
	r.Plan.Release()
	if pinned := slices.Sorted(maps.Keys(r.Lock.Tools)); len(pinned) > 0 {
		r.Diagnostics = append(r.Diagnostics, sdk.Diagnostic{
			Severity: sdk.Warning, Summary: "without mcpipe, " + emit.Subject(pinned) + " no longer held to pinned tools",
		})
	}
	if r.policySet().Restricts() {
		r.Diagnostics = append(r.Diagnostics, sdk.Diagnostic{Severity: sdk.Warning, Summary: "without mcpipe, nothing holds the servers to the policy"})
	}
	return nil
}
