package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// checkTarget passes on what the emit stage has said, and says why a named server does not go to the target.
func checkTarget(_ context.Context, t *target) (findings []Finding) {
	for _, part := range t.parts {
		for _, d := range part.Diagnostics {
			matters := d.Severity != sdk.Note || d.Remedy != ""
			if d.Obstacle == "" && matters && t.concerns(d) {
				d.Remedy = cmp.Or(d.Remedy, "Run `mcpipe explain` with the server's name to see what this client gets.")
				findings = append(findings, Finding{Diagnostic: d})
			}
		}
	}
	for _, miss := range t.doctor.Planned.Missed[t.Target] {
		if t.doctor.examines(miss.Server) {
			findings = append(findings, newFinding(sdk.Warning, miss.Server,
				fmt.Sprintf("your own choice for server %q does not reach this client", miss.Server), "Run `mcpipe plan`, which names the ways to get it there."))
		}
	}
	for _, s := range t.doctor.Planned.ServersFor(t.Target.Target) {
		switch {
		case !slices.Contains(t.doctor.Servers, s.Name):
		case s.Disabled:
			findings = append(findings, newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q is disabled in the pipeline", s.Name),
				"Switch it on with `mcpipe enable`, or choose a profile that has it."))
		case !s.GoesTo(t.Target.Target):
			findings = append(findings, newFinding(sdk.Warning, s.Name, fmt.Sprintf("the pipeline does not give server %q to this target", s.Name),
				"Look at the server's targets, and at the target's include and exclude."))
		}
	}
	return findings
}

// concerns reports whether a diagnostic is about the whole target, its gateway, or a server under examination.
func (t *target) concerns(d sdk.Diagnostic) bool {
	return d.Server == "" || t.Gateway || t.doctor.examines(d.Server)
}

// obstacles returns those of one kind that the emitter has seen in the client's own settings.
func (t *target) obstacles(kind sdk.Obstacle) (findings []Finding) {
	for _, d := range t.Diagnostics {
		if d.Obstacle == kind && t.concerns(d) {
			d.Severity = sdk.Error
			if t.Gateway {
				d.Server = ""
			}
			findings = append(findings, Finding{Diagnostic: d})
		}
	}
	return findings
}

// plannedFile returns nil for a file that the plan does not have.
func (t *target) plannedFile(path string) *plan.File {
	files := t.doctor.Planned.Plan.Files
	if at := slices.IndexFunc(files, func(f *plan.File) bool { return safefile.Real(f.Path) == safefile.Real(path) }); at >= 0 {
		return files[at]
	}
	return nil
}

// checkFile finds a file that is missing, that mcpipe cannot read or write, or that the client's parser rejects.
func checkFile(_ context.Context, t *target) (findings []Finding) {
	for _, path := range t.paths() {
		file := t.plannedFile(path)
		if file == nil {
			continue
		}
		for _, d := range t.doctor.Planned.Plan.Diagnostics {
			if d.Severity == sdk.Error && d.File == file.Path && t.concerns(d) {
				d.Remedy = cmp.Or(d.Remedy, "Correct the file, then run `mcpipe run`.")
				findings = append(findings, Finding{Diagnostic: d})
			}
		}
		isStale := file.Action == plan.Update && len(t.Files) > 0
		if file.Action == plan.Create || isStale {
			finding := newFinding(sdk.Error, "", "the file has not been written yet", "Run `mcpipe run`.")
			if isStale {
				finding.Summary = "the file is not as the pipeline says"
			}
			finding.File = path
			findings = append(findings, finding)
		}
	}
	return append(findings, t.obstacles(sdk.ObstacleFile)...)
}

// checkEntries finds the entries that a run would add or change.
func checkEntries(_ context.Context, t *target) (findings []Finding) {
	t.entries(func(s *server, document sdk.Document, entry sdk.Entry) {
		file := t.plannedFile(document.Path)
		if file == nil || file.Action != plan.Update {
			return
		}
		for _, change := range file.Changes {
			if change.Key.Name != entry.Key.Name || !slices.Equal(change.Key.Parent, entry.Key.Parent) {
				continue
			}
			switch change.Action {
			case plan.Create:
				findings = append(findings, atEntry(document, entry, newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q has no entry", s.Name), "Run `mcpipe run`.")))
			case plan.Update:
				findings = append(findings, atEntry(document, entry, newFinding(sdk.Error, s.Name,
					fmt.Sprintf("the entry of server %q is not as the pipeline says", s.Name), "See the difference with `mcpipe plan`, then run `mcpipe run`.")))
			}
		}
	})
	return findings
}

// atEntry gives a finding the position of an entry, or its file if the entry is not there.
func atEntry(document sdk.Document, entry sdk.Entry, finding Finding) Finding {
	finding.File = document.Path
	data, _ := os.ReadFile(document.Path) // checkFile reports one that cannot be read
	if file, err := edit.Open(document.Path, data, document.Format); err == nil {
		_, finding.Line, _ = file.Entry(entry.Key)
	}
	return finding
}

// checkSwitches finds the servers that are switched off in their entry, or in the client's own settings.
func checkSwitches(_ context.Context, t *target) (findings []Finding) {
	var disabled []string
	if list := t.DisabledList; list != nil {
		node, _ := document.Read(list.Path, sdk.JSON, list.Keys...) // one that is missing or broken switches nothing off
		disabled = node.Strings()
	}
	t.entries(func(s *server, document sdk.Document, entry sdk.Entry) {
		if entry.SwitchedOffBy != "" {
			findings = append(findings, atEntry(document, entry, newFinding(sdk.Error, s.Name,
				fmt.Sprintf("server %q is switched off, by the field %q of its entry", s.Name, entry.SwitchedOffBy), "Remove that field.")))
		}
		if slices.Contains(disabled, entry.Key.Name) {
			keys := t.DisabledList.Keys
			finding := newFinding(sdk.Error, s.Name, fmt.Sprintf("server %q is switched off in your settings", s.Name),
				fmt.Sprintf("Switch it on in the client, or take %q out of %q.", entry.Key.Name, keys[len(keys)-1]))
			finding.File = t.DisabledList.Path
			findings = append(findings, finding)
		}
	})
	return append(findings, t.obstacles(sdk.ObstacleSwitch)...)
}

// checkTrust finds a folder that the client does not trust, or else says that this cannot be seen.
func checkTrust(_ context.Context, t *target) []Finding {
	findings := t.obstacles(sdk.ObstacleTrust)
	if approval := t.Description.Launch.Approval; approval != "" && t.Settings.Scope == sdk.ScopeProject && len(t.servers) > 0 {
		findings = append(findings, newFinding(sdk.Note, "", "the client needs your approval for a project's servers, which mcpipe cannot see", approval))
	}
	return findings
}
