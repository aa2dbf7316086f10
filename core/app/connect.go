package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Stdio is the connection to an MCP client.
type Stdio struct {
	In  io.Reader
	Out io.Writer
	// OnReady, if set, is called before the first read.
	OnReady func()

	// begun says that In holds messages already, which a server that took over this process would miss.
	begun bool
}

func (s Stdio) serve(ctx context.Context, handler mcpserver.Handler) error {
	if s.OnReady != nil {
		s.OnReady()
	}
	return mcpserver.ServeStdio(ctx, handler, s.In, s.Out)
}

// ConnectOptions say which server to offer, and to whom.
type ConnectOptions struct {
	// Path is the pipeline file, and Name is one of its servers.
	Path, Name string
	Stdio      Stdio
	// ServerStderr, if set, gets what a proxied server writes on stderr.
	ServerStderr io.Writer
	// Exec, if set, runs a server that needs no proxy in place of this process.
	// [Connect] returns its [ServerExit] as it is.
	Exec func(ctx context.Context, program string, endpoint resolve.Endpoint) error
}

// ServerExit is the exit code of a server that [ConnectOptions.Exec] ran.
type ServerExit int

func (code ServerExit) Error() string {
	return fmt.Sprintf("the server ended with exit code %d", int(code))
}

// Connect offers one server until its client leaves.
func Connect(ctx context.Context, env Env, options ConnectOptions) error {
	proxied := false
	live, servers, err := loadLive(ctx, env, options.Path, "connect "+options.Name, true, func(loaded *pipeline.Loaded) ([]gateway.Server, error) {
		servers, err := bridgedServer(loaded, options.Name, proxied)
		if err != nil || len(servers) == 0 {
			return nil, err
		}
		return servers, env.Guard(loaded, pipeline.Access{}).Check(ctx, servers[0].Server)
	})
	if err != nil {
		return err
	}
	if len(servers) == 0 {
		// The team's file still has this bridge, and a client shows one that ends as broken.
		env.Logger.Warn("the server is disabled by your personal layer or profile, so nothing is offered", "server", options.Name)
		empty := gateway.NewGateway(nil, gateway.Options{Dial: live.client(options.ServerStderr, nil), NoPrefix: true})
		return live.serve(ctx, empty.Manager, func(ctx context.Context) error { return options.Stdio.serve(ctx, empty) })
	}
	proxied = true
	server := servers[0]
	if !needsProxy(server) && options.Exec != nil && !options.Stdio.begun {
		err := options.execServer(ctx, live.loaded().Resolver, server.Server)
		if err == nil || errors.As(err, new(ServerExit)) {
			return err
		}
		failure := probe.Explainer{Server: server.Server, Secrets: env.Secrets}.Explain(err, mcpclient.Output{})
		return statusError(gateway.StatusOf(failure))
	}
	proxying := gateway.Options{Dial: live.client(options.ServerStderr, nil)}
	flush := live.completeOptions(&proxying)
	defer flush()
	proxy := gateway.NewProxy(server, proxying)
	err = live.serve(ctx, proxy.Manager, func(ctx context.Context) error { return options.Stdio.serve(ctx, proxy) })
	if status, failed := proxy.NeverStarted(); failed && err == nil {
		return statusError(status)
	}
	return err
}

// bridgedServer returns the server that a bridge names, or none if this person has switched it off.
// A proxy cannot be without its server, so there it stays, with no tools.
func bridgedServer(loaded *pipeline.Loaded, name string, proxied bool) ([]gateway.Server, error) {
	if !loaded.OffByChoice(name) {
		server, err := loaded.OfferNamed(name)
		return []gateway.Server{server}, err
	}
	if !proxied {
		return nil, nil
	}
	off, err := loaded.Server(name)
	if err != nil {
		return nil, err
	}
	off.Tools = []string{}
	return []gateway.Server{loaded.Offer(off)}, nil
}

func (o ConnectOptions) execServer(ctx context.Context, resolver resolve.Resolver, server sdk.Server) error {
	endpoint, err := resolver.Endpoint(ctx, server)
	if err != nil {
		return err
	}
	program, err := mcpclient.LookPath(endpoint)
	if err != nil {
		return err
	}
	return o.Exec(ctx, program, endpoint)
}

func statusError(status gateway.Status) error {
	return sdk.Diagnostic{Severity: sdk.Error, Summary: status.Error, Remedy: status.Remedy}
}

// needsProxy reports whether a bridge must stay between client and server. Otherwise it becomes the server.
func needsProxy(server gateway.Server) bool {
	return server.Transport != sdk.Stdio || server.Guarded() || server.Timeout != 0 || server.OnDemand()
}
