package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/mcpipe/mcpipe/core/inspect/doctor"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// ProbeOptions say which servers to probe, and how.
type ProbeOptions struct {
	pipeline.ProbeOptions
	// Path is the pipeline file. Names pick its servers; the default is all that are enabled.
	Path  string
	Names []string
	// As, if set, is the target whose client's variables and folder the servers get.
	As string
	// Direct, if set, is probed in place of a pipeline's servers.
	Direct *sdk.Server
}

// ProbeReport is what [Probe] found.
type ProbeReport struct {
	Envelope
	Servers []ProbedServer `json:"servers"`
	// Drift says that tools differ from their pins, and that the change was not accepted.
	Drift bool `json:"-"`
	// PinnedServers and PinnedTools count what was written to the lock file.
	PinnedServers, PinnedTools int `json:"-"`
}

// ProbedServer is one server's result. Its tools are in the server's own words, and not masked.
type ProbedServer struct {
	Name              string         `json:"name"`
	Status            probe.Status   `json:"status"`
	Transport         sdk.Transport  `json:"transport"`
	Revision          string         `json:"protocol_version"`
	Tools             []probe.Tool   `json:"tools"`
	OfferedTools      int            `json:"-"`
	Prompts           int            `json:"prompts"`
	Resources         int            `json:"resources"`
	ResourceTemplates int            `json:"resource_templates"`
	LatencyMS         int64          `json:"latency_ms"`
	Tokens            int            `json:"tokens"`
	Error             string         `json:"error,omitempty"`
	Cause             string         `json:"cause,omitempty"`
	Remedy            string         `json:"remedy,omitempty"`
	Stderr            []string       `json:"stderr,omitempty"`
	Warnings          []string       `json:"warnings,omitempty"`
	Changes           []probe.Change `json:"changes,omitempty"`
	// MissingVariables are those that it needs, and that the client of [ProbeOptions.As] does not give it.
	MissingVariables []string `json:"missing_variables,omitempty"`
}

