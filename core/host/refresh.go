package host

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/host/replies"
	"github.com/mcpipe/mcpipe/internal/depend"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// With more servers than this a call takes longer than the plugin's start, which is all that a refresh saves.
const maxRefreshedServers = 200

// cachedCall is a call whose reply is in the cache.
type cachedCall struct {
	dependencies *pluginv1.Dependencies
	// repeat drops any error, which the next command will meet and report.
	repeat func(context.Context, *Plugin)
}

// offerRefresh has [Host.Refresh] repeat a call if the files that it read have changed by then.
func (e *exchange) offerRefresh(servers int, repeat func(context.Context, *Plugin)) {
	if servers > maxRefreshedServers {
		return
	}
	h := e.plugin.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cachedCalls == nil {
		h.cachedCalls = map[*Plugin][]cachedCall{}
	}
	h.cachedCalls[e.plugin] = append(h.cachedCalls[e.plugin], cachedCall{dependencies: replies.Dependencies(e.reply), repeat: repeat})
}

// Refresh renews the cached replies, for a caller that has written files which the plugins read.
// A plugin that is still running answers at little cost, and the next command then need not start it.
func (h *Host) Refresh(ctx context.Context) {
	h.mu.Lock()
	all := h.cachedCalls
	h.cachedCalls = nil
	h.mu.Unlock()

	var refreshing sync.WaitGroup
	for plugin, calls := range all {
		refreshing.Go(func() { plugin.refresh(ctx, calls) })
	}
	refreshing.Wait()
}

func (p *Plugin) refresh(ctx context.Context, calls []cachedCall) {
	stale := slices.DeleteFunc(calls, func(call cachedCall) bool { return depend.Unchanged(call.dependencies) })
	plugin := p
	if len(stale) > 0 && p.closed.Load() {
		var err error
		plugin, err = p.host.StartProgram(ctx, p.program)
		if err != nil {
			return
		}
		defer plugin.Close()
		plugin.MayCache = p.MayCache
	}
	for _, call := range stale {
		call.repeat(ctx, plugin)
	}
}
