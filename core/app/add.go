package app

import (
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/core/authoring/snippet"
	"github.com/mcpipe/mcpipe/sdk"
)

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
	request.Admit = func(server sdk.Server) error { return install.AdmitPackage(ctx, env.Pipeline(o.Path), o.Local, server) }
	addition, err := install.Prepare(ctx, request)
	return []install.Addition{addition}, err
}