// Probe connects to servers and lists their tools. A server that fails is a diagnostic, not an error.
func Probe(ctx context.Context, env Env, options ProbeOptions) (*ProbeReport, error) {
	if options.Direct != nil {
		return probeDirect(ctx, env, options)
	}
	if options.As != "" {
		return probeAs(ctx, env, options)
	}
	if options.Pin {
		release, err := state.NewStore(env.Dirs.State, options.Path).Hold(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	loaded, err := pipeline.Load(ctx, env.Pipeline(options.Path))
	if err != nil {
		return nil, err
	}
	servers, err := loaded.ServersToProbe(options.Names)
	if err != nil {
		return nil, failAfter(loaded.Diagnostics, err)
	}
	results, err := env.Probe(ctx, loaded, servers, options.ProbeOptions)
	if err != nil {
		return nil, err
	}
	report := newProbeReport(env, loaded.Diagnostics, results, options.Pin)
	if len(servers) == 0 {
		report.Diagnostics = append(report.Diagnostics, sdk.Diagnostic{Severity: sdk.Note, Summary: "the pipeline has no enabled server"})
	}
	if options.Pin {
		err = report.savePins(loaded, results, len(options.Names) == 0)
	}
	return report, err
}

// ProbeAdded is [Probe] for the servers that were just added. The secrets that the user gave go into this process's environment.
func ProbeAdded(ctx context.Context, env Env, added Added, options pipeline.ProbeOptions) (*ProbeReport, error) {
	for name, value := range added.Secrets {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	results, err := env.Probe(ctx, added.Saved.Loaded, added.Saved.Servers, options)
	return newProbeReport(env, nil, results, false), err
}

func probeDirect(ctx context.Context, env Env, options ProbeOptions) (*ProbeReport, error) {
	client, err := directClient(env)
	if err != nil {
		return nil, err
	}
	prober := probe.Prober{Client: client, Timeout: options.Timeout, Progress: options.Progress}
	result := prober.All(ctx, []sdk.Server{*options.Direct})[0]
	return &ProbeReport{Envelope: NewEnvelope(result.Diagnostics(sdk.Error, "")), Servers: []ProbedServer{newProbedServer(result)}}, ctx.Err()
}

func newProbeReport(env Env, earlier sdk.Diagnostics, results []probe.Result, acceptChanges bool) *ProbeReport {
	report := &ProbeReport{Envelope: NewEnvelope(earlier), Servers: []ProbedServer{}}
	for _, result := range results {
		report.Servers = append(report.Servers, newProbedServer(result))
		report.Diagnostics = append(report.Diagnostics, result.Diagnostics(sdk.Error, result.Name)...)
		switch {
		case len(result.Changes) == 0:
		case acceptChanges:
			report.Diagnostics = append(report.Diagnostics, result.Drift(sdk.Note, env.Secrets))
		default:
			report.Diagnostics = append(report.Diagnostics, result.Drift(sdk.Warning, env.Secrets))
			report.Drift = true
		}
	}
	return report
}

func newProbedServer(r probe.Result) ProbedServer {
	server := ProbedServer{
		Name: r.Name, Status: r.Status, Transport: r.Transport, Revision: r.Revision, Tools: append([]probe.Tool{}, r.Tools...),
		Prompts: r.Prompts, Resources: r.Resources, ResourceTemplates: r.ResourceTemplates,
		LatencyMS: r.Latency.Milliseconds(), Warnings: r.Warnings, Changes: r.Changes,
	}
	server.OfferedTools, server.Tokens = r.Offered()
	if failure := r.Failure; failure != nil {
		server.Error = failure.Summary
		server.Cause = failure.Cause
		server.Remedy = failure.Remedy
		server.Stderr = failure.Stderr
	}
	return server
}

// savePins records the tools of the servers that work, and counts them.
// Those of a person's own servers go in the personal record, and the others in the lock file.
func (r *ProbeReport) savePins(loaded *pipeline.Loaded, results []probe.Result, probedAll bool) error {
	team, personal := map[string]probe.Pins{}, map[string]probe.Pins{}
	maps.Copy(team, loaded.Lock.Tools)
	maps.Copy(personal, loaded.Personal.Tools)
	// Drop the pins of servers that are gone. After a source failed, its servers only seem to be.
	if probedAll && !loaded.Diagnostics.HasErrors() {
		maps.DeleteFunc(team, func(name string, _ probe.Pins) bool { return !loaded.Knows(name) })
	}
	for _, result := range results {
		if result.Status != probe.OK {
			continue
		}
		pins := team
		if loaded.IsPersonal(result.Name) {
			pins = personal
			r.Diagnostics = append(r.Diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, Server: result.Name,
				Summary: fmt.Sprintf("server %q is as you have chosen it, so its pins are kept for you alone, outside the lock file", result.Name),
			})
		}
		pins[result.Name] = result.Pins()
		r.PinnedServers++
		r.PinnedTools += len(pins[result.Name])
	}
	loaded.Lock.Tools = team
	loaded.Personal.Tools = personal
	return errors.Join(loaded.Lock.Save(loaded.Config.Path), loaded.Store.SavePersonal(loaded.Personal))
}

// probeAs is [Probe] with the variables and the folder that one target's client gives each server.
func probeAs(ctx context.Context, env Env, options ProbeOptions) (*ProbeReport, error) {
	planned, err := planFor(ctx, env, options.Path, []string{options.As}, options.Names)
	if err != nil {
		return nil, err
	}
	d := &doctor.Doctor{Env: env, Planned: planned, Servers: options.Names, Probe: pipeline.ProbeOptions{Timeout: options.Timeout}}
	results, findings, err := d.ProbeAs(ctx, options.As)
	if err != nil {
		return nil, err
	}
	report := newProbeReport(env, planned.Loaded.Diagnostics, results, false)
	for _, finding := range findings {
		if finding.Fix != "" {
			finding.Remedy += "\n  " + finding.Fix
		}
		report.Diagnostics = append(report.Diagnostics, finding.Diagnostic)
		if at := slices.IndexFunc(report.Servers, func(s ProbedServer) bool { return s.Name == finding.Server }); at >= 0 {
			report.Servers[at].MissingVariables = append(report.Servers[at].MissingVariables, finding.Variables...)
		}
	}
	return report, nil
}
