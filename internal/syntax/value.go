package syntax

import (
	"bytes"
	"slices"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Form is the way a [Value] is written.
type Form uint8

// The forms.
const (
	// Flow is a scalar or a pair of brackets.
	Flow Form = iota
	// Block is an indented YAML collection. At follows the colon or dash before it.
	Block
	// Section is a TOML table with a header. End is that of its last key's value.
	Section
	// Implied is a TOML table or array that only the headers below it spell out.
	Implied
	// Dotted is a TOML table made by dotted keys.
	Dotted
	// Unplaced has no text of its own to change: a YAML alias or merged key, say.
	Unplaced
)

// Value is one value of a file and its place in the text.
type Value struct {
	// Key is the value's key in its object.
	Key string
	// Text is a string's content, "true" or "false", or a number as JSON spells it.
	Text string
	// Start is the offset of the key or list dash, At that of the value, and End follows the value.
	Start, At, End int
	// Line is that of Start.
	Line int
	Kind Kind
	Form Form
	// Merged marks a YAML member that a << key brought in.
	Merged bool
	// distinct says that no key is repeated.
	distinct bool

	children []*Value
	// merges are the << keys of a YAML mapping.
	merges []*Value
	byKey  map[string]*Value
	// json is set on a JSON collection, whose children are built when first asked for.
	json *Source
}

// NewCollection returns an object or array that is in no file. An object's keys must be distinct.
func NewCollection(kind Kind, children []*Value) *Value {
	return &Value{Kind: kind, Form: Unplaced, children: children, distinct: true}
}

// Children returns the items of an array or the members of an object, duplicates included.
func (v *Value) Children() []*Value {
	if v == nil {
		return nil
	}
	if v.json != nil && v.children == nil {
		v.expandJSON()
	}
	return v.children
}

// Get returns the last member that has a key, or nil.
func (v *Value) Get(key string) *Value {
	const worthIndexing = 16
	if v == nil || v.Kind != Object {
		return nil
	}
	children := v.Children()
	if len(children) < worthIndexing {
		for _, child := range slices.Backward(children) {
			if child.Key == key {
				return child
			}
		}
		return nil
	}
	if v.byKey == nil {
		v.byKey = make(map[string]*Value, len(children))
		for _, child := range children {
			v.byKey[child.Key] = child
		}
	}
	return v.byKey[key]
}

// Effective returns the children without the members that a later one of the same key hides.
func (v *Value) Effective() []*Value {
	hidden := func(child *Value) bool { return v.Kind == Object && v.Get(child.Key) != child }
	if v.distinct || !slices.ContainsFunc(v.Children(), hidden) {
		return v.Children()
	}
	return slices.DeleteFunc(slices.Clone(v.children), hidden)
}

// SameJSON reports whether both are JSON collections that differ in layout at most, without building either.
func (v *Value) SameJSON(other *Value) bool {
	switch {
	case v.json == nil || other.json == nil:
		return false
	case bytes.Equal(v.json.Text[v.At:v.End], other.json.Text[other.At:other.End]):
		return true
	}
	return bytes.Equal(v.appendJSONText(make([]byte, 0, 512)), other.appendJSONText(make([]byte, 0, 512)))
}

func (v *Value) add(child *Value) *Value {
	v.children = append(v.children, child)
	if v.byKey != nil {
		v.byKey[child.Key] = child
	}
	return child
}

// parseJSON returns the top value, which is an [Unplaced] object if the text has none.
func (s *Source) parseJSON() (*Value, error) {
	top, err := s.CheckJSON()
	if err != nil {
		return nil, err
	}
	if top < 0 {
		return NewCollection(Object, nil), nil
	}
	value := s.jsonValue(top, top)
	value.Line = s.Line(top)
	return value, nil
}

func (s *Source) jsonValue(key, at int) *Value {
	v := &Value{Start: key, At: at}
	if key != at {
		v.Key, _ = s.JSONString(key)
	}
	switch v.Kind, v.Text, v.End = s.JSONScalar(at); {
	case v.Kind < Array:
	case at == 0 && s.compact:
		v.json, v.End = s, len(s.Text)
	default:
		v.json, v.End = s, s.SkipJSON(at)
	}
	return v
}

func (v *Value) expandJSON() {
	s, previous := v.json, v
	s.WalkJSON(v.At, func(key, at int) int {
		child := v.add(s.jsonValue(key, at))
		child.Line = previous.Line + s.countBreaks(previous.Start, key)
		previous = child
		return child.End
	})
}
