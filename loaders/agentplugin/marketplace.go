package agentplugin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// marketplace is a marketplace.json.
type marketplace struct {
	file    string
	catalog *document.Node
	format  string
	// root is empty if the file was downloaded alone.
	root    string
	fetched bool
	details map[string]string
}

func (l *load) fromMarketplace(ctx context.Context) (*plugin, error) {
	market, err := l.findMarketplace(ctx)
	if err != nil {
		return nil, err
	}
	name := market.currentName(l.Plugin)
	listing := market.listing(name)
	switch {
	case name == "" && l.Plugin != "":
		return nil, sdk.Diagnostic{File: market.file, Summary: fmt.Sprintf("the marketplace has removed the plugin %q", l.Plugin), Remedy: "Remove this source."}
	case listing == nil:
		return nil, market.unknownPlugin(l.Plugin)
	case name != l.Plugin:
		l.report(sdk.Note, sdk.Diagnostic{
			Summary: fmt.Sprintf("the marketplace has renamed the plugin %q to %q", l.Plugin, name), Remedy: fmt.Sprintf("Write plugin = %q.", name),
		})
	}
	p, err := l.fromListing(ctx, market, listing)
	if err != nil {
		return nil, err
	}
	p.marketplace = market.catalog.Get("name").String()
	p.marketFormat = market.format
	p.listing = listing
	p.listingFile = market.file
	return p, nil
}

func (l *load) findMarketplace(ctx context.Context) (marketplace, error) {
	place := l.Marketplace
	local := place
	if !filepath.IsAbs(local) {
		local = filepath.Join(l.settings.ProjectRoot, place)
	}
	isRepository := l.Ref != "" || strings.HasSuffix(place, ".git")
	switch repo := (fetch.Repository{URL: place, Ref: l.Ref}); {
	case isURL(place) && path.Ext(fetch.Public(place)) == ".json":
		file, err := l.cache.File(ctx, place)
		if err != nil {
			return marketplace{}, err
		}
		return l.readMarketplace("", file, cmp.Or(catalogFormat(fetch.Public(place)), claudeFormat))
	case !repo.IsLocal() || isRepository && isDir(local):
		return l.cloneMarketplace(ctx, repo)
	case fetch.Exists(local):
		return l.openMarketplace(local, l.Subdir)
	case isOwnerRepo(place):
		return l.cloneMarketplace(ctx, fetch.Repository{URL: onGitHub(place), Ref: l.Ref})
	}
	known, err := l.knownMarketplace(place)
	if err != nil {
		return marketplace{}, err
	}
	if known == nil || l.Ref != "" {
		return marketplace{}, sdk.Diagnostic{
			Summary: fmt.Sprintf("there is no marketplace %q", place),
			Remedy:  "Give a folder, a git URL, owner/repo on GitHub, the URL of a marketplace.json, or without ref a name that Claude Code knows.",
		}
	}
	return l.openMarketplace(known.Get("installLocation").String(), "")
}

func (l *load) cloneMarketplace(ctx context.Context, repo fetch.Repository) (marketplace, error) {
	tree, err := l.fromGit(ctx, repo, l.Subdir)
	if err != nil {
		return marketplace{}, err
	}
	market, err := l.openMarketplace(tree.root, "")
	market.fetched = true
	market.details = tree.details
	return market, err
}

// openMarketplace takes a marketplace's file, or its folder. Of a folder's lists, it takes the first that has the plugin.
func (l *load) openMarketplace(place, subdir string) (marketplace, error) {
	if !isDir(place) {
		name := catalogFormat(filepath.ToSlash(place))
		if name == "" {
			return l.readMarketplace(filepath.Dir(place), place, claudeFormat)
		}
		root, _ := cutPathSuffix(filepath.Dir(place), path.Dir(formatNamed(name).catalog))
		return l.readMarketplace(root, place, name)
	}
	root, err := subfolder(place, subdir, "the marketplace")
	if err != nil {
		return marketplace{}, err
	}
	var present []marketplace
	for _, f := range l.catalogFormats() {
		file := filepath.Join(root, f.catalog)
		if !fetch.Exists(file) {
			continue
		}
		market, err := l.readMarketplace(root, file, f.name)
		if err != nil || l.Installed || market.listing(market.currentName(l.Plugin)) != nil {
			return market, err
		}
		present = append(present, market)
	}
	if len(present) > 0 {
		return present[0], nil
	}
	return l.readMarketplace(root, filepath.Join(root, formatNamed(claudeFormat).catalog), claudeFormat)
}

// catalogFormats lists the formats that have marketplaces, beginning with the one that the source asks for.
func (l *load) catalogFormats() []format {
	all := formats()
	if l.Format != "" {
		all = slices.Insert(all, 0, formatNamed(l.Format))
	}
	return slices.DeleteFunc(all, func(f format) bool { return f.catalog == "" })
}

// catalogFormat names the format in whose folder a list lies, if any. address has forward slashes.
func catalogFormat(address string) string {
	for _, f := range formats() {
		if f.catalog != "" && strings.HasSuffix(path.Dir(address), "/"+path.Dir(f.catalog)) {
			return f.name
		}
	}
	return ""
}

