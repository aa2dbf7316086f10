package edit

import (
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

// tomlStyle writes new TOML.
type tomlStyle struct {
	flow flowStyle
	// headerIndent and keyIndent start the lines of a new table.
	headerIndent, keyIndent string
}

func newTOMLStyle() tomlStyle {
	return tomlStyle{flow: flowStyle{colon: " = ", gap: " ", padding: " ", appendKey: appendTOMLKey}}
}

func appendTOMLKey(to []byte, key string) []byte {
	if key != "" && !strings.ContainsFunc(key, needsTOMLQuotes) {
		return append(to, key...)
	}
	return syntax.AppendQuoted(to, key)
}

func needsTOMLQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

func (s tomlStyle) path(keys []string) string {
	spelled := make([]string, len(keys))
	for i, key := range keys {
		spelled[i] = s.flow.key(key)
	}
	return strings.Join(spelled, ".")
}

// entry writes a child of the table or array at parent as a section, after a blank line.
func (s tomlStyle) entry(parent []string, v *syntax.Value, keyed bool) string {
	if !keyed {
		return s.section("[["+s.path(parent)+"]]", parent, v.Effective())
	}
	path := append(slices.Clip(parent), v.Key)
	return s.section("["+s.path(path)+"]", path, v.Effective())
}

func (s tomlStyle) section(header string, path []string, fields []*syntax.Value) string {
	var keys, tables strings.Builder
	for _, field := range fields {
		if s.needsSection(field) {
			tables.WriteString(s.entry(path, field, true))
		} else {
			keys.WriteString(s.keyLine(s.keyIndent, nil, field))
		}
	}
	return "\n\n" + s.headerIndent + header + keys.String() + tables.String()
}

// needsSection reports whether a field is a table too long for one line.
func (s tomlStyle) needsSection(v *syntax.Value) bool {
	return v.Kind == syntax.Object && len(v.Children()) > 0 && len(s.flow.appendChild(nil, v, true)) > lineWidth
}

// keyLine writes a key and its value after a line break. dotted are the keys before its own.
func (s tomlStyle) keyLine(indent string, dotted []string, v *syntax.Value) string {
	key := s.path(append(slices.Clip(dotted), v.Key)) + s.flow.colon
	return "\n" + indent + key + s.value(v, indent, len(key))
}

func (s tomlStyle) value(v *syntax.Value, indent string, keyWidth int) string {
	text := s.flow.value(v)
	if v.Kind != syntax.Array || len(v.Children()) < 2 || len(indent)+keyWidth+len(text) <= lineWidth {
		return text
	}
	var lines strings.Builder
	for _, item := range v.Children() {
		lines.WriteString(indent + defaultIndent + s.flow.value(item) + ",\n")
	}
	return "[\n" + lines.String() + indent + "]"
}
