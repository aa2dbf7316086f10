package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

// ProbeOptions say how a pipeline's servers are probed.
type ProbeOptions struct {
	// Timeout, if set, replaces the probe block's.
	Timeout time.Duration
	// Pin says that the tools are about to be pinned.
	Pin      bool
	Progress probe.Progress
	// Environment, if set, stands in for this process's.
	Environment *resolve.Environment
}

// Probe probes some of a pipeline's servers, and compares their tools with the pins.
func (env Env) Probe(ctx context.Context, loaded *Loaded, servers []merge.Server, options ProbeOptions) ([]probe.Result, error) {
	depend.Uncacheable()
	prober := probe.Prober{
		Client:        env.Client(loaded),
		Timeout:       options.Timeout,
		ToolsOptional: true,
		Pinned:        func(server string) bool { return options.Pin || loaded.Pins(server) != nil },
		Progress:      options.Progress,
	}
	prober.Client.Resolver.Environment = options.Environment
	if block := loaded.Config.Probe; block != nil {
		prober.Timeout = cmp.Or(options.Timeout, block.Timeout)
	}
	results := env.probeAndRemember(ctx, loaded, prober, servers)
	for i, result := range results {
		results[i].Transport = cmp.Or(result.Transport, servers[i].Transport)
		if pinned := loaded.Pins(result.Name); pinned != nil && result.Status == probe.OK {
			results[i].Changes = probe.Compare(servers[i].Server, pinned, result.Pins())
		}
	}
	return results, ctx.Err()
}

// probeStage probes a run's servers, and applies the probe block's on_failure. It may return a [*Stopped].
func probeStage(ctx context.Context, env Env, loaded *Loaded, servers []merge.Server, progress probe.Progress) (Probed, error) {
	results, err := env.Probe(ctx, loaded, servers, ProbeOptions{Progress: progress})
	if err != nil {
		return Probed{}, err
	}
	onFailure := cmp.Or(loaded.Config.Probe, &config.Probe{}).OnFailure
	severity := sdk.Warning
	if onFailure == config.OnFailureFail {
		severity = sdk.Error
	}
	probed := Probed{Transports: map[string]sdk.Transport{}}
	var failed, drifted bool
	for _, result := range results {
		probed.Diagnostics = append(probed.Diagnostics, result.Diagnostics(severity, result.Name)...)
		if result.Revision != "" {
			probed.Transports[result.Name] = result.Transport
		}
		switch {
		case result.Status != probe.OK:
			failed = true
		case len(result.Changes) > 0:
			drifted = true
			probed.Diagnostics = append(probed.Diagnostics, result.Drift(sdk.Warning, loaded.Resolver.Secrets))
		default:
			continue
		}
		if onFailure == config.OnFailureSkip {
			if loaded.IsPersonal(result.Name) {
				probed.SkipPersonal = append(probed.SkipPersonal, result.Name)
			} else {
				probed.Skip = append(probed.Skip, result.Name)
			}
			probed.Diagnostics = append(probed.Diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, Server: result.Name, Summary: fmt.Sprintf("server %q is skipped; any entries that it has stay as they are", result.Name),
			})
		}
	}
	if onFailure == config.OnFailureFail && (failed || drifted) {
		note := sdk.Diagnostic{Severity: sdk.Note, Summary: `nothing was written, as the probe block says on_failure = "fail"`}
		return probed, &Stopped{Diagnostics: slices.Concat(loaded.Diagnostics, probed.Diagnostics, sdk.Diagnostics{note}), Drift: !failed}
	}
	return probed, nil
}

// Probed is what the probe stage means for the rest of a run.
type Probed struct {
	// Skip names the servers that are not written. Entries that they have already stay.
	// SkipPersonal names those that failed in this person's version, which says nothing of the team's.
	Skip, SkipPersonal []string
	// Transports holds what was found for servers whose transport was guessed.
	Transports  map[string]sdk.Transport
	Diagnostics sdk.Diagnostics
}

func (r *runner) probe(ctx context.Context, loaded *Loaded, servers []merge.Server) (Probed, error) {
	if r.probed != nil {
		return *r.probed, nil
	}
	if r.options.Eject || loaded.Config.Probe == nil && !r.options.Probe {
		return Probed{}, nil
	}
	probed, err := probeStage(ctx, r.env, loaded, servers, r.options.ProbeProgress)
	r.probed = &probed
	return probed, err
}
