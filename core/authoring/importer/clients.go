package importer

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// client is a client in use here, and so a target.
type client struct {
	// name is the target's type, and id its ID.
	name, id    string
	settings    sdk.Settings
	definitions []*definition
	diagnostics sdk.Diagnostics
	// document is what its emitter makes of its own servers, and file is that document as it is now.
	document sdk.Document
	file     *edit.File
	// excluded names the servers that it must not get, since it has them in another way.
	excluded []string
	// inputUsers counts the servers that use each prompted input.
	inputUsers map[string]int
}

// definition is a server as one client has it.
type definition struct {
	sdk.Server
	client *client
	// entries are where it stands in the client's document.
	entries []sdk.Entry
	// keepReason, if set, says why it may mean something else outside its client.
	keepReason string
}

// findClients reads the clients that have a file here, unless another reader has claimed it.
func (im *importer) findClients(ctx context.Context, claimed []string) {
	settings := im.searchSettings()
	var reading sync.WaitGroup
	for _, d := range im.Clients {
		paths := d.Paths(settings)
		present := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !exists(path) || im.isAnotherClients(path, d, settings) })
		if slices.ContainsFunc(present, func(path string) bool { return slices.Contains(claimed, path) }) {
			continue
		}
		c := im.newClient(d.Name)
		if len(present) > 0 {
			reading.Go(func() { im.define(ctx, c, im.load(ctx, c.name, c.settings)[0]) })
		} else if len(paths) == 0 || !im.hasFolderOf(d) || slices.Contains(claimed, paths[0]) {
			continue
		}
		im.clients = append(im.clients, c)
		claimed = append(claimed, present...)
	}
	reading.Wait()
	for _, c := range im.clients {
		im.diagnostics = append(im.diagnostics, c.diagnostics...)
	}
}

// searchSettings has the variables that may move a client's files.
func (im *importer) searchSettings() sdk.Settings {
	settings := im.settings()
	settings.Scope = im.Scope
	settings.Env = map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		settings.Env[name] = value
	}
	return settings
}

// isAnotherClients reports whether a file that several clients look for has its servers where only another of them looks.
func (im *importer) isAnotherClients(path string, d dialect.Dialect, settings sdk.Settings) bool {
	return slices.ContainsFunc(im.Clients, func(other dialect.Dialect) bool {
		return !slices.Equal(other.Root, d.Root) && slices.Contains(other.Paths(settings), path) && other.HasRoot(path) && !d.HasRoot(path)
	})
}

