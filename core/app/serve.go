package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
)

// ServeOptions say which servers to offer, and where. The callbacks are optional.
type ServeOptions struct {
	Path string
	// Target, if set, limits the servers to those that this target gets.
	Target string
	// Gateway says how tools are offered. [Serve] fills in its Dial.
	Gateway gateway.Options
	// Address, if set, is where HTTP is served in place of Stdio.
	Address string
	HTTP    mcpserver.HTTPOptions
	Stdio   Stdio
	// ServerStderr, if set, gets what the servers write on stderr.
	ServerStderr io.Writer

	// OnLoad gets the diagnostics of the first load.
	OnLoad func(sdk.Diagnostics)
	// OnListen is called once HTTP clients can connect, and OnStop when only the calls in flight are left.
	OnListen func(url string, servers int)
	OnStop   func()
}

// Serve offers every enabled server behind one endpoint, until ctx ends or the stdio client leaves.
func Serve(ctx context.Context, env Env, options ServeOptions) error {
	env.Secrets.Add(options.HTTP.Token)
	live, servers, err := loadLive(ctx, env, options.Path, "serve", false, func(loaded *pipeline.Loaded) ([]gateway.Server, error) {
		for _, refusal := range loaded.Refusals() {
			env.Logger.Warn("the server is left out, as "+refusal.Reason, "server", refusal.Server)
		}
		servers, err := loaded.OfferAll(options.Target)
		gate := env.Guard(loaded, pipeline.Access{Gateway: true, Target: options.Target, HTTP: options.Address != ""})
		return slices.DeleteFunc(servers, func(server gateway.Server) bool {
			refusal := gate.Check(ctx, server.Server)
			if refusal != nil {
				env.Logger.Warn("the server is left out", "server", server.Name, "cause", refusal)
			}
			return refusal != nil
		}), err
	})
	if err != nil {
		return err
	}
	if options.OnLoad != nil {
		options.OnLoad(live.loaded().Diagnostics)
	}
	if options.Target != "" {
		options.Gateway.ShortNames = true
		options.Gateway.ListsOnce = sync.OnceValue(func() bool { return listsToolsOnce(ctx, env, options) })
	}
	var g *gateway.Gateway
	options.Gateway.Dial = live.client(options.ServerStderr, func() map[string]gateway.Status { return g.Statuses() })
	flush := live.completeOptions(&options.Gateway)
	defer flush()
	g = gateway.NewGateway(servers, options.Gateway)
	return live.serve(ctx, g.Manager, func(ctx context.Context) error {
		if options.Address == "" {
			return options.Stdio.serve(ctx, g)
		}
		return serveHTTP(ctx, env, g, options, len(servers))
	})
}

func listsToolsOnce(ctx context.Context, env Env, options ServeOptions) bool {
	env.Offline = true
	description, err := pipeline.DescribeTarget(ctx, env.Pipeline(options.Path), options.Target)
	if err != nil {
		env.Logger.Warn("cannot tell whether the client will list the tools of a slow server later", "error", err)
	}
	return description.ListsToolsOnce
}

func serveHTTP(ctx context.Context, env Env, g *gateway.Gateway, options ServeOptions, servers int) error {
	listener, err := mcpserver.Listen(ctx, options.Address, options.HTTP.Token)
	if errors.Is(err, mcpserver.ErrNeedsToken) {
		return err
	}
	if err != nil {
		return fmt.Errorf("cannot serve at %s: %w", options.Address, err)
	}
	g.StartShared()
	options.HTTP.ErrorLog = env.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn})
	options.HTTP.Health = func() jsonrpc.Object { return jsonrpc.Object{"servers": jsonrpc.Marshal(g.Statuses())} }
	if options.OnListen != nil {
		options.OnListen("http://"+listener.Addr().String()+mcpserver.EndpointPath, servers)
	}
	if options.OnStop != nil {
		cancel := context.AfterFunc(ctx, options.OnStop)
		defer cancel()
	}
	return mcpserver.ServeHTTP(ctx, g, listener, options.HTTP)
}
