package doctor

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
)

// checkManaged finds the entries that an administrator's lists keep from running.
func checkManaged(ctx context.Context, t *target) (findings []Finding) {
	if t.doctor.foreignDrops == nil {
		t.doctor.foreignDrops = t.doctor.Planned.DroppedForeign(ctx, t.doctor.Env)
	}
	for _, part := range t.parts {
		for _, d := range append(t.doctor.Planned.Dropped(ctx, t.doctor.Env, part), t.doctor.foreignDrops[part]...) {
			if d.Server == "" || t.doctor.examines(d.Server) {
				d.Severity = sdk.Error
				findings = append(findings, Finding{Diagnostic: d})
			}
		}
	}
	return findings
}

// checkLists finds the files of a target in managed scope that a run would change.
func checkLists(_ context.Context, t *target) (findings []Finding) {
	for _, path := range t.paths() {
		if file := t.plannedFile(path); file != nil && file.Changed() && !t.hasFindingIn(path) {
			finding := newFinding(sdk.Error, "", "the file is not as the pipeline says", "Run `mcpipe run`, and deploy the folder again.")
			finding.File = path
			findings = append(findings, finding)
		}
	}
	return findings
}

func (t *target) hasFindingIn(path string) bool {
	return slices.ContainsFunc(t.findings, func(f Finding) bool { return f.File == path })
}

// managedChecks are all that a target in managed scope gets, since its servers start on other machines.
func managedChecks() []check {
	return []check{{"target", checkTarget}, {"file", checkFile}, {"file", checkLists}}
}
