package pipeline

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/listings"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// Listings returns the store of what a pipeline's lazy servers have listed.
func (env Env) Listings(loaded *Loaded) listings.Store {
	return listings.Store{Dir: env.Dirs.Cache, Resolver: loaded.Resolver, Logger: env.Logger}
}

// probeAndRemember is [probe.Prober.All], and remembers what the lazy servers list.
// It asks those twice, with no capability and with all, to learn whether the listings hold for any client.
func (env Env) probeAndRemember(ctx context.Context, loaded *Loaded, prober probe.Prober, servers []merge.Server) []probe.Result {
	var all []sdk.Server
	lazy := map[string]bool{}
	for _, server := range servers {
		all = append(all, withDeclaredTransport(server))
		lazy[server.Name] = server.Lazy
	}
	// A pinned server is probed with capabilities, so what it lists then is not what a plain client gets.
	results, plain := probeAndList(ctx, prober, all, func(name string) bool { return lazy[name] && !prober.Pinned(name) })
	var working, pinned []sdk.Server
	for i, server := range all {
		if !lazy[server.Name] || results[i].Status != probe.OK {
			continue
		}
		working = append(working, server)
		if prober.Pinned(server.Name) {
			pinned = append(pinned, server)
		}
	}
	again := probe.Prober{Client: prober.Client, Timeout: prober.Timeout, ToolsOptional: true}
	isLazy := func(name string) bool { return lazy[name] }
	_, plainOfPinned := probeAndList(ctx, again, pinned, isLazy)
	again.Client.Capabilities = json.RawMessage(listings.WidestCapabilities)
	_, widest := probeAndList(ctx, again, working, isLazy)

	for _, server := range working {
		listing, listed := plain[server.Name]
		if !listed {
			listing, listed = plainOfPinned[server.Name]
		}
		if !listed || ctx.Err() != nil {
			continue
		}
		if err := env.Listings(loaded).Of(ctx, server).RememberProbed(listing, widest[server.Name]); err != nil {
			result := &results[slices.IndexFunc(all, func(s sdk.Server) bool { return s.Name == server.Name })]
			result.Warnings = append(result.Warnings, "its listings are not remembered, so it will start with its client: "+err.Error())
		}
	}
	return results
}

// probeAndList also returns the whole listings of the wanted servers that work.
func probeAndList(ctx context.Context, prober probe.Prober, servers []sdk.Server, wanted func(string) bool) ([]probe.Result, map[string]listings.Listing) {
	var mu sync.Mutex
	found := map[string]listings.Listing{}
	prober.OnSession = func(ctx context.Context, name string, session *mcpclient.Session) {
		if !wanted(name) {
			return
		}
		listing := listings.Read(ctx, session)
		mu.Lock()
		defer mu.Unlock()
		found[name] = listing
	}
	return prober.All(ctx, servers), found
}
