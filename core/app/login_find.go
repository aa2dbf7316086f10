package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/mcp/auth"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// LoginQuery says what to log in to, or out of.
type LoginQuery struct {
	// Name is a URL, or a server of the pipeline file at Path.
	Path, Name string
	// Parts pick among a built-in server's parts. The default is all of them.
	Parts []string
	// ForLogout leaves headers unresolved, so that an unset variable or a failing helper cannot stop a logout.
	ForLogout bool
}

// NeedsPipeline reports whether Path must be set.
func (q LoginQuery) NeedsPipeline() bool { return !strings.Contains(q.Name, "://") }

// FindLogins lists what a query stands for. Pass each to [LogIn] or [LogOut].
func FindLogins(ctx context.Context, env Env, query LoginQuery) ([]auth.Login, error) {
	logins, err := allLogins(ctx, env, query)
	if err != nil || len(query.Parts) == 0 {
		return logins, err
	}
	var ids []string
	for _, login := range logins {
		ids = append(ids, login.ID)
	}
	if len(ids) == 0 || ids[0] == "" {
		return nil, UsageError("name one server at a time")
	}
	for _, part := range query.Parts {
		if !slices.Contains(ids, part) {
			return nil, sdk.Diagnostic{Summary: fmt.Sprintf("server %q has no part %q", query.Name, part), Remedy: suggest.Remedy(part, ids)}
		}
	}
	return slices.DeleteFunc(logins, func(login auth.Login) bool { return !slices.Contains(query.Parts, login.ID) }), nil
}

func allLogins(ctx context.Context, env Env, query LoginQuery) ([]auth.Login, error) {
	if !query.NeedsPipeline() {
		return []auth.Login{{Resource: auth.Resource{URL: query.Name}}}, nil
	}
	loaded, err := pipeline.Load(ctx, env.Pipeline(query.Path))
	if err != nil {
		return nil, err
	}
	merged, err := loaded.Server(query.Name)
	if err != nil {
		return nil, failAfter(loaded.Diagnostics, err)
	}
	server := merged.Server
	if query.ForLogout {
		server.Headers = nil
		server.HeadersHelper = nil
	}
	switch server.Transport {
	case sdk.Stdio:
		return nil, sdk.Diagnostic{
			Summary: fmt.Sprintf("server %q is a local program, and OAuth is for servers with a URL", server.Name),
			Remedy:  "Give it its credentials in env.",
		}
	case sdk.Builtin:
		return env.Builtins.Logins(ctx, server, env.Process(loaded.Resolver))
	}
	endpoint, err := loaded.Resolver.Endpoint(ctx, server)
	return []auth.Login{{Resource: auth.ResourceOf(server, endpoint)}}, err
}
