package jsonobject

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

// member is a key, and the offset of its value.
type member struct {
	name []byte
	at   int
}

// sortedMembers appends those of the object at an offset, the last of equal keys winning, and returns its end.
func sortedMembers(members []member, source *syntax.Source, at int) (_ []member, end int) {
	end = source.WalkJSON(at, func(key, value int) int {
		name, _ := source.JSONBytes(key)
		members = append(members, member{name, value})
		return source.SkipJSON(value)
	})
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	return slices.CompactFunc(members, func(a, b member) bool { return bytes.Equal(a.name, b.name) }), end
}

// appendCanonical appends the value at an offset as a letter for its kind, a length and its content, and returns its end.
func appendCanonical(to []byte, source *syntax.Source, at int) (_ []byte, end int) {
	if source.Text[at] == '"' {
		text, end := source.JSONBytes(at)
		return appendSized(append(to, 'a'+byte(syntax.String)), text), end
	}
	kind, text, end := source.JSONScalar(at)
	to = append(to, 'a'+byte(kind))
	start := len(to)
	switch kind {
	case syntax.Object:
		var members []member
		members, end = sortedMembers(make([]member, 0, 8), source, at)
		for _, member := range members {
			to, _ = appendCanonical(appendSized(to, member.name), source, member.at)
		}
	case syntax.Array:
		end = source.WalkJSON(at, func(_, item int) (end int) {
			to, end = appendCanonical(to, source, item)
			return end
		})
	case syntax.Number:
		if number, err := strconv.ParseFloat(text, 64); err == nil && number > -1<<53 && number < 1<<53 {
			text = strconv.FormatFloat(number, 'g', -1, 64)
		}
	}
	to = append(to, text...)
	return slices.Insert(to, start, appendSize(make([]byte, 0, 16), len(to)-start)...), end
}

func appendSized[Text string | []byte](to []byte, text Text) []byte {
	return append(appendSize(to, len(text)), text...)
}

func appendSize(to []byte, size int) []byte {
	return append(strconv.AppendInt(to, int64(size), 10), ':')
}
