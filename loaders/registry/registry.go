// Package registry is the loader for servers that an MCP registry or a
// server.json describes. It is not part of the Go API that mcpipe offers.
package registry

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/mcpregistry"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Loader is the "registry" source.
type Loader struct{}

type options struct {
	mcpregistry.Choices
	Name     string `json:"name"`
	Version  string `json:"version"`
	URL      string `json:"url"`
	TokenEnv string `json:"token_env"`
	Timeout  string `json:"timeout"`
}

// Describe implements [sdk.Plugin].
func (Loader) Describe() sdk.Description {
	return sdk.Description{
		Name:      "registry",
		Summary:   "A server from an MCP registry, or from a server.json",
		Env:       []string{"*"}, // token_env may name any variable
		Cacheable: true,
		Options: []sdk.Option{
			{Name: "name", Type: sdk.OptionString, Description: "The server's name in the registry, such as io.github.owner/server"},
			{Name: "version", Type: sdk.OptionString, Description: "An exact version; by default the latest, pinned in the lock file"},
			{Name: "url", Type: sdk.OptionString, Description: "A private registry"},
			{Name: "token_env", Type: sdk.OptionString, Description: "The variable that holds the private registry's token"},
			{Name: "timeout", Type: sdk.OptionString, Description: `How long to wait for the registry; "20s" by default`},
			{Name: "prefer", Type: sdk.OptionString, Description: `"remote" (the default), "package", "npm", "pypi", "nuget", "oci" or "mcpb"`},
			{Name: "values", Type: sdk.OptionMap, Description: "Text for the server's settings, by name"},
			{Name: "variables", Type: sdk.OptionMap, Description: "The environment variables that hold the server's settings, by name"},
		},
	}
}

// Load implements [sdk.Loader].
func (Loader) Load(ctx context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var result sdk.LoadResult
	var opts options
	if err := request.DecodeOptions(&opts); err != nil {
		return result, err
	}
	cache := fetch.NewCache(request)
	var entry mcpregistry.Entry
	var origin sdk.Origin
	var err error
	switch {
	case (request.Path == "") == (opts.Name == "") || request.Path != "" && opts.URL != "":
		return result, sdk.Diagnostic{
			Summary: "a registry source takes either name or path",
			Remedy:  `Write name = "io.github.owner/server" (with url for a private registry), or path = "server.json".`,
		}
	case request.Path != "":
		origin = sdk.Origin{File: serverFile(request.Path), Line: 1}
		result.Files = []string{origin.File}
		entry, err = readFile(origin.File, opts.Version)
	default:
		entry, err = opts.fetchEntry(ctx, cache, request.Settings)
	}
	if err != nil {
		return result, err
	}
	plan, err := entry.Plan(opts.Choices)
	if err == nil {
		err = plan.OpenBundle(ctx, cache, opts.Choices)
	}
	if err != nil {
		return result, err
	}
	server := plan.Server
	server.Name = cmp.Or(request.Label, entry.Name)
	origin.Details = server.Origin.Details
	server.Origin = origin
	result.Servers = []sdk.Server{server}
	result.Pins = cache.Pins
	result.Diagnostics = plan.Diagnostics
	for i := range result.Diagnostics {
		result.Diagnostics[i].Server = server.Name
	}
	return result, nil
}

func serverFile(path string) string {
	if info, err := track.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "server.json")
	}
	return path
}

func readFile(path, version string) (mcpregistry.Entry, error) {
	node, err := document.Read(path, sdk.JSON)
	if err != nil {
		return mcpregistry.Entry{}, err
	}
	entry, err := mcpregistry.ReadEntry(node)
	if err != nil {
		return entry, sdk.Diagnostic{File: path, Line: 1, Summary: "this is not a server.json: " + err.Error(), Remedy: "Point path at the file that the server publishes to the registry."}
	}
	if version != "" {
		entry.FillVersion(version)
	}
	return entry, nil
}

// pinKey holds all that selects the entry, so that a pin lapses when any of it changes.
func (o options) pinKey(client mcpregistry.Client) string {
	key := o.Name
	if o.Version != "" && o.Version != mcpregistry.Latest {
		key += "@" + o.Version
	}
	if client.Base() != mcpregistry.OfficialURL {
		key += " from " + fetch.Public(client.Base())
	}
	return key
}

// fetchEntry asks the registry only if the cache lacks the pinned version.
func (o options) fetchEntry(ctx context.Context, cache *fetch.Cache, settings sdk.Settings) (mcpregistry.Entry, error) {
	client := mcpregistry.Client{URL: o.URL}
	if o.Timeout != "" {
		var err error
		client.Timeout, err = time.ParseDuration(o.Timeout)
		if err != nil || client.Timeout <= 0 {
			return mcpregistry.Entry{}, sdk.Diagnostic{Summary: fmt.Sprintf("timeout cannot be %q", o.Timeout), Remedy: `Write it as "30s" or "2m".`}
		}
	}
	place := func(version string) string {
		return cache.Path("servers", fmt.Sprintf("%q %q %q", fetch.Public(client.Base()), o.Name, version))
	}
	key := o.pinKey(client)
	pinned := cache.Pinned(key)
	version := cmp.Or(o.Version, mcpregistry.Latest)
	if version == mcpregistry.Latest && pinned != "" {
		version = pinned
	}
	offline := cache.Online(fmt.Sprintf("the registry's entry for %s %s", o.Name, version))
	// Without a pin this may be `mcpipe update`, which should learn of a new status.
	if version == pinned || offline != nil {
		if data, err := track.ReadFile(place(version)); err == nil {
			if entry, err := mcpregistry.ParseEntry(data); err == nil {
				return entry, cache.Pin(key, version)
			}
		}
	}
	if offline != nil {
		return mcpregistry.Entry{}, offline
	}
	client.Token = settings.Getenv(o.TokenEnv)
	if o.TokenEnv != "" && client.Token == "" {
		return mcpregistry.Entry{}, sdk.Diagnostic{Summary: "the variable " + o.TokenEnv + " is not set", Remedy: "Set it to the registry's token."}
	}
	entry, data, err := client.Fetch(ctx, o.Name, version)
	if err != nil {
		return entry, err
	}
	if err := fetch.WriteFile(place(entry.Version), data); err != nil {
		return entry, err
	}
	return entry, cache.Pin(key, entry.Version)
}
