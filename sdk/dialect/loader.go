package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Loader returns the plugin that reads the client's files.
func (d Dialect) Loader() sdk.Loader { return loader{d} }

type loader struct{ dialect Dialect }

func (l loader) Describe() sdk.Description {
	return l.dialect.describe(sdk.KindLoader, "Reads the MCP servers of "+cmp.Or(l.dialect.Title, l.dialect.Name))
}

func (l loader) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	result := sdk.LoadResult{Files: l.dialect.Paths(request.Settings)}
	loaded := map[string]sdk.Origin{}
	for _, path := range result.Files {
		servers, diagnostics, err := l.loadFile(request.Settings, path)
		if err != nil {
			return result, err
		}
		result.Diagnostics = append(result.Diagnostics, diagnostics...)
		for _, server := range servers {
			if winner, taken := loaded[server.Name]; taken {
				result.Diagnostics = append(result.Diagnostics, duplicate(server.Name, server.Origin, winner))
				continue
			}
			loaded[server.Name] = server.Origin
			result.Servers = append(result.Servers, server)
		}
	}
	return result, nil
}

func (l loader) loadFile(settings sdk.Settings, path string) ([]sdk.Server, sdk.Diagnostics, error) {
	config, err := l.dialect.open(settings, path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && settings.Path == "":
		return nil, nil, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, sdk.Diagnostic{Severity: sdk.Error, File: path, Summary: "the file does not exist", Remedy: "Correct the source's path."}
	case err != nil:
		return nil, nil, err
	}
	c, err := l.dialect.codecFor(config)
	if err != nil {
		return nil, nil, err
	}
	if top := config.Top; top != nil && top.Kind != document.Object && top.Kind != document.Null {
		return nil, nil, c.diagnostic(sdk.Error, top.Line, "the file does not hold an object", "Put the servers under "+c.rootName()+".")
	}
	var unread sdk.Diagnostics
	if c.Hooks.Unread != nil {
		unread = c.Hooks.Unread(config)
	}
	root := config.Top.Get(c.Root...)
	if root == nil && len(unread) == 0 && settings.Path != "" && !isEmpty(config.Top) {
		return nil, sdk.Diagnostics{c.diagnostic(sdk.Warning, 0,
			fmt.Sprintf("the file has no %s, where %s keeps its servers", c.rootName(), c.Title),
			"If it is another client's file, use that client's source.")}, nil
	}
	servers, diagnostics := c.readServers(root)
	return servers, append(diagnostics, unread...), nil
}

// ReadServers reads a map or list of entries in this dialect that a loader found
// elsewhere than in the client's own files. Config.Path names their origin.
func (d Dialect) ReadServers(config Config, servers *document.Node) ([]sdk.Server, sdk.Diagnostics) {
	c, err := d.codecFor(config)
	if err != nil {
		return nil, sdk.Diagnostics{{Severity: sdk.Error, Summary: err.Error()}}
	}
	return c.readServers(servers)
}

func (c *codec) readServers(root *document.Node) (servers []sdk.Server, diagnostics sdk.Diagnostics) {
	if !isEmpty(root) && root.Kind != document.Object && (!c.List || root.Kind != document.Array) {
		return nil, sdk.Diagnostics{c.diagnostic(sdk.Error, root.Line,
			c.rootName()+" does not map names to servers", "Make it an object with a key for each server.")}
	}
	entries := c.entries(root)
	if len(entries) > syntax.MaxServers { // The core would refuse them, but only after they had filled the memory.
		return nil, sdk.Diagnostics{c.diagnostic(sdk.Error, root.Line,
			fmt.Sprintf("%s has more than the limit of %d servers", c.rootName(), syntax.MaxServers), "Remove those that you do not use.")}
	}
	last := lastByName(entries)
	for _, entry := range entries {
		if winner := last[entry.Key]; winner.Value != entry.Value && entry.Key != "" {
			diagnostics = append(diagnostics, duplicate(entry.Key, c.origin(entry), c.origin(winner)))
			continue
		}
		reading := c.read(entry)
		diagnostics = append(diagnostics, reading.diagnostics...)
		if !reading.skipped {
			servers = append(servers, reading.Server)
		}
	}
	return servers, diagnostics
}

// entries gives the items of a list the shape of a map's members.
func (c *codec) entries(root *document.Node) []document.Member {
	if root == nil {
		return nil
	}
	entries := root.Members
	for _, item := range root.Items {
		entries = append(entries, document.Member{Key: item.Get(c.Keys.Name).String(), Line: item.Line, Value: item})
	}
	return entries
}

func lastByName(entries []document.Member) map[string]document.Member {
	last := make(map[string]document.Member, len(entries))
	for _, entry := range entries {
		last[entry.Key] = entry
	}
	return last
}

func (c *codec) origin(entry document.Member) sdk.Origin {
	return sdk.Origin{File: c.config.Path, Line: entry.Line}
}

func (c *codec) rootName() string { return `"` + strings.Join(c.Root, ".") + `"` }

func duplicate(name string, loser, winner sdk.Origin) sdk.Diagnostic {
	where := fmt.Sprintf("on line %d", winner.Line)
	if winner.File != loser.File {
		where = "in " + winner.File
	}
	return sdk.Diagnostic{
		Severity: sdk.Warning, File: loser.File, Line: loser.Line, Server: name,
		Summary: fmt.Sprintf("duplicate server %q: the one %s wins", name, where),
		Remedy:  "Remove or rename one of them.",
	}
}
