// Package jsonobject compares JSON objects by what they mean, whatever their key order and spelling.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Object maps each field of an object to a text that is the same for equal values.
type Object map[string]string

// Parse returns nil for anything but an object.
func Parse(data json.RawMessage) Object {
	node, err := document.Parse("", data, sdk.JSON)
	if err != nil || len(data) == 0 || node.Kind != document.Object {
		return nil
	}
	return fields(node)
}

func fields(node *document.Node) Object {
	object := make(Object, len(node.Members))
	for _, member := range node.Members {
		object[member.Key] = string(appendCanonical(nil, member.Value))
	}
	return object
}

func appendCanonical(out []byte, node *document.Node) []byte {
	text := node.Text
	switch node.Kind {
	case document.Object:
		text = string(fields(node).Canonical())
	case document.Array:
		var items []byte
		for _, item := range node.Items {
			items = appendCanonical(items, item)
		}
		text = string(items)
	case document.Number:
		if number, err := strconv.ParseFloat(text, 64); err == nil && number > -1<<53 && number < 1<<53 {
			text = strconv.FormatFloat(number, 'g', -1, 64)
		}
	}
	return appendSized(append(out, 'a'+byte(node.Kind)), text)
}

func appendSized(out []byte, text string) []byte {
	return append(append(strconv.AppendInt(out, int64(len(text)), 10), ':'), text...)
}

// Names returns the fields' names, sorted.
func (o Object) Names() []string { return slices.Sorted(maps.Keys(o)) }

// Only returns the named fields that the object has.
func (o Object) Only(names []string) Object {
	only := make(Object, len(names))
	for _, name := range names {
		if value, present := o[name]; present {
			only[name] = value
		}
	}
	return only
}

// Canonical is the same for equal objects. State files hold hashes of it, so it must never change.
func (o Object) Canonical() []byte {
	var out []byte
	for _, name := range o.Names() {
		out = append(appendSized(out, name), o[name]...)
	}
	return out
}

// Equal reports whether two texts are the same object.
func Equal(a, b json.RawMessage) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	if bytes.Equal(a, b) {
		return true
	}
	first := Parse(a)
	return first != nil && maps.Equal(first, Parse(b))
}
