package gateway

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/mend"
	"github.com/mcpipe/mcpipe/core/mcp/probe"
)

// item is a tool, prompt, resource or template, as clients see it.
type item struct {
	server string
	// name is the server's own name or URI for it.
	name      string
	offeredAs string
	json      json.RawMessage
	visible   visibility

	// wrapped stands in for json with an older client, if the tool's output schema is no object.
	wrapped json.RawMessage
	// typed does so if that schema has no type and the server is an older one too, whose output is an object anyway.
	typed json.RawMessage
	// headers are the arguments that an HTTP client must repeat in headers.
	headers   []mcp.ParamHeaderBinding
	opensPage bool
	needsTask bool
}

// offer is what clients get of one listing. It is never changed.
type offer struct {
	items []item
	// names maps the offered name or URI to the server's own, and positions that to its place in items.
	names     map[string]string
	positions map[string]int
	// withheld holds the offered names of tools that were changed or added since the server was pinned.
	withheld  []string
	templates []*uritemplate.Template
	hasPages  bool
}

// makeOffer applies the filter, the pins and the prefix to what a server listed.
func (m *Manager) makeOffer(server Server, of kind, listed []json.RawMessage) offer {
	made := offer{names: make(map[string]string, len(listed)), positions: make(map[string]int, len(listed))}
	var found probe.Pins
	if of == tools && server.pinned() {
		found = fingerprints(listed)
	}
	for _, data := range listed {
		fields := jsonrpc.Fields(data)
		name := fields.Text(of.key())
		if _, repeated := made.positions[name]; repeated || name == "" || of == tools && !server.Offers(name) {
			continue
		}
		offeredAs := m.offeredNames(server.Name, of, name)
		if found != nil && found[name] != server.Pins[name] {
			m.warnOnce("a tool was changed or added since the server was pinned, and is withheld until `mcpipe probe --pin` accepts it",
				"server", server.Name, "tool", name, "fingerprint", found[name])
			made.withheld = append(made.withheld, offeredAs...)
			continue
		}
		offered := item{server: server.Name, name: name, offeredAs: offeredAs[0], json: data, visible: visibility{model: true}}
		if !m.transparent && !m.rewrite(&offered, of, fields) {
			continue
		}
		if of == tools {
			offered.readTool(fields)
		}
		made.add(offered, of, offeredAs)
	}
	return made
}

// offeredNames returns the name to list, and then any other that is accepted.
func (m *Manager) offeredNames(server string, of kind, name string) []string {
	switch {
	case m.transparent:
	case of == resources || of == templates:
		return []string{pageURI(server, name), name}
	case m.options.NoPrefix:
	case of == tools && m.options.ShortNames && !m.options.Search:
		return []string{fittedName(server, name, maxShortName), qualifiedName(server, name)}
	default:
		return []string{qualifiedName(server, name)}
	}
	return []string{name}
}

// rewrite mends and renames an item and its fields for the gateway's list, and reports whether it can be listed.
func (m *Manager) rewrite(i *item, of kind, fields jsonrpc.Object) bool {
	mended := of.mend(fields)
	if len(mended.Faults) > 0 {
		outcome := "mended"
		if mended.Fields == nil {
			outcome = "withheld"
		}
		m.warnOnce("a listed item breaks the specification, and is "+outcome, "server", i.server, "name", i.name, "fields", strings.Join(mended.Faults, ", "))
	}
	if mended.Fields == nil {
		return false
	}
	i.opensPage = of == tools && renamePageInMeta(i.server, fields)
	fields[of.key()] = jsonrpc.Marshal(i.offeredAs)
	i.json = fields.JSON()
	return true
}

// readTool notes what a tool's definition means for its calls.
func (i *item) readTool(fields jsonrpc.Object) {
	i.visible = visibilityOf(fields)
	i.needsTask = fields.Object("execution").Text("taskSupport") == "required"
	if schema := fields["outputSchema"]; mend.NeedsWrapping(schema) {
		i.wrapped = fields.With("outputSchema", mend.WrapSchema(schema)).JSON()
		if root := jsonrpc.Fields(schema); !root.Has("type") {
			i.typed = fields.With("outputSchema", root.With("type", jsonrpc.Marshal("object")).JSON()).JSON()
		}
	}
	if schema := fields["inputSchema"]; bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		i.headers = mcp.ExtractParamHeaderBindings(&mcp.Tool{RawInputSchema: schema})
	}
}

func (o *offer) add(offered item, of kind, names []string) {
	o.positions[offered.name] = len(o.items)
	o.items = append(o.items, offered)
	o.hasPages = o.hasPages || offered.opensPage
	for _, name := range names {
		o.names[name] = offered.name
	}
	if of == templates {
		if template, err := uritemplate.New(offered.name); err == nil {
			o.templates = append(o.templates, template)
		}
	}
}

// item finds an item by the server's own name for it.
func (o offer) item(name string) (item, bool) {
	at, listed := o.positions[name]
	if !listed {
		return item{}, false
	}
	return o.items[at], true
}

func fingerprints(listed []json.RawMessage) probe.Pins {
	found := probe.Pins{}
	for _, data := range listed {
		probe.AddPin(found, jsonrpc.Fields(data).Text("name"), data)
	}
	return found
}

func (o offer) equals(other offer) bool {
	return slices.EqualFunc(o.items, other.items, func(a, b item) bool { return bytes.Equal(a.json, b.json) })
}

// covers reports whether a URI is listed, or fits a template.
func (o offer) covers(uri string) bool {
	_, listed := o.names[uri]
	return listed || slices.ContainsFunc(o.templates, func(t *uritemplate.Template) bool { return t.Regexp().MatchString(uri) })
}

func (o offer) hasScheme(scheme string) bool {
	return slices.ContainsFunc(o.items, func(i item) bool { return strings.HasPrefix(i.offeredAs, scheme+":") })
}
