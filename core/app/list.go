package app

import (
	"context"
	"fmt"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
)

// ServerList holds a pipeline's merged servers.
type ServerList struct {
	Envelope
	// Profile is the one that this person has chosen.
	Profile string       `json:"profile,omitempty"`
	Servers []ServerView `json:"servers"`
}

// List loads a pipeline and returns its servers.
// resolve fills in variables and secret commands. The result then holds secrets.
func List(ctx context.Context, env Env, path string, resolve bool) (ServerList, error) {
	loaded, err := pipeline.Load(ctx, env.Pipeline(path))
	if err != nil {
		return ServerList{}, err
	}
	list := ServerList{Envelope: NewEnvelope(loaded.Diagnostics), Profile: loaded.Profile.Name, Servers: make([]ServerView, len(loaded.Servers))}
	for i, server := range loaded.Servers {
		if !resolve {
			list.Servers[i] = maskedView(loaded, server)
			continue
		}
		server.Server, err = loaded.Resolver.Server(ctx, server.Server)
		if err != nil {
			list.Diagnostics = append(list.Diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, Summary: fmt.Sprintf("server %q: %v", server.Name, err), File: server.Origin.File, Line: server.Origin.Line,
				Server: server.Name,
			})
		}
		list.Servers[i] = serverView(loaded, server)
	}
	return list, nil
}