func (l *load) readMarketplace(root, file, format string) (marketplace, error) {
	catalog, err := l.read(file)
	if err == nil && catalog.Get("plugins") == nil {
		err = sdk.Diagnostic{File: file, Summary: "there is no marketplace's list of plugins here", Remedy: "If this is a single plugin, name it with path or git."}
	}
	return marketplace{file: file, catalog: catalog, format: format, root: root}, err
}

// knownMarketplace returns Claude Code's record of the marketplace of that name, or nil.
func (l *load) knownMarketplace(name string) (*document.Node, error) {
	known, err := l.read(filepath.Join(l.claudeDir(), "plugins", "known_marketplaces.json"))
	return known.Get(name), err
}

func (m marketplace) listing(name string) *document.Node {
	for _, item := range m.catalog.Get("plugins").Items {
		if item.Get("name").String() == name && name != "" {
			return item
		}
	}
	return nil
}

// currentName follows the marketplace's renames. It returns "" for a plugin that was removed.
func (m marketplace) currentName(name string) string {
	renames := m.catalog.Get("renames")
	for range membersOf(renames) { // a longer chain is a cycle
		next := renames.Get(name)
		if next == nil || m.listing(name) != nil {
			break
		}
		if !isText(next) {
			return ""
		}
		name = next.Text
	}
	return name
}

func (m marketplace) unknownPlugin(name string) error {
	var names []string
	for _, item := range m.catalog.Get("plugins").Items {
		names = append(names, item.Get("name").String())
	}
	if name == "" {
		return sdk.Diagnostic{Summary: "marketplace needs plugin", Remedy: suggest.Remedy("", names)}
	}
	return sdk.Diagnostic{Summary: fmt.Sprintf("the marketplace %q has no plugin %q", m.catalog.Get("name").String(), name), Remedy: suggest.Remedy(name, names)}
}

// fromListing fetches a plugin from where its marketplace says that it is.
func (l *load) fromListing(ctx context.Context, market marketplace, listing *document.Node) (*plugin, error) {
	source := listing.Get("source")
	get := func(key string) string { return source.Get(key).String() }
	failure := sdk.Diagnostic{File: market.file, Line: listing.Line, Remedy: "Install it in Claude Code, and use installed = true."}
	kind := get("source")
	folder := source.String()
	if kind == "local" || kind == "" {
		folder = cmp.Or(folder, get("path"))
	}
	switch {
	case isURL(folder):
		return l.fromGit(ctx, fetch.Repository{URL: folder}, "")
	case folder != "" && market.root != "":
		return market.localPlugin(folder)
	case folder != "":
		failure.Summary = "the plugin is a folder of its marketplace, of which only the list was fetched"
		failure.Remedy = "Name the marketplace's git repository."
	case (kind == "github" || kind == "url" || kind == "git-subdir") && cmp.Or(get("repo"), get("url")) != "":
		repo := fetch.Repository{URL: cmp.Or(get("repo"), get("url")), Ref: cmp.Or(get("sha"), get("ref"))}
		if isOwnerRepo(repo.URL) {
			repo.URL = onGitHub(repo.URL)
		}
		return l.fromGit(ctx, repo, get("path"))
	case kind == "archive":
		dir, err := l.cache.Archive(ctx, get("url"), get("sha256"))
		return fetchedPlugin(contentDir(dir)), err
	case kind == "npm":
		dir, err := l.fromNPM(ctx, get("package"), get("version"), get("registry"))
		return fetchedPlugin(contentDir(dir)), err
	case kind == "command":
		failure.Summary = fmt.Sprintf("the plugin %q comes from a command, and loading runs none", l.Plugin)
	default:
		failure.Summary = fmt.Sprintf("the plugin %q has no source that mcpipe knows (its kind is %q)", l.Plugin, kind)
	}
	return nil, failure
}

// localPlugin returns a plugin that is a folder of the marketplace.
func (m marketplace) localPlugin(dir string) (*plugin, error) {
	prefixed := path.Join(m.catalog.Get("metadata", "pluginRoot").String(), dir)
	usePrefix := !strings.HasPrefix(dir, ".") && !filepath.IsAbs(dir)
	if m.format == cursorFormat { // its paths may or may not include the prefix
		usePrefix = isDir(filepath.Join(m.root, prefixed))
	}
	if usePrefix {
		dir = prefixed
	}
	root, err := subfolder(m.root, dir, "the marketplace")
	p := newPlugin(root)
	p.fetched = m.fetched
	p.details = m.details
	return p, err
}

// contentDir steps into the one folder that many archives put around their content.
func contentDir(dir string) string {
	entries, _ := track.ReadDir(dir) // a folder that cannot be read fails at its manifest
	if len(entries) == 1 && entries[0].IsDir() && !strings.HasPrefix(entries[0].Name(), ".") && entries[0].Name() != "skills" {
		return filepath.Join(dir, entries[0].Name())
	}
	return dir
}

func isOwnerRepo(text string) bool {
	owner, repo, _ := strings.Cut(text, "/")
	return owner != "" && repo != "" && !strings.ContainsAny(owner, `.:@\~`) && owner[0] != '-' && !strings.Contains(repo, "/")
}

func onGitHub(ownerRepo string) string {
	return "https://github.com/" + strings.TrimSuffix(ownerRepo, ".git") + ".git"
}
