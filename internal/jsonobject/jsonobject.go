// Package jsonobject compares and hashes JSON objects field by field, whatever their key order and spelling.
// It also encodes JSON without escaping HTML.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// Object is the fields of an object, sorted by name. Equal objects are equal slices.
type Object []Field

// Field is one field of an [Object].
type Field struct {
	Name string
	// Value is the value's canonical form, which is never empty.
	Value string
}

// Parse returns nil for anything but an object in UTF-8 with no byte order mark.
func Parse(data json.RawMessage) Object {
	value := parse(data)
	if value == nil {
		return nil
	}
	members := value.Sorted()
	object := make(Object, len(members))
	canonical := make([]byte, 0, 256)
	for i, member := range members {
		canonical = member.AppendCanonical(canonical[:0])
		object[i] = Field{Name: member.Key, Value: string(canonical)}
	}
	return object
}

func parse(data json.RawMessage) *syntax.Value {
	value, err := (&syntax.Source{Text: data}).Parse(sdk.JSON)
	if err != nil || value.Kind != syntax.Object || value.Form == syntax.Unplaced { // blank text is Unplaced
		return nil
	}
	return value
}

// Get returns a field's Value, or "" if the object lacks it.
func (o Object) Get(name string) string {
	if at := slices.IndexFunc(o, func(field Field) bool { return field.Name == name }); at >= 0 {
		return o[at].Value
	}
	return ""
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
	return slices.DeleteFunc(slices.Clone(o), func(field Field) bool { return !slices.Contains(names, field.Name) })
}

// AppendCanonical appends the form that equal objects share. State files hold hashes of it, so it must never change.
func (o Object) AppendCanonical(to []byte) []byte {
	for _, field := range o {
		to = syntax.AppendSized(to, field.Name)
		to = append(to, field.Value...)
	}
	return to
}

// Equal reports whether two texts are the same object.
func Equal(a, b json.RawMessage) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	return bytes.Equal(a, b) || syntax.Equal(parse(a), parse(b))
}

// Marshal encodes a value that always has a JSON form, and panics on any other.
// It does not escape HTML, so that text passes through as it was written.
func Marshal(value any) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
