package app

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/core/authoring/snippet"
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

// AddOptions are the options of [Add].
type AddOptions struct {
	Path string
	// Local edits the personal layer, and has git ignore it.
	Local bool
	From  RegistryOptions
	install.Request
	// Snippet, if set, holds the servers, and the request has at most a name. Its Root is filled in.
	Snippet *snippet.Snippet
}

// Added holds the servers that are now in the pipeline.
type Added struct {
	Envelope
	File string `json:"file"`
	// Server is the first of Servers. A snippet may give several, and a plugin any number.
	Server  ServerView   `json:"server,omitzero"`
	Servers []ServerView `json:"servers"`
	Block   string       `json:"block"`
	// Name is what [Remove] takes for the first block.
	Name string `json:"name"`
	// Probes are for the result of [ProbeAdded], and Probe for the first of them.
	Probe      *ProbedServer  `json:"probe,omitempty"`
	Probes     []ProbedServer `json:"probes,omitempty"`
	HasTargets bool           `json:"-"`

	Saved   *install.Added    `json:"-"`
	Secrets map[string]string `json:"-"`
}

// Add appends a block for each server to the pipeline. It starts no server, and writes no client's file.
func Add(ctx context.Context, env Env, options AddOptions) (Added, error) {
	additions, err := options.prepare(ctx, env)
	if err != nil {
		return Added{}, err
	}
	for _, addition := range additions {
		for _, value := range addition.Secrets {
			env.Secrets.Add(value)
		}
	}
	file, err := install.Open(ctx, env.Pipeline(options.Path), options.Local)
	if err != nil {
		return Added{}, err
	}
	defer file.Close()
	saved, err := file.Add(ctx, additions, options.Name != "")
	if err != nil {
		return Added{}, err
	}
	added := Added{
		Envelope: NewEnvelope(saved.Diagnostics), File: saved.File, Name: additions[0].Name, Servers: []ServerView{},
		HasTargets: len(saved.Loaded.Config.Targets) > 0, Saved: saved, Secrets: map[string]string{},
	}
	blocks := make([]string, len(additions))
	for i, addition := range additions {
		blocks[i] = addition.Block
		maps.Copy(added.Secrets, addition.Secrets)
	}
	for _, server := range saved.Servers {
		added.Servers = append(added.Servers, maskedView(saved.Loaded, server))
	}
	if len(added.Servers) > 0 {
		added.Server = added.Servers[0]
	}
	added.Block = strings.Join(blocks, "\n\n")
	return added, nil
}

func (o AddOptions) prepare(ctx context.Context, env Env) ([]install.Addition, error) {
	request := o.Request
	if o.Snippet != nil {
		pasted := *o.Snippet
		pasted.Root = filepath.Dir(o.Path)
		return install.PrepareSnippet(request, pasted)
	}
	request.Registry = registry(env, o.From)
	request.RegistryTokenEnv = o.From.TokenEnv
	request.Checker.Dir = filepath.Dir(o.Path)
	request.Checker.Timeout = o.From.Timeout
	request.Checker.Offline = env.Offline
	addition, err := install.Prepare(ctx, request)
	return []install.Addition{addition}, err
}

// Removed names the block that [Remove] took out.
type Removed struct {
	Envelope
	Name string `json:"removed"`
}

// Remove takes the named server or source block out of the pipeline at path, or with local out of its personal layer.
func Remove(ctx context.Context, env Env, path, name string, local bool) (Removed, error) {
	file, err := install.Open(ctx, env.Pipeline(path), local)
	if err != nil {
		return Removed{}, err
	}
	defer file.Close()
	notes, err := file.Remove(ctx, name)
	return Removed{NewEnvelope(notes), name}, err
}
