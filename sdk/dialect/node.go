package dialect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Nothing changes a node of the file's tree, which is read more than once.

// get follows a key in which a dot leads into a nested object.
func get(node *document.Node, key string) *document.Node {
	for name := range strings.SplitSeq(key, ".") {
		node = node.Get(name)
	}
	return node
}

func isEmpty(node *document.Node) bool {
	return node == nil || node.Kind == document.Null || !isScalar(node) && len(node.Members)+len(node.Items) == 0
}

func isScalar(node *document.Node) bool {
	return node.Kind == document.String || node.Kind == document.Number || node.Kind == document.Bool
}

func isObject(node *document.Node) bool { return node != nil && node.Kind == document.Object }

// shallowCopy returns an object whose members may be changed. Anything else gives an empty one.
func shallowCopy(object *document.Node) *document.Node {
	if !isObject(object) {
		return &document.Node{Kind: document.Object}
	}
	return &document.Node{Kind: document.Object, Line: object.Line, Members: slices.Clone(object.Members)}
}

// put changes an object that is the caller's own, and copies the nested ones that a dot in
// the key leads into. A nil value removes the key, and the objects that this leaves empty.
func put(object *document.Node, key string, value *document.Node) {
	key, rest, isNested := strings.Cut(key, ".")
	if isNested {
		inner := shallowCopy(object.Get(key))
		put(inner, rest, value)
		if value = inner; isEmpty(inner) {
			value = nil
		}
	}
	putMember(object, key, value)
}

// putMember takes a dot in the key as text.
func putMember(object *document.Node, key string, value *document.Node) {
	hasKey := func(member document.Member) bool { return member.Key == key }
	at := slices.IndexFunc(object.Members, hasKey)
	if at < 0 {
		at = len(object.Members)
	} else {
		object.Members = slices.DeleteFunc(object.Members, hasKey)
	}
	if value != nil {
		object.Members = slices.Insert(object.Members, at, document.Member{Key: key, Line: value.Line, Value: value})
	}
}

// overlay returns base with the fields of top over it, at every depth.
func overlay(base, top *document.Node) *document.Node {
	if !isObject(base) || !isObject(top) {
		return top
	}
	base = shallowCopy(base)
	for _, member := range top.Members {
		putMember(base, member.Key, overlay(base.Get(member.Key), member.Value))
	}
	return base
}

// nodePool makes the nodes of one entry after another's in the same memory.
type nodePool []document.Node

func (p *nodePool) keep(node document.Node) *document.Node {
	*p = append(*p, node) // if this moves the pool, earlier nodes stay where they were
	return &(*p)[len(*p)-1]
}

func (p *nodePool) text(text string) *document.Node {
	return p.keep(document.Node{Kind: document.String, Text: text})
}

// toNode builds the types that every entry has itself, which is far quicker than going through JSON.
func (p *nodePool) toNode(value any) (*document.Node, error) {
	switch value := value.(type) {
	case string:
		return p.text(value), nil
	case *document.Node:
		return value, nil
	case []string:
		if value != nil {
			items := make([]*document.Node, len(value))
			for i, item := range value {
				items[i] = p.text(item)
			}
			return p.keep(document.Node{Kind: document.Array, Items: items}), nil
		}
	}
	data, err := json.Marshal(map[string]any{"value": value})
	if err != nil {
		return nil, err
	}
	return document.Parse("", data, sdk.JSON, "value")
}

// sameJSON compares two values, whatever the order of their keys.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}

func canonical(data json.RawMessage) []byte {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return data
	}
	sorted, _ := json.Marshal(value) // what was just decoded can be encoded
	return sorted
}
