package storybook

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk/document"
)

// index is a Storybook's index.json, which it has even without manifests.
type index []entry

type entry struct {
	id, title, name, importPath, exportName string
	isDocs                                  bool
	tags                                    []string
}

// isHidden reports whether an entry is tagged !manifest.
func (e entry) isHidden() bool { return len(e.tags) > 0 && !slices.Contains(e.tags, "manifest") }

func readIndex(node *document.Node) index {
	return readEach(node, func(key string, node *document.Node) entry {
		return entry{
			id: cmp.Or(node.Get("id").String(), key), title: node.Get("title").String(), name: node.Get("name").String(),
			importPath: node.Get("importPath").String(), exportName: node.Get("exportName").String(),
			isDocs: node.Get("type").String() == "docs", tags: node.Get("tags").Strings(),
		}
	})
}

// componentID is the part of a story's id that names its component.
func componentID(storyID string) string {
	id, _, _ := strings.Cut(storyID, "--")
	return id
}

// components groups the stories as a manifest would.
func (entries index) components() []component {
	var components []component
	position := map[string]int{}
	for _, entry := range entries {
		if entry.isDocs {
			continue
		}
		id := componentID(entry.id)
		if _, known := position[id]; !known {
			position[id] = len(components)
			components = append(components, component{id: id, name: path.Base(entry.title)})
		}
		owner := &components[position[id]]
		owner.stories = append(owner.stories, story{id: entry.id, name: entry.name})
	}
	return components
}
