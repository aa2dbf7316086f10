package edit

import (
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// itemIndex finds children by name in constant time: members by their key, and
// the items of a list by the value of one field.
type itemIndex map[indexKey]map[string]nameUse

type indexKey struct {
	parent *syntax.Value
	field  string
}

// nameUse is the last child that has a name, and how many have it.
type nameUse struct {
	last  *syntax.Value
	count int
}

// find returns the last child of a name, or nil.
func (x itemIndex) find(parent *syntax.Value, nameField, name string) *syntax.Value {
	if nameField == "" {
		return parent.Get(name)
	}
	return x.names(parent, nameField)[name].last
}

// repeats reports whether several children have the name that a patch is for.
func (x itemIndex) repeats(parent *syntax.Value, p *patch) bool {
	return x.names(parent, p.nameField)[p.name].count > 1
}

func (x itemIndex) names(parent *syntax.Value, nameField string) map[string]nameUse {
	names, known := x[indexKey{parent, nameField}]
	if known {
		return names
	}
	names = map[string]nameUse{}
	for _, child := range parent.Children() {
		name := child.Key
		switch {
		case nameField == sdk.ItemIsValue && parent.Kind == syntax.Array:
			name = string(compactJSON(child))
		case nameField != "":
			field := child.Get(nameField)
			if nameField == ItemIsName {
				field = child
			}
			if field == nil || parent.Kind != syntax.Array {
				continue
			}
			name = field.Text
		}
		names[name] = nameUse{child, names[name].count + 1}
	}
	x[indexKey{parent, nameField}] = names
	return names
}
