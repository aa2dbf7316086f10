package dialect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// The functions here never change a node: the file's tree is read more than once.

func splitKey(key string) []string { return strings.Split(key, ".") }

func isEmpty(node *document.Node) bool {
	return node == nil || node.Kind == document.Null || !isScalar(node) && len(node.Members)+len(node.Items) == 0
}

func isScalar(node *document.Node) bool {
	return node.Kind == document.String || node.Kind == document.Number || node.Kind == document.Bool
}

func isObject(node *document.Node) bool { return node != nil && node.Kind == document.Object }

// with returns the object with a value at the path. A nil value removes the
// key, and the objects on the way that this leaves empty.
func with(object *document.Node, path []string, value *document.Node) *document.Node {
	changed := document.Node{Kind: document.Object}
	if isObject(object) {
		changed.Line, changed.Members = object.Line, append(make([]document.Member, 0, len(object.Members)+1), object.Members...)
	}
	if len(path) > 1 {
		if value = with(object.Get(path[0]), path[1:], value); isEmpty(value) {
			value = nil
		}
	}
	hasKey := func(member document.Member) bool { return member.Key == path[0] }
	at := slices.IndexFunc(changed.Members, hasKey)
	changed.Members = slices.DeleteFunc(changed.Members, hasKey)
	if at < 0 {
		at = len(changed.Members)
	}
	if value != nil {
		changed.Members = slices.Insert(changed.Members, at, document.Member{Key: path[0], Line: value.Line, Value: value})
	}
	return &changed
}

// overlay returns base with the fields of top over it, at every depth.
func overlay(base, top *document.Node) *document.Node {
	if !isObject(base) || !isObject(top) {
		return top
	}
	for _, member := range top.Members {
		base = with(base, []string{member.Key}, overlay(base.Get(member.Key), member.Value))
	}
	return base
}

func textNode(text string) *document.Node { return &document.Node{Kind: document.String, Text: text} }

// toNode builds the types that every entry has itself, which is far quicker than going through JSON.
func toNode(value any) (*document.Node, error) {
	switch value := value.(type) {
	case string:
		return textNode(value), nil
	case *document.Node:
		return value, nil
	case []string:
		if value != nil {
			list := &document.Node{Kind: document.Array, Items: make([]*document.Node, len(value))}
			for i, item := range value {
				list.Items[i] = textNode(item)
			}
			return list, nil
		}
	case map[string]string:
		if value != nil {
			object := &document.Node{Kind: document.Object, Members: make([]document.Member, 0, len(value))}
			for key, item := range value {
				object.Members = append(object.Members, document.Member{Key: key, Value: textNode(item)})
			}
			slices.SortFunc(object.Members, func(a, b document.Member) int { return strings.Compare(a.Key, b.Key) })
			return object, nil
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
