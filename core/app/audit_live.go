package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// auditTimeout lets npx fetch a server first. One that is cut off goes unaudited.
const auditTimeout = 30 * time.Second

// startable is an entry of the audit's input, with the pipeline whose gate it has passed, if any.
type startable struct {
	index    int
	pipeline *pipeline.Loaded
}

// startingPoint is what servers must share to be probed together.
type startingPoint struct {
	pipeline *pipeline.Loaded
	root     string
}

// askServers gives each entry its listing. A server that several files define alike is started once.
func (a *auditing) askServers(ctx context.Context) {
	var points []startingPoint
	servers := map[startingPoint][]sdk.Server{}
	listings := map[string]*probe.Result{}
	for _, s := range a.toAsk {
		entry := &a.input.Entries[s.index]
		point := startingPoint{s.pipeline, entry.Root}
		key := startKey(entry.Server, entry.Root)
		if listings[key] == nil {
			listings[key] = &probe.Result{}
			servers[point] = append(servers[point], entry.Server)
			a.env.Secrets.Learn(entry.Server)
		}
		entry.Listing = listings[key]
		if !slices.Contains(points, point) {
			points = append(points, point)
		}
	}
	for _, point := range points {
		for i, result := range a.prober(point).All(ctx, servers[point]) {
			*listings[startKey(servers[point][i], point.root)] = result
		}
	}
}

// startKey is equal for definitions that would list the same tools.
func startKey(server sdk.Server, root string) string {
	server.Origin = sdk.Origin{}
	server.Description = ""
	server.Extra = nil
	server.Forward = nil
	server.Inputs = nil
	server.Timeout = 0
	server.Transport = ""
	return root + string(jsonrpc.Marshal(server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value { return value })))
}

func (a *auditing) prober(point startingPoint) probe.Prober {
	var client mcpclient.Options
	var ofBlock time.Duration
	if point.pipeline == nil {
		client = a.env.ClientWith(resolve.Resolver{Home: a.env.Dirs.Home, Secrets: a.env.Secrets}, nil)
	} else {
		client = a.env.Client(point.pipeline)
		if block := point.pipeline.Config.Probe; block != nil {
			ofBlock = block.Timeout
		}
	}
	client.Resolver.Root = point.root
	return probe.Prober{
		Client: client, Timeout: cmp.Or(a.options.Timeout, ofBlock, auditTimeout), ToolsOptional: true, Progress: a.options.Progress,
		Pinned: func(string) bool { return true }, // some servers list more tools for a capable client
	}
}
