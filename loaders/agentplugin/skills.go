package agentplugin

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// layout says what a format of plugin has beside servers. Every format keeps its skills in skills/.
type layout struct {
	// rootVariables and clientVariables are those of [sdk.Package].
	rootVariables   []string
	clientVariables []string
	parts           []filePart
	// hookFile is the usual file of hooks, if the format has hooks.
	hookFile string
	// appFile lists the hosted connectors that a Codex plugin needs.
	appFile string
	// fixed says that no manifest or entry can name other folders.
	fixed bool
	// namedSkillsReplace says that skills/ does not count once the manifest names skills.
	namedSkillsReplace bool
}

// trimRoot takes the name of the plugin's folder off the start of a path.
func (l layout) trimRoot(path string) string {
	for _, variable := range l.rootVariables {
		path = strings.TrimPrefix(path, "${"+variable+"}/")
	}
	return path
}

// filePart is a kind of part that has a file for each of its items.
type filePart struct {
	kind string
	// folder is the usual one. The manifest's key of that name may give other paths.
	folder     string
	extensions []string
}

func claudeLayout() layout {
	return layout{
		rootVariables:   []string{rootVariable},
		clientVariables: []string{dataVariable, "user_config."},
		parts: []filePart{
			{kind: "command", folder: "commands", extensions: []string{".md"}},
			{kind: "subagent", folder: "agents", extensions: []string{".md"}},
		},
		hookFile: "hooks/hooks.json",
	}
}

// addPackage yields a plugin's skills, and counts the parts that mcpipe does not carry.
func (l *load) addPackage(p *plugin, format layout) {
	found := sdk.Package{
		Name: p.name, Root: p.root, Skills: l.skillFolders(p),
		RootVariables: format.rootVariables, ClientVariables: format.clientVariables,
	}
	if l.Installed {
		found.InstalledIn = "claude-code"
	}
	for _, part := range format.parts {
		found.NotCarried = append(found.NotCarried, sdk.Count{Kind: part.kind, Number: l.countFiles(p, part)})
	}
	if format.hookFile != "" {
		found.NotCarried = append(found.NotCarried, sdk.Count{Kind: "hook", Number: l.countHooks(p, format.hookFile)})
	}
	if format.appFile != "" {
		apps, _ := document.Read(filepath.Join(p.root, format.appFile), sdk.JSON) // most plugins have none
		found.NotCarried = append(found.NotCarried, sdk.Count{Kind: "app", Number: len(membersOf(apps.Get("apps")))})
	}
	found.NotCarried = slices.DeleteFunc(found.NotCarried, func(count sdk.Count) bool { return count.Number == 0 })
	if len(found.Skills)+len(found.NotCarried) > 0 {
		l.result.Packages = append(l.result.Packages, found)
	}
}

// skillFolders lists the folders that have a SKILL.md.
func (l *load) skillFolders(p *plugin) []string {
	places := l.namedPaths(p, "skills")
	// The plugins of a marketplace may share one folder of skills, from which each entry picks its own.
	if len(places) == 0 || p.manifest != nil && !p.format.layout.namedSkillsReplace {
		places = append(places, filepath.Join(p.root, "skills"))
	}
	var folders []string
	for _, place := range places {
		if filepath.Base(place) == "SKILL.md" {
			place = filepath.Dir(place)
		}
		if isSkill(place) {
			folders = append(folders, place)
			continue
		}
		children, _ := track.ReadDir(place) // most plugins have no such folder
		for _, child := range children {
			if folder := filepath.Join(place, child.Name()); isSkill(folder) {
				folders = append(folders, folder)
			}
		}
	}
	if len(folders) == 0 && !p.format.layout.fixed && isSkill(p.root) {
		return []string{p.root}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// isSkill counts a broken link too, so that the user hears why it is refused.
func isSkill(folder string) bool {
	_, err := track.Lstat(filepath.Join(folder, "SKILL.md"))
	return err == nil
}

// namedPaths returns the paths that a key of the manifest or of the marketplace's entry gives.
func (l *load) namedPaths(p *plugin, key string) []string {
	if p.format.layout.fixed {
		return nil
	}
	var paths []string
	add := func(file string, value *document.Node) {
		for _, item := range itemsOf(value) {
			if item.Kind != document.String {
				continue
			}
			name := p.format.layout.trimRoot(item.Text)
			matches := p.matching(name)
			paths = append(paths, matches...)
			if len(matches) == 0 && key == "skills" {
				l.report(sdk.Warning, sdk.Diagnostic{
					File: file, Line: item.Line, Summary: fmt.Sprintf("skills names %q, which is not in the plugin", name),
					Remedy: "Name a folder of the plugin, as in ./skills.",
				})
			}
		}
	}
	add(p.manifestFile, p.manifest.Get(key))
	add(p.listingFile, p.listing.Get(key))
	return paths
}

// matching returns the plugin's paths that a name stands for. Cursor allows a pattern.
func (p *plugin) matching(name string) []string {
	if !filepath.IsLocal(name) {
		return nil
	}
	if p.has(name) {
		return []string{filepath.Join(p.root, name)}
	}
	matches, _ := fs.Glob(track.DirFS(p.root), filepath.ToSlash(filepath.Clean(name))) // a bad pattern matches nothing
	for i, match := range matches {
		matches[i] = filepath.Join(p.root, match)
	}
	return matches
}

// itemsOf returns the items of a list, or the value alone.
func itemsOf(value *document.Node) []*document.Node {
	switch {
	case value == nil:
		return nil
	case value.Kind == document.Array:
		return value.Items
	}
	return []*document.Node{value}
}

func (l *load) countFiles(p *plugin, part filePart) int {
	if inline := p.field(part.folder); inline != nil && inline.Kind == document.Object {
		return len(inline.Members)
	}
	places := l.namedPaths(p, part.folder)
	if len(places) == 0 {
		places = []string{filepath.Join(p.root, part.folder)}
	}
	files := map[string]bool{}
	for _, place := range places {
		addFiles(files, place, part.extensions)
	}
	return len(files)
}

// addFiles adds the files at or below a path that have one of the extensions, and follows no link.
// What cannot be read is not counted, and is no reason to fail the plugin's servers.
func addFiles(files map[string]bool, path string, extensions []string) {
	info, err := track.Lstat(path)
	if err != nil {
		return
	}
	if !info.IsDir() {
		if slices.Contains(extensions, filepath.Ext(path)) {
			files[path] = true
		}
		return
	}
	children, _ := track.ReadDir(path)
	for _, child := range children {
		addFiles(files, filepath.Join(path, child.Name()), extensions)
	}
}

func (l *load) countHooks(p *plugin, usualFile string) int {
	files := append(l.namedPaths(p, "hooks"), filepath.Join(p.root, usualFile))
	slices.Sort(files)
	count := 0
	for _, file := range slices.Compact(files) {
		if hooks, err := document.Read(file, sdk.JSON); err == nil {
			count += countHandlers(hooks)
		}
	}
	for _, inline := range itemsOf(p.field("hooks")) {
		count += countHandlers(inline)
	}
	return count
}

// countHandlers counts the handlers in a map of events. An event lists handlers, or groups of them.
func countHandlers(hooks *document.Node) int {
	count := 0
	for _, event := range cmp.Or(hooks.Get("hooks"), hooks).Members {
		for _, item := range event.Value.Items {
			count += max(1, len(itemsOf(item.Get("hooks"))))
		}
	}
	return count
}
