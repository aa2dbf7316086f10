// Package doctor finds out why a server fails in a client. It changes nothing.
// It is not part of the Go API that mcpipe offers.
package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/launch"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/sdk"
)

// Finding is one thing that is wrong, or that the user must see to.
type Finding struct {
	// Check names the check that found it.
	Check string `json:"check"`
	sdk.Diagnostic
	// Variables names those that the server needs and does not get.
	Variables []string `json:"variables,omitempty"`
	// Fix is a line to add to the pipeline.
	Fix string `json:"fix,omitempty"`
	// Details are the server's last lines on stderr.
	Details []string `json:"details,omitempty"`
}

// Report is what was found for one target.
type Report struct {
	Target      string          `json:"target"`
	Scope       string          `json:"scope"`
	Files       []string        `json:"files"`
	Environment sdk.Environment `json:"environment"`
	Servers     []ServerReport  `json:"servers"`
	Findings    []Finding       `json:"findings"`
}

// ServerReport sums up one server of a target.
type ServerReport struct {
	Name string `json:"name"`
	// Status is "ok", or the worst severity of the findings that bear on the server: "warning" or "error".
	Status  string `json:"status"`
	Bridged bool   `json:"bridged"`
	// Started says that it answered when it was started as the client starts it.
	Started bool `json:"started"`
}

// check is one question about a target. A later one sees the findings of those before it.
type check struct {
	name string
	run  func(context.Context, *target) []Finding
}

// fileChecks look at what the client reads.
func fileChecks() []check {
	return []check{
		{"target", checkTarget},
		{"file", checkFile},
		{"entry", checkEntries},
		{"switch", checkSwitches},
		{"scope", checkScopes},
		{"trust", checkTrust},
		{"managed", checkManaged},
	}
}

// launchChecks look at what a server gets from the client.
func launchChecks() []check {
	return []check{
		{"environment", checkEnvironment},
		{"bridge", checkBridge},
		{"variable", checkVariables},
		{"program", checkPrograms},
	}
}

// Doctor examines the targets of a plan.
type Doctor struct {
	Env     pipeline.Env
	Planned *pipeline.Result
	// Servers, if any, are the only ones examined.
	Servers []string
	// NoStart leaves out the check that starts servers.
	NoStart bool
	Probe   pipeline.ProbeOptions

	machine launch.Machine
	trials  trials
	// foreignDrops is found once, for all targets.
	foreignDrops map[*emit.Target]sdk.Diagnostics
}

// Examine runs every check on every target. The reports name no secret, and not the user's home folder.
func (d *Doctor) Examine(ctx context.Context) ([]Report, error) {
	checks := slices.Concat(fileChecks(), launchChecks())
	if !d.NoStart {
		checks = append(checks, check{"start", checkStart})
	}
	reports := []Report{}
	for _, t := range d.targets(ctx) {
		if t.IsManaged() {
			t.run(ctx, managedChecks())
		} else {
			t.run(ctx, checks)
		}
		reports = append(reports, t.report())
	}
	return reports, ctx.Err()
}

// ProbeAs probes one target's servers as its client would start them. The findings say why one works for us and not there.
func (d *Doctor) ProbeAs(ctx context.Context, id string) ([]probe.Result, []Finding, error) {
	targets := d.targets(ctx)
	t := targets[max(0, slices.IndexFunc(targets, func(t *target) bool { return t.ID == id }))]
	if t.isRemote() {
		return nil, nil, t.Diagnostic(sdk.Error, t.ID+": its client runs on another machine", "Probe the servers without --as.")
	}
	t.run(ctx, append(launchChecks(), check{"target", checkTarget}, check{"start", checkStart}))
	var results []probe.Result
	for _, s := range t.servers {
		if s.result == nil {
			continue
		}
		result := *s.result
		isExplained := slices.ContainsFunc(t.findings, func(f Finding) bool { return f.Server == s.Name && f.Check == "start" })
		if result.Failure != nil && isExplained {
			result.Failure = new(*result.Failure)
			result.Failure.Remedy = "" // the finding has a better one
		}
		results = append(results, result)
	}
	// A failed result says that itself.
	findings := slices.DeleteFunc(t.findings, func(f Finding) bool { return f.Check == failsAnywhere })
	return results, findings, ctx.Err()
}

func (t *target) run(ctx context.Context, checks []check) {
	for _, c := range checks {
		for _, finding := range c.run(ctx, t) {
			if finding.Check == "" {
				finding.Check = c.name
			}
			finding.Remedy = strings.TrimSpace(finding.Remedy)
			t.findings = append(t.findings, finding)
		}
	}
}

func (t *target) report() Report {
	report := Report{Target: t.ID, Scope: t.Settings.Scope, Environment: t.from(), Files: []string{}, Servers: []ServerReport{}, Findings: []Finding{}}
	for _, path := range t.paths() {
		report.Files = append(report.Files, t.doctor.shortPath(path))
	}
	for _, s := range t.servers {
		started := s.result != nil && s.result.Status == probe.OK
		report.Servers = append(report.Servers, ServerReport{Name: s.Name, Status: t.status(s.Name), Bridged: s.bridged, Started: started})
	}
	for _, finding := range t.findings {
		report.Findings = append(report.Findings, t.doctor.redactFinding(finding))
	}
	return report
}

func (t *target) status(server string) string {
	for _, severity := range []sdk.Severity{sdk.Error, sdk.Warning} {
		bears := func(f Finding) bool { return f.Severity == severity && (f.Server == "" || f.Server == server) }
		if slices.ContainsFunc(t.findings, bears) {
			return string(severity)
		}
	}
	return "ok"
}

func newFinding(severity sdk.Severity, server, summary, remedy string) Finding {
	return Finding{Diagnostic: sdk.Diagnostic{Severity: severity, Server: server, Summary: summary, Remedy: remedy}}
}
