package storybook

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// The readers go by shape and ignore "v", which has meant both formats.
// They keep the manifest's order, which is the order to show.

type component struct {
	id, name, summary, description, importLine string
	// api is ready Markdown that stands in for props.
	api string
	// problem is why docgen failed.
	problem       string
	tags          []tag
	props         []prop
	stories       []story
	subcomponents []component
	docs          []doc
	// In a split manifest these lead to the rest.
	docgenRef, storiesRef string
}

type tag struct {
	name   string
	values []string
}

type prop struct {
	name, kind, description, fallback string
	optional                          bool
}

type story struct{ id, name, summary, description, snippet, problem string }

type doc struct{ id, name, title, summary, content, problem, ref string }

// parseManifest returns the object under key, or without a key the whole document.
func parseManifest(name string, data []byte, key ...string) (*document.Node, error) {
	const remedy = "Build that Storybook again, or check its URL"
	node, err := document.Parse(name, data, sdk.JSON, key...)
	var diagnostic sdk.Diagnostic
	switch {
	case errors.As(err, &diagnostic):
		return nil, fmt.Errorf("%s is invalid: %s. %s", name, diagnostic.Summary, remedy)
	case err != nil:
		return nil, err
	case node == nil || node.Kind != document.Object:
		return nil, fmt.Errorf("%s is invalid: it has no object %q. %s", name, strings.Join(key, "."), remedy)
	}
	return node, nil
}

// readEach reads the objects in an array, or in an object that has them by id.
func readEach[T any](node *document.Node, read func(key string, node *document.Node) T) []T {
	if node == nil {
		return nil
	}
	items := make([]T, 0, len(node.Items)+len(node.Members))
	for _, item := range node.Items {
		if item.Kind == document.Object {
			items = append(items, read("", item))
		}
	}
	for _, member := range node.Members {
		if member.Value.Kind == document.Object {
			items = append(items, read(member.Key, member.Value))
		}
	}
	return items
}

func readComponents(node *document.Node) []component { return readEach(node, readComponent) }

func readDocs(node *document.Node) []doc { return readEach(node, readDoc) }

func readComponent(key string, node *document.Node) component {
	docgen := cmp.Or(present(node.Get("reactDocgen")), present(node.Get("reactDocgenTypescript")), node.Get("reactComponentMeta"))
	c := component{
		id:            cmp.Or(node.Get("id").String(), key),
		name:          cmp.Or(node.Get("name").String(), key),
		summary:       node.Get("summary").String(),
		description:   node.Get("description").String(),
		importLine:    node.Get("import").String(),
		api:           node.Get("apiDescription").String(),
		problem:       readProblem(node),
		tags:          readTags(node.Get("jsDocTags")),
		props:         readEach(docgen.Get("props"), readProp),
		stories:       readEach(node.Get("stories"), readStory),
		subcomponents: readComponents(node.Get("subcomponents")),
		docs:          readDocs(node.Get("docs")),
		docgenRef:     node.Get("docgen", "$ref").String(),
		storiesRef:    node.Get("stories", "$ref").String(),
	}
	if len(c.tags) == 0 {
		c.tags = readTags(cmp.Or(docgen.Get("tags"), docgen.Get("jsDocTags")))
	}
	return c
}

func present(node *document.Node) *document.Node {
	if node == nil || node.Kind == document.Null {
		return nil
	}
	return node
}

func readTags(node *document.Node) []tag {
	if node == nil {
		return nil
	}
	var tags []tag
	for _, member := range node.Members {
		values := member.Value.Strings()
		if len(values) == 0 {
			values = []string{member.Value.String()}
		}
		tags = append(tags, tag{member.Key, values})
	}
	return tags
}

func readProp(key string, node *document.Node) prop {
	kind := cmp.Or(present(node.Get("tsType")), present(node.Get("flowType")), node.Get("type"))
	return prop{
		name:        cmp.Or(key, node.Get("name").String()),
		kind:        cmp.Or(readType(kind), "any"),
		description: node.Get("description").String(),
		fallback:    node.Get("defaultValue", "value").String(),
		optional:    !node.Get("required").Bool(),
	}
}

// readType prefers the type as it was written. PropTypes have only the choices of an enum or union.
func readType(node *document.Node) string {
	name := node.Get("name").String()
	if name == "enum" || name == "union" {
		choices := readEach(cmp.Or(node.Get("elements"), node.Get("value")), func(_ string, choice *document.Node) string {
			return cmp.Or(choice.Get("value").String(), readType(choice))
		})
		name = cmp.Or(strings.Join(choices, " | "), name)
	}
	return cmp.Or(node.Get("raw").String(), name)
}

func readStory(key string, node *document.Node) story {
	id := cmp.Or(node.Get("id").String(), key)
	return story{
		id: id, name: cmp.Or(node.Get("name").String(), id), summary: node.Get("summary").String(),
		description: node.Get("description").String(), snippet: node.Get("snippet").String(), problem: readProblem(node),
	}
}

func readDoc(key string, node *document.Node) doc {
	return doc{
		id: cmp.Or(node.Get("id").String(), key), name: cmp.Or(node.Get("name").String(), key), title: node.Get("title").String(),
		summary: node.Get("summary").String(), content: node.Get("content").String(), problem: readProblem(node), ref: node.Get("mdx", "$ref").String(),
	}
}

// readProblem leaves out all but a message's first line, after which comes a dump of the source.
func readProblem(node *document.Node) string {
	name := node.Get("error", "name").String()
	message, _, _ := strings.Cut(strings.TrimSpace(node.Get("error", "message").String()), "\n")
	if name != "" && message != "" {
		return name + ": " + message
	}
	return name + message
}

// index stands in for an index.json that cannot be read.
func (c *catalog) index() index {
	var entries index
	for _, component := range c.components {
		for _, story := range component.stories {
			entries = append(entries, entry{id: story.id, title: component.name, name: story.name})
		}
	}
	return entries
}
