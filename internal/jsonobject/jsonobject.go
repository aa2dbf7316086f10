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
	scratch := make([]byte, 0, 256)
	for _, member := range node.Members {
		object[member.Key] = string(appendCanonical(scratch, member.Value))
	}
	return object
}

func appendCanonical(out []byte, node *document.Node) []byte {
	text := node.Text
	switch node.Kind {
	case document.Object:
		text = string(fields(node).Canonical())
	case document.Array:
		items := make([]byte, 0, 32*len(node.Items))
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
func (o Object) Names() []string {
	names := slices.AppendSeq(make([]string, 0, len(o)), maps.Keys(o))
	slices.Sort(names)
	return names
}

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
	size := 0
	for name, value := range o {
		size += len(name) + len(value) + len("99:")
	}
	out := make([]byte, 0, size)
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
