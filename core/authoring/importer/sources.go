package importer

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// pluginDepth is how many folders deep a project's plugins are looked for.
const pluginDepth = 4

// source is a source block of the new pipeline.
type source struct {
	kind, label, scope, path, prefix string
	installed                        bool
	// host names the client whose plugin this is, if it is one.
	host string
	// client is set if the source gives only those servers of a client that stay in its file.
	client  *client
	servers []sdk.Server
}

// findPlugins adds the clients' plugins that have servers, and returns the files that are theirs.
func (im *importer) findPlugins(ctx context.Context) (claimed []string) {
	for _, d := range im.Clients {
		candidates := im.pluginCandidates(d)
		for i, result := range im.loadPlugins(ctx, d, candidates) {
			im.addSource(candidates[i], result)
			claimed = append(claimed, result.Files...)
		}
	}
	return claimed
}

func (im *importer) loadPlugins(ctx context.Context, d dialect.Dialect, candidates []source) []sdk.LoadResult {
	if len(candidates) == 0 {
		return nil
	}
	blocks := make([]sdk.Settings, len(candidates))
	for i, s := range candidates {
		blocks[i] = im.settings()
		if s.installed {
			blocks[i].Options = []byte(`{"installed":true}`)
		} else {
			blocks[i].Path = filepath.Join(im.root, s.path)
		}
	}
	return im.load(ctx, d.Import.PluginLoader, blocks...)
}

func (im *importer) pluginCandidates(d dialect.Dialect) (candidates []source) {
	if d.Import.PluginLoader == "" {
		return nil
	}
	if im.Scope == sdk.ScopeUser {
		return []source{{kind: d.Import.PluginLoader, host: d.Name, label: "installed", installed: true}}
	}
	labels := map[string]bool{}
	_ = filepath.WalkDir(im.root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // A folder that cannot be read holds no plugin to offer.
		}
		relative, _ := filepath.Rel(im.root, path)
		relative = filepath.ToSlash(relative)
		name := entry.Name()
		if relative != "." && (name[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "testdata"}, name)) {
			return filepath.SkipDir
		}
		if exists(filepath.Join(path, d.Import.PluginManifest)) {
			label := unique("plugin-"+name, func(label string) bool { return labels[label] })
			labels[label] = true
			candidates = append(candidates, source{kind: d.Import.PluginLoader, host: d.Name, label: label, path: relative})
		}
		if strings.Count(relative, "/")+1 >= pluginDepth {
			return filepath.SkipDir
		}
		return nil
	})
	return candidates
}

func (im *importer) findStorybook(ctx context.Context) {
	if im.Scope == sdk.ScopeProject && exists(filepath.Join(im.root, ".storybook")) {
		im.addSource(source{kind: "storybook"}, im.load(ctx, "storybook", im.settings())[0])
	}
}

// addSource leaves out a source that fails: its files are not at stake, and it can be added later.
func (im *importer) addSource(s source, result sdk.LoadResult) {
	for _, d := range result.Diagnostics {
		if d.Severity == sdk.Error {
			d.Severity = sdk.Warning
			d.Summary = fmt.Sprintf("the source %q was left out: %s", s.kind, d.Summary)
		}
		im.diagnostics = append(im.diagnostics, d)
	}
	s.servers = result.Servers
	if len(s.servers) > 0 && !result.Diagnostics.HasErrors() {
		im.sources = append(im.sources, s)
	}
}

// keep leaves a server in its client's file, which becomes a source for it.
func (im *importer) keep(d *definition, reason string) {
	summary := fmt.Sprintf("server %q stays in this file, because %s", d.Name, reason)
	d.client.excluded = append(d.client.excluded, d.Name)
	if im.existing != nil {
		im.reportAt(sdk.Warning, d.Server, summary, fmt.Sprintf("Write its block yourself, or have the pipeline read it from there with source %q {}.", d.client.name))
		return
	}
	if at := slices.IndexFunc(im.kept, func(other *definition) bool { return other.Name == d.Name }); at >= 0 {
		im.reportAt(sdk.Note, d.Server, summary, fmt.Sprintf("The pipeline never changes it, and reads the server of that name from %s.", im.kept[at].client.name))
		return
	}
	im.reportAt(sdk.Note, d.Server, summary, "The pipeline reads it from here, and never changes it.")
	im.kept = append(im.kept, d)
	at := slices.IndexFunc(im.sources, func(s source) bool { return s.client == d.client })
	if at < 0 {
		at = len(im.sources)
		im.sources = append(im.sources, source{kind: d.client.name, scope: im.Scope, client: d.client})
	}
	im.sources[at].servers = append(im.sources[at].servers, d.Server)
}

// prefixClashingSources gives a prefix to each plugin or Storybook whose server would lose its name to another.
func (im *importer) prefixClashingSources() {
	taken := map[string]bool{}
	for _, c := range im.clients {
		for _, d := range c.definitions {
			taken[d.Name] = true
		}
	}
	for i := range im.sources {
		s := &im.sources[i]
		if s.client != nil {
			continue
		}
		if at := slices.IndexFunc(s.servers, func(server sdk.Server) bool { return taken[server.Name] }); at >= 0 {
			s.prefix = cmp.Or(s.label, "local") + "-"
			im.reportAt(sdk.Warning, s.servers[at],
				fmt.Sprintf("another server is named %q too, so this source's names start with %q", s.servers[at].Name, s.prefix),
				"If they are the same server, remove one of them from the pipeline.")
		}
		for _, server := range s.servers {
			taken[s.prefix+server.Name] = true
			for _, c := range im.clients {
				if s.installed && c.name == s.host { // it starts its plugins itself
					c.excluded = append(c.excluded, s.prefix+server.Name)
				}
			}
		}
	}
}

// unique numbers a name until it is free.
func unique(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	return free
}
