// Package agentplugin is the loader for plugins in any vendor's format, wherever they are kept.
// It never runs a plugin's code. It is not part of the Go API that mcpipe offers.
package agentplugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Loader is the "agent-plugin" source.
type Loader struct {
	// Claude makes it the "claude-plugin" source, for which a .mcp.json comes before another vendor's file of servers.
	Claude bool
}

type options struct {
	Git         string            `json:"git"`
	Ref         string            `json:"ref"`
	Subdir      string            `json:"subdir"`
	Marketplace string            `json:"marketplace"`
	Plugin      string            `json:"plugin"`
	Format      string            `json:"format"`
	Installed   bool              `json:"installed"`
	Values      map[string]string `json:"values"`
	Variables   map[string]string `json:"variables"`
}

// Describe implements [sdk.Plugin].
func (loader Loader) Describe() sdk.Description {
	description := sdk.Description{
		Name:      "agent-plugin",
		Summary:   "The servers and skills of a plugin in any vendor's format, or an .mcpb bundle",
		Env:       []string{"*"}, // for git's and npm's own settings
		Cacheable: true,
		Options: []sdk.Option{
			{Name: "git", Type: sdk.OptionString, Description: "A repository that holds the plugin"},
			{Name: "ref", Type: sdk.OptionString, Description: "The branch, tag or commit of git or marketplace"},
			{Name: "subdir", Type: sdk.OptionString, Description: "The folder inside git or marketplace"},
			{Name: "marketplace", Type: sdk.OptionString, Description: "A marketplace's folder, repository, owner/repo, URL, or name in Claude Code"},
			{Name: "plugin", Type: sdk.OptionString, Description: "The plugin to take from the marketplace, or from those installed"},
			{Name: "installed", Type: sdk.OptionBool, Description: "Load the plugins that Claude Code has installed and enabled for this project"},
			{Name: "format", Type: sdk.OptionString, Description: "The manifest to read, of several: claude, standard, codex, cursor or gemini"},
			{Name: "values", Type: sdk.OptionMap, Description: "Text for the plugin's settings, by key"},
			{Name: "variables", Type: sdk.OptionMap, Description: "The environment variables that hold the plugin's settings, by key"},
		},
	}
	if loader.Claude {
		description.Name = "claude-plugin"
		description.Summary = "The servers and skills of a Claude Code plugin, or an .mcpb bundle"
	}
	return description
}

// load is one call of Load.
type load struct {
	options
	claude   bool
	settings sdk.Settings
	cacheDir string
	cache    *fetch.Cache
	result   sdk.LoadResult
	// usedKeys holds the settings of the plugin that some server refers to.
	usedKeys map[string]bool
}

// Load implements [sdk.Loader].
func (loader Loader) Load(ctx context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	l := &load{claude: loader.Claude, settings: request.Settings, cacheDir: request.CacheDir, cache: fetch.NewCache(request), usedKeys: map[string]bool{}}
	if err := request.DecodeOptions(&l.options); err != nil {
		return l.result, err
	}
	if err := l.checkOptions(); err != nil {
		return l.result, err
	}
	var err error
	if l.Installed {
		err = l.loadInstalled(ctx)
	} else {
		l.result.Servers, err = l.loadOne(ctx)
	}
	if err == nil {
		l.warnOfUnusedValues()
	}
	l.result.Pins = l.cache.Pins
	return l.result, err
}

func (l *load) checkOptions() error {
	places := 0
	for _, set := range []bool{l.settings.Path != "", l.Git != "", l.Marketplace != "", l.Installed} {
		if set {
			places++
		}
	}
	switch {
	case l.Git != "" && l.settings.Path != "":
		return sdk.Diagnostic{Summary: "path names a folder of this machine, so it cannot go with git", Remedy: "Name the repository's folder with subdir."}
	case places != 1:
		return sdk.Diagnostic{
			Summary: "a plugin source takes exactly one of path, git, marketplace and installed",
			Remedy:  `For a folder, write path = "plugins/NAME".`,
		}
	case l.Plugin != "" && l.Marketplace == "" && !l.Installed:
		return sdk.Diagnostic{Summary: "plugin goes only with marketplace or installed", Remedy: "If this is a marketplace, name it with marketplace."}
	case (l.Ref != "" || l.Subdir != "") && l.Git == "" && l.Marketplace == "":
		return sdk.Diagnostic{Summary: "ref and subdir go only with git or marketplace", Remedy: "Remove them."}
	case l.Format != "" && l.Installed:
		return sdk.Diagnostic{Summary: "format cannot go with installed", Remedy: "Remove it. Installed plugins are read as Claude Code reads them."}
	case l.Format != "" && !slices.Contains(formatNames(), l.Format):
		return sdk.Diagnostic{Summary: fmt.Sprintf("there is no format %q", l.Format), Remedy: suggest.Remedy(l.Format, formatNames())}
	}
	return nil
}

func (l *load) loadOne(ctx context.Context) ([]sdk.Server, error) {
	var found *plugin
	var err error
	switch {
	case l.Git != "":
		found, err = l.fromGit(ctx, fetch.Repository{URL: l.Git, Ref: l.Ref}, l.Subdir)
	case l.Marketplace != "":
		found, err = l.fromMarketplace(ctx)
	default:
		found, err = l.fromPath(l.settings.Path)
	}
	if err != nil {
		return nil, err
	}
	if found.bundle != "" {
		return l.openBundle(ctx, found, found.bundle)
	}
	if err := l.readManifest(found); err != nil {
		return nil, err
	}
	return l.servers(ctx, found)
}

// read parses a file and adds it to those that mcpipe watches. It returns nil for a missing file.
func (l *load) read(path string) (*document.Node, error) {
	l.result.Files = append(l.result.Files, path)
	node, err := document.Read(path, sdk.JSON)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && node.Kind != document.Object:
		return nil, sdk.Diagnostic{File: path, Line: node.Line, Summary: fmt.Sprintf("the file holds %s, not an object", node.Kind), Remedy: "Put its content between { and }."}
	}
	return node, err
}

// readFirst reads the first of a folder's files that exists, and returns its path too.
func (l *load) readFirst(dir string, names ...string) (*document.Node, string, error) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if node, err := l.read(path); node != nil || err != nil {
			return node, path, err
		}
	}
	return nil, "", nil
}

func (l *load) report(severity sdk.Severity, diagnostic sdk.Diagnostic) {
	diagnostic.Severity = severity
	l.result.Diagnostics = append(l.result.Diagnostics, diagnostic)
}

func isDir(path string) bool {
	info, err := track.Stat(path)
	return err == nil && info.IsDir()
}