// hasFolderOf finds a client that a project uses for other things than servers.
func (im *importer) hasFolderOf(d dialect.Dialect) bool {
	folder := cmp.Or(d.Import.Folder, path.Dir(d.Files[0].Path))
	return im.Scope == sdk.ScopeProject && d.Files[0].Scope != sdk.ScopeUser && folder != "." && exists(filepath.Join(im.root, folder))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// defaultTargets gives a project with no client the commonest ones.
func (im *importer) defaultTargets() {
	im.guessedTargets = len(im.clients) == 0
	for _, d := range im.Clients {
		// In the folder of one of the client's plugins, the client's file is the plugin's.
		inPlugin := slices.ContainsFunc(im.sources, func(s source) bool { return s.host == d.Name && s.path == "." })
		if im.guessedTargets && d.Import.Default && !inPlugin {
			im.clients = append(im.clients, im.newClient(d.Name))
		}
	}
}

func (im *importer) newClient(name string) *client {
	c := &client{name: name, id: name, settings: im.settings()}
	c.settings.Scope = im.Scope
	if im.Scope != sdk.ScopeProject {
		c.id += ":" + im.Scope
	}
	return c
}

// define makes definitions of the servers that a client's loader gave.
func (im *importer) define(ctx context.Context, c *client, loaded sdk.LoadResult) {
	c.diagnostics = loaded.Diagnostics
	c.inputUsers = map[string]int{}
	for _, server := range loaded.Servers {
		if isBridge(server) {
			c.skip(server, "runs through another pipeline, so it was not imported", "Keep that pipeline, or write the server's block yourself and remove this entry.")
			continue
		}
		normal, warnings, err := normalize.Imported(server, normalize.Project{Root: im.root})
		c.diagnostics = append(c.diagnostics, warnings...)
		if err != nil {
			failure := sdk.Failure(err)
			c.skip(server, "was not imported: "+failure.Summary, failure.Remedy)
			continue
		}
		for _, input := range normal.Inputs {
			c.inputUsers[input.ID]++
		}
		d := &definition{Server: normal, client: c}
		switch {
		case slices.ContainsFunc(loaded.Diagnostics, func(d sdk.Diagnostic) bool { return warnsOf(d, server) }):
			d.keepReason = "reading it gave a warning"
		case c.settings.Scope == sdk.ScopeUser && im.followsOpenProject(normal):
			d.keepReason = "it depends on the project that the client has open"
		}
		c.definitions = append(c.definitions, d)
	}
	if len(c.definitions) == 0 || c.diagnostics.HasErrors() {
		return
	}
	if err := im.locateEntries(ctx, c); err != nil {
		c.diagnostics = append(c.diagnostics, sdk.Failure(err))
	}
}

// followsOpenProject finds a user's server that a block would tie to the pipeline's folder.
func (im *importer) followsOpenProject(server sdk.Server) bool {
	return slices.ContainsFunc(server.References(), func(part sdk.Part) bool { return part.Kind == sdk.PartProjectRoot }) ||
		len(server.Cwd) == 0 && emit.HasRelativePath(server, im.root)
}

// warnsOf reports whether a diagnostic is a warning about this definition of a server.
func warnsOf(d sdk.Diagnostic, server sdk.Server) bool {
	return d.Severity != sdk.Note && d.Server == server.Name && d.File == server.Origin.File && d.Line == server.Origin.Line
}

// skip warns of an entry that is not imported, and keeps the pipeline from writing over it.
func (c *client) skip(server sdk.Server, clause, remedy string) {
	c.excluded = append(c.excluded, server.Name)
	c.diagnostics = append(c.diagnostics, diagnosticAt(server, sdk.Warning, "server "+strconv.Quote(server.Name)+" "+clause, remedy))
}

func isBridge(server sdk.Server) bool {
	_, bridges := emit.BridgedPipeline(server)
	return bridges
}

// load asks one process of a loader about each of the blocks. A failure is an error among the diagnostics.
func (im *importer) load(ctx context.Context, loader string, blocks ...sdk.Settings) []sdk.LoadResult {
	results := make([]sdk.LoadResult, len(blocks))
	plugin, startErr := im.Host.Start(ctx, sdk.KindLoader, loader)
	if startErr == nil {
		defer plugin.Close()
	}
	for i, settings := range blocks {
		err := startErr
		if err == nil {
			results[i], err = plugin.Load(ctx, sdk.LoadRequest{Settings: settings, CacheDir: filepath.Join(im.Dirs.Cache, loader), Offline: true})
		}
		if err != nil {
			results[i].Diagnostics = append(results[i].Diagnostics, sdk.Failure(err))
		}
	}
	return results
}

// locateEntries asks the client's emitter for the keys of its servers, since a loader tells only their lines.
func (im *importer) locateEntries(ctx context.Context, c *client) error {
	plugin, err := im.Host.Start(ctx, sdk.KindEmitter, c.name)
	if err != nil {
		return err
	}
	defer plugin.Close()
	request := sdk.EmitRequest{Settings: c.settings}
	byName := map[string]*definition{}
	for _, d := range c.definitions {
		request.Servers = append(request.Servers, d.Server)
		byName[d.Name] = d
	}
	slices.SortFunc(request.Servers, func(a, b sdk.Server) int { return strings.Compare(a.Name, b.Name) })
	result, err := plugin.Emit(ctx, request)
	if err != nil || len(result.Documents) == 0 || !exists(result.Documents[0].Path) {
		return err
	}
	c.document = result.Documents[0]
	data, err := os.ReadFile(c.document.Path)
	if err != nil {
		return err
	}
	c.file, err = edit.Open(c.document.Path, data, c.document.Format)
	if err != nil {
		return err
	}
	for _, entry := range c.document.Entries {
		if _, _, ok := c.file.Entry(entry.Key); ok && byName[entry.Server].Origin.File == c.document.Path {
			byName[entry.Server].entries = append(byName[entry.Server].entries, entry)
		}
	}
	return nil
}
