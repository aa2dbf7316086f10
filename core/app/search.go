package app

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/sdk"
)

// RegistryOptions choose the registry for [Search] and [Add].
type RegistryOptions struct {
	// URL defaults to $MCPIPE_REGISTRY, else the official registry.
	URL string
	// TokenEnv names the variable that holds a private registry's token.
	TokenEnv string
	// Timeout limits the wait for each answer, also from a package manager.
	Timeout time.Duration
}

func registry(env Env, options RegistryOptions) mcpregistry.Client {
	token := os.Getenv(options.TokenEnv)
	env.Secrets.Add(token)
	return mcpregistry.Client{URL: cmp.Or(options.URL, os.Getenv("MCPIPE_REGISTRY")), Token: token, Timeout: options.Timeout}
}

// Found holds the servers that a search found.
type Found struct {
	Envelope
	Servers []RegistryServer `json:"servers"`
}

// RegistryServer is the latest version of a server in a registry.
type RegistryServer struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description,omitempty"`
	Kinds       []string `json:"kinds,omitempty"`
	Status      string   `json:"status,omitempty"`
}

// Search finds servers in a registry by a part of their name, up to limit if that is positive.
func Search(ctx context.Context, env Env, from RegistryOptions, word string, limit int) (Found, error) {
	if env.Offline {
		return Found{}, sdk.Diagnostic{Summary: "the registry cannot be searched while mcpipe is offline", Remedy: "Leave out --offline."}
	}
	entries, err := registry(env, from).Search(ctx, word, limit)
	found := Found{NewEnvelope(nil), []RegistryServer{}}
	for _, entry := range entries {
		found.Servers = append(found.Servers, RegistryServer{entry.Name, entry.Version, entry.Description, entry.Kinds(), entry.Status})
	}
	return found, err
}
