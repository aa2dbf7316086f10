package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/core/inspect/stats"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// StatsReport says which tools are called, and what the others cost.
type StatsReport struct {
	Envelope
	// FirstCall is the earliest call that was counted in the period.
	FirstCall time.Time      `json:"first_call,omitzero"`
	Servers   []stats.Server `json:"servers"`
	Unseen    []UnseenServer `json:"unseen"`
}

// UnseenServer is a server that some clients reach with no proxy in between, so that their calls are not counted.
// It is among the report's servers too if other clients' calls are.
type UnseenServer struct {
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
}

// Stats reports on the calls since a time. It probes the servers whose tools are not remembered.
func Stats(ctx context.Context, env Env, path string, since time.Time) (*StatsReport, error) {
	result, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path})
	if err != nil {
		return nil, runFailure(result, err)
	}
	usage, err := stats.Open(env.Dirs.State, path).Read(since)
	if err != nil {
		return nil, err
	}
	report := &StatsReport{Envelope: NewEnvelope(result.Errors()), FirstCall: usage.First, Servers: []stats.Server{}, Unseen: []UnseenServer{}}
	var seen []merge.Server
	for _, server := range result.Enabled() {
		counted, uncounted := countingTargets(result, server)
		if counted || usage.Tools[server.Name] != nil {
			seen = append(seen, server)
			if len(uncounted) == 0 {
				continue
			}
		}
		report.Unseen = append(report.Unseen, UnseenServer{Name: server.Name, Targets: uncounted})
	}
	tools, err := report.findTools(ctx, env, result.Loaded, seen)
	for _, server := range seen {
		report.Servers = append(report.Servers, usage.Report(server.Server, tools[server.Name]))
	}
	if usage.Unread > 0 {
		report.addDiagnostic(sdk.Warning, fmt.Sprintf("lines of the record that are damaged or from a newer mcpipe are left out: %d", usage.Unread))
	}
	if stats.Off() {
		report.addDiagnostic(sdk.Note, "MCPIPE_STATS is off, so the clients that start from here count nothing")
	}
	return report, err
}

func (r *StatsReport) addDiagnostic(severity sdk.Severity, summary string) {
	r.Diagnostics = append(r.Diagnostics, sdk.Diagnostic{Severity: severity, Summary: summary})
}

// countingTargets reports whether a server's calls are counted for any target, and names the targets for which they are not.
func countingTargets(result *pipeline.Result, server merge.Server) (counted bool, uncounted []string) {
	uncounted = []string{}
	proxied := needsProxy(result.Offer(server))
	if len(result.Targets) == 0 {
		return proxied, uncounted
	}
	for _, target := range result.Targets {
		switch {
		case !server.GoesTo(target.Target):
		case target.Gateway || proxied && target.Bridged[server.Name] != nil:
			counted = true
		case !slices.Contains(uncounted, target.ID):
			uncounted = append(uncounted, target.ID)
		}
	}
	return counted, uncounted
}

// findTools returns each server's tools, from memory or else from a probe.
func (r *StatsReport) findTools(ctx context.Context, env Env, loaded *pipeline.Loaded, servers []merge.Server) (map[string][]probe.Tool, error) {
	tools := map[string][]probe.Tool{}
	var unknown []merge.Server
	for _, server := range servers {
		listing, found := env.Listings(loaded).Of(ctx, server.Server).Fullest()
		remembered, err := probe.ParseTools(listing.Tools(), server.Server)
		if found && err == nil && server.Lazy {
			tools[server.Name] = remembered
		} else {
			unknown = append(unknown, server)
		}
	}
	results, err := env.Probe(ctx, loaded, unknown, pipeline.ProbeOptions{})
	for _, result := range results {
		tools[result.Name] = result.Tools
		if result.Failure != nil {
			r.addDiagnostic(sdk.Warning, fmt.Sprintf("only the called tools of server %q are known: %s", result.Name, result.Failure.Summary))
		}
	}
	return tools, err
}
