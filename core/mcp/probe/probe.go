// Package probe finds out whether servers work, what they offer, and whether
// their tools changed since they were pinned. It is not part of the Go API that mcpipe offers.
package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// defaultTimeout is what a server gets when nothing says otherwise.
const defaultTimeout = 5 * time.Second

// Waiting for the network is cheap. Processes that start at once take time from each other's timeouts.
const (
	mostRemoteAtOnce  = 128
	fewestLocalAtOnce = 10
)

// Prober probes servers.
type Prober struct {
	Client mcpclient.Options
	// Timeout covers one server's connection, handshake and listings, from when its turn comes.
	Timeout time.Duration
	// ToolsOptional lets a server pass, with a warning, that has prompts or resources but no tools.
	ToolsOptional bool
	// Pinned, if set, reports whether a server has pins or is about to get them. Such a server is told that the
	// client has every capability: some servers list more tools then, and a tool without a pin is withheld later.
	Pinned   func(server string) bool
	Progress Progress
	// OnSession, if set, gets the session of each server that works, before it is closed.
	OnSession func(ctx context.Context, server string, session *mcpclient.Session)
}

// Progress is told which servers have not answered yet: at the start, and after each answer, one call at a time.
type Progress func(waiting []string, total int)

// All probes servers side by side, and returns their results in the same order. Every process that it started has ended by then.
func (p Prober) All(ctx context.Context, servers []sdk.Server) []Result {
	p.Timeout = cmp.Or(p.Timeout, defaultTimeout)
	p.Client.Resolver.Secrets = cmp.Or(p.Client.Resolver.Secrets, &secret.Masker{})
	results := make([]Result, len(servers))
	answered := p.Progress.start(servers)
	var closing sync.WaitGroup
	probeKind := func(remote bool, limit int) {
		var group errgroup.Group
		group.SetLimit(limit)
		for i, server := range servers {
			if (len(server.URL) > 0) != remote {
				continue
			}
			group.Go(func() error {
				result, session := p.one(ctx, server)
				results[i] = result
				if session != nil {
					closing.Go(session.Close) // the next server need not wait for this one's exit
				}
				answered(server.Name)
				return nil
			})
		}
		_ = group.Wait() // a failure is a result
	}
	var remotes sync.WaitGroup
	remotes.Go(func() { probeKind(true, mostRemoteAtOnce) })
	probeKind(false, max(fewestLocalAtOnce, 2*runtime.GOMAXPROCS(0)))
	remotes.Wait()
	closing.Wait()
	return results
}

// start reports that all servers are waiting. It returns the function that reports an answer.
func (report Progress) start(servers []sdk.Server) (answered func(name string)) {
	if report == nil {
		return func(string) {}
	}
	var waiting []string
	for _, server := range servers {
		waiting = append(waiting, server.Name)
	}
	report(slices.Clone(waiting), len(servers))
	var mu sync.Mutex
	return func(name string) {
		mu.Lock()
		defer mu.Unlock()
		at := slices.Index(waiting, name)
		waiting = slices.Delete(waiting, at, at+1)
		report(slices.Clone(waiting), len(servers))
	}
}

// one returns the session too, if one was opened, for the caller to close.
func (p Prober) one(ctx context.Context, server sdk.Server) (Result, *mcpclient.Session) {
	result := Result{Name: server.Name, Status: OK, Transport: server.Transport}
	explainer := Explainer{Server: server, Timeout: p.Timeout, Secrets: p.Client.Resolver.Secrets}
	if err := ctx.Err(); err != nil {
		return result.failed(explainer.Explain(err, mcpclient.Output{})), nil
	}
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	if p.Pinned != nil && p.Pinned(server.Name) {
		p.Client.Capabilities = json.RawMessage(mcpclient.AllCapabilities)
	}
	session, err := mcpclient.Dial(ctx, server, p.Client)
	if err != nil {
		return result.failed(explainer.Explain(err, mcpclient.Output{})), nil
	}
	info := session.Info()
	result.Transport = info.Transport
	result.Revision = info.Revision
	result.Instructions = info.Instructions
	err = result.list(ctx, session, server)
	result.Latency = time.Since(started)
	if err == nil && len(result.Tools) == 0 {
		if p.ToolsOptional && result.Prompts+result.Resources+result.ResourceTemplates > 0 {
			result.warn("it has prompts or resources, but no tools")
		} else {
			err = errNoTools
		}
	}
	if err != nil {
		result.Warnings = nil
		return result.failed(explainer.Explain(err, session.Output())), session
	}
	if p.OnSession != nil {
		p.OnSession(ctx, server.Name, session)
	}
	result.checkFilter(server)
	result.checkTools()
	result.Warnings = append(result.Warnings, session.Output().Departures...)
	if stray := session.Output().Stray; stray != "" {
		result.warn("it wrote text that is not JSON on stdout, which some clients do not survive: " + stray)
	}
	for i, warning := range result.Warnings {
		result.Warnings[i] = explainer.Line(warning)
	}
	return result, session
}
