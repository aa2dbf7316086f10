// Package jsonobject compares JSON objects by what they mean, whatever their key order and spelling.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

// Object is the fields of an object, sorted by name. Equal objects are equal slices.
type Object []Field

// Field is one field of an [Object].
type Field struct {
	Name string
	// Value is a text that is the same for equal values, and never empty.
	Value string
}

// Parse returns nil for anything but an object in UTF-8 with no byte order mark.
func Parse(data json.RawMessage) Object {
	source := &syntax.Source{Text: data}
	top, err := source.CheckJSON()
	if err != nil || top < 0 || data[top] != '{' {
		return nil
	}
	// All names and values are cut from one string.
	text, ends := make([]byte, 0, 512), make([]int, 1, 16)
	members, _ := sortedMembers(make([]member, 0, 8), source, top)
	for _, member := range members {
		text = append(text, member.name...)
		ends = append(ends, len(text))
		text, _ = appendCanonical(text, source, member.at)
		ends = append(ends, len(text))
	}
	all, object := string(text), make(Object, len(members))
	for i := range object {
		object[i] = Field{Name: all[ends[2*i]:ends[2*i+1]], Value: all[ends[2*i+1]:ends[2*i+2]]}
	}
	return object
}

// Get returns a field's Value, or "" if the object lacks it.
func (o Object) Get(name string) string {
	if at, found := o.find(name); found {
		return o[at].Value
	}
	return ""
}

func (o Object) find(name string) (at int, found bool) {
	return slices.BinarySearchFunc(o, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
}

// Names returns the fields' names, sorted.
func (o Object) Names() []string {
	names := make([]string, len(o))
	for i, field := range o {
		names[i] = field.Name
	}
	return names
}

// Only returns the named fields that the object has.
func (o Object) Only(names []string) Object {
	only := make(Object, len(o))
	for _, name := range names {
		if at, found := o.find(name); found {
			only[at] = o[at]
		}
	}
	return slices.DeleteFunc(only, func(field Field) bool { return field.Value == "" })
}

// AppendCanonical appends what is the same for equal objects. State files hold hashes of it, so it must never change.
func (o Object) AppendCanonical(to []byte) []byte {
	for _, field := range o {
		to = append(appendSized(to, field.Name), field.Value...)
	}
	return to
}

// Equal reports whether two texts are the same object.
func Equal(a, b json.RawMessage) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	if bytes.Equal(a, b) {
		return true
	}
	first, second := Parse(a), Parse(b)
	return first != nil && second != nil && slices.Equal(first, second)
}
