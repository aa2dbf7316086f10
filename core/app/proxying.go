package app

import (
	"github.com/mcpipe/mcpipe/core/inspect/stats"
	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/holder"
	"github.com/mcpipe/mcpipe/sdk"
)

// needsProxy reports whether a bridge must stay between client and server. Otherwise it becomes the server.
func needsProxy(server gateway.Server) bool {
	return server.Transport != sdk.Stdio || server.Guarded() || server.Timeout != 0 || server.OnDemand()
}

// equip gives a proxy or gateway the remembered listings, the holder and the record of calls.
// Call flush after the last call has ended.
func (l *livePipeline) equip(options *gateway.Options) (flush func()) {
	options.Listings = l.env.Listings(l.loaded())
	options.Listings.Resolver = l.resolver()
	options.Attach = holder.Client{StateDir: l.env.Dirs.State, Resolver: l.loaded().Resolver}.Attach
	counter := &stats.Counter{Record: stats.Open(l.env.Dirs.State, l.path), Secrets: l.env.Secrets, Logger: l.env.Logger}
	if !stats.Off() {
		options.OnCall = counter.Add
	}
	return counter.Close
}
