package jsonrpc

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/internal/jsonobject"
)

// Object is a JSON object whose members stay as they were written.
type Object map[string]json.RawMessage

// IsAbsent reports whether a value is missing or null.
func IsAbsent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// ParseObject reads an object. An absent value gives an empty one, and so does any error.
func ParseObject(data json.RawMessage) (Object, error) {
	if IsAbsent(data) {
		return Object{}, nil
	}
	var object Object
	if err := json.Unmarshal(data, &object); err != nil || object == nil {
		return Object{}, err
	}
	return object, nil
}

// Fields returns the members of an object, and none for any other value.
func Fields(data json.RawMessage) Object {
	object, _ := ParseObject(data)
	return object
}

// Text returns a member that is a string, or "".
func (o Object) Text(key string) string {
	var text string
	if !o.Has(key) || json.Unmarshal(o[key], &text) != nil {
		return ""
	}
	return text
}

// Object returns a member that is an object, or an empty one.
func (o Object) Object(key string) Object { return Fields(o[key]) }

// Has reports whether a member is there and not null.
func (o Object) Has(key string) bool { return !IsAbsent(o[key]) }

// With returns a copy in which one member is set.
func (o Object) With(key string, value json.RawMessage) Object {
	changed := make(Object, len(o)+1)
	maps.Copy(changed, o)
	changed[key] = value
	return changed
}

// JSON encodes the object without scanning its values again. Members with no value are left out.
func (o Object) JSON() json.RawMessage {
	data := []byte{'{'}
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if len(o[key]) == 0 {
			continue
		}
		if len(data) > 1 {
			data = append(data, ',')
		}
		data = append(data, Marshal(key)...)
		data = append(data, ':')
		data = append(data, o[key]...)
	}
	return append(data, '}')
}

// Array encodes a list of values without scanning them again.
func Array(items [][]byte) json.RawMessage {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// Marshal is [jsonobject.Marshal].
func Marshal(value any) json.RawMessage { return jsonobject.Marshal(value) }

// DeleteModernMeta removes from a _meta the keys that revision 2026-07-28 repeats in every request.
func DeleteModernMeta(meta Object) {
	for _, key := range []string{mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities, mcp.MetaKeyLogLevel} {
		delete(meta, key)
	}
}
