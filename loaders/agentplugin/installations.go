package agentplugin

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// skillsMarketplace stands for the marketplace of a plugin that lies among the user's skills.
const skillsMarketplace = "skills-dir"

// installation is a plugin that Claude Code has for this project.
type installation struct {
	*plugin
	// installedAs is its ID in Claude Code's records, which a rename leaves behind.
	installedAs string
}

func (p *plugin) id() string { return p.name + "@" + p.marketplace }

// answersTo takes NAME or NAME@MARKETPLACE.
func (i installation) answersTo(name string) bool {
	return slices.ContainsFunc([]string{i.id(), i.installedAs}, func(id string) bool { return id == name || strings.HasPrefix(id, name+"@") })
}

// recorded lists the plugins of Claude Code's index, under the names that their marketplaces now give them.
func (l *load) recorded(index *document.Node) []installation {
	members := slices.SortedStableFunc(slices.Values(membersOf(index)), func(a, b document.Member) int { return cmp.Compare(a.Key, b.Key) })
	var all []installation
	for _, member := range members {
		record := l.recordForProject(member.Value)
		if record == nil {
			continue
		}
		p := newPlugin(record.Get("installPath").String())
		p.name, p.marketplace, _ = strings.Cut(member.Key, "@")
		if version := record.Get("version").String(); version != "" {
			p.details["plugin version"] = version
		}
		l.attachListing(p)
		successor := index.Get(p.id())
		reinstalled := p.id() != member.Key && successor != nil && l.recordForProject(successor) != nil
		if p.name != "" && !reinstalled {
			all = append(all, installation{p, member.Key})
		}
	}
	return all
}

// withUnrecorded adds the enabled plugins of a marketplace that is a local folder. Claude Code runs those without
// a record, and leaves a renamed one without.
func (l *load) withUnrecorded(all []installation, settings claudeSettings) []installation {
	for _, id := range settings.enabledIDs() {
		p := newPlugin("")
		p.name, p.marketplace, _ = strings.Cut(id, "@")
		isKnown := func(known installation) bool { return known.answersTo(p.id()) }
		if slices.ContainsFunc(all, isKnown) {
			continue
		}
		l.attachListing(p)
		if p.root != "" && !slices.ContainsFunc(all, isKnown) { // a rename may have changed its ID
			all = append(all, installation{p, id})
		}
	}
	return all
}

// amongSkills lists the folders of the user's skills that have a manifest, which Claude Code loads with no install.
func (l *load) amongSkills() []installation {
	var all []installation
	for _, p := range pluginsIn(filepath.Join(l.claudeDir(), "skills")) {
		manifest, _ := document.Read(filepath.Join(p.root, claudeManifest), sdk.JSON) // loading reports a broken one
		p.name = cmp.Or(manifest.Get("name").String(), p.name)
		p.marketplace = skillsMarketplace
		all = append(all, installation{p, p.id()})
	}
	return all
}

// noteProjectPlugins leaves out the plugins among a project's skills, whose servers Claude Code runs only once they are approved.
func (l *load) noteProjectPlugins() {
	dir := filepath.Join(l.settings.ProjectRoot, ".claude", "skills")
	if sameFolder(dir, filepath.Join(l.claudeDir(), "skills")) {
		return
	}
	for _, p := range pluginsIn(dir) {
		l.report(sdk.Note, sdk.Diagnostic{
			File: filepath.Join(p.root, claudeManifest), Summary: "this plugin came with the project, so it does not count as installed",
			Remedy: fmt.Sprintf("To load it, add a source with path = %q.", ".claude/skills/"+p.name),
		})
	}
}

func pluginsIn(dir string) []*plugin {
	children, _ := track.ReadDir(dir) // there may be no such folder
	var plugins []*plugin
	for _, child := range children {
		if p := newPlugin(filepath.Join(dir, child.Name())); p.has(claudeManifest) {
			plugins = append(plugins, p)
		}
	}
	return plugins
}

// recordForProject picks the installation that applies to this project. A plugin has one for each scope and project.
func (l *load) recordForProject(records *document.Node) *document.Node {
	if records.Kind == document.Object {
		return records // version 1 of the file
	}
	for _, scope := range []string{"managed", "local", "project", "user"} {
		for _, record := range records.Items {
			everywhere := scope == "managed" || scope == "user"
			if cmp.Or(record.Get("scope").String(), "user") == scope && (everywhere || sameFolder(record.Get("projectPath").String(), l.settings.ProjectRoot)) {
				return record
			}
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	first, errA := statReal(a)
	second, errB := statReal(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// statReal also records where a path leads, as a link that moves changes no type.
func statReal(path string) (fs.FileInfo, error) {
	_, _ = track.EvalSymlinks(path) // Stat reports the error.
	return track.Stat(path)
}

// attachListing finds an installed plugin's entry, which may hold its servers or another name. If the
// marketplace is gone or broken, the plugin's own files still count.
func (l *load) attachListing(p *plugin) {
	known, _ := l.knownMarketplace(p.marketplace)
	if known == nil {
		return
	}
	market, err := l.openMarketplace(known.Get("installLocation").String(), "")
	if err != nil {
		return
	}
	p.name = market.currentName(p.name)
	p.listing = market.listing(p.name)
	p.listingFile = market.file
	// Claude Code runs the plugins of a local folder where they are, not from its copy.
	if dir := p.listing.Get("source").String(); dir != "" && known.Get("source", "source").String() == "directory" {
		if live, err := market.localPlugin(dir); err == nil {
			p.root = live.root
		}
	}
}
