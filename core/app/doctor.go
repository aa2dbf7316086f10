package app

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/core/inspect/doctor"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
)

// DoctorOptions say what [Doctor] examines.
type DoctorOptions struct {
	// Path is the pipeline file. Names pick its servers, and Targets its targets; the default is all.
	Path           string
	Names, Targets []string
	// NoStart starts no server.
	NoStart bool
	// Timeout, if set, replaces the probe block's.
	Timeout time.Duration
}

// Diagnosis is what [Doctor] found. It is fit for a bug report.
type Diagnosis struct {
	Envelope
	Mcpipe  string          `json:"mcpipe"`
	System  string          `json:"system"`
	Targets []doctor.Report `json:"targets"`
}

// Count returns the number of findings of a severity.
func (d Diagnosis) Count(severity sdk.Severity) (count int) {
	for _, target := range d.Targets {
		for _, finding := range target.Findings {
			if finding.Severity == severity {
				count++
			}
		}
	}
	return count
}

// Doctor checks what each target's client will really see. It changes nothing.
func Doctor(ctx context.Context, env Env, options DoctorOptions) (Diagnosis, error) {
	d := &doctor.Doctor{Env: env, Servers: options.Names, NoStart: options.NoStart, Probe: pipeline.ProbeOptions{Timeout: options.Timeout}}
	redacted := func(diagnostics sdk.Diagnostics) (safe sdk.Diagnostics) {
		for _, diagnostic := range diagnostics {
			safe = append(safe, d.Redact(diagnostic))
		}
		return safe
	}
	var err error
	d.Planned, err = planFor(ctx, env, options.Path, options.Targets, options.Names)
	if err != nil {
		return Diagnosis{}, &pipeline.Stopped{Diagnostics: redacted(DiagnosticsOf(err))}
	}
	diagnosis := Diagnosis{Mcpipe: env.Version, System: runtime.GOOS + "/" + runtime.GOARCH}
	diagnosis.Targets, err = d.Examine(ctx)
	diagnostics := slices.Clone(d.Planned.Loaded.Diagnostics)
	if len(diagnosis.Targets) == 0 {
		diagnostics = append(diagnostics, sdk.Diagnostic{Severity: sdk.Warning, Summary: "the pipeline has no target", Remedy: `Add one for each client, such as target "claude-code" {}.`})
	}
	diagnosis.Envelope = NewEnvelope(redacted(diagnostics))
	return diagnosis, err
}

// planFor plans some targets, and checks that the pipeline has the named servers.
func planFor(ctx context.Context, env Env, path string, targets, servers []string) (*pipeline.Result, error) {
	planned, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path, Targets: targets})
	if err != nil {
		return nil, runFailure(planned, err)
	}
	if _, err := planned.ServersToProbe(servers); err != nil {
		return nil, failAfter(planned.Loaded.Diagnostics, err)
	}
	return planned, nil
}
