package syntax

import (
	"bytes"
	"encoding/json"
)

// SkipJSONSpace passes white space and comments.
func (s *Source) SkipJSONSpace(at int) int {
	for text := s.Text; at < len(text); {
		switch text[at] {
		case ' ', '\t', '\r', '\n':
			at++
		case '/':
			end := s.SkipJSONComment(at)
			if end == at {
				return at
			}
			at = end
		default:
			return at
		}
	}
	return at
}

// SkipJSONComment passes one comment, if one starts here, but not the line end after it.
func (s *Source) SkipJSONComment(at int) int {
	switch rest := s.Text[at:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		return s.LineEnd(at)
	case bytes.HasPrefix(rest, []byte("/*")):
		if length := bytes.Index(rest[2:], []byte("*/")); length >= 0 {
			return at + length + 4
		}
	}
	return at
}

// SkipJSON returns the end of the value that starts at an offset.
func (s *Source) SkipJSON(at int) int {
	if s.Text[at] == '"' {
		return s.skipString(at)
	}
	end, _ := s.MeasureJSON(at)
	return end
}

// MeasureJSON returns the end of a value, and about how many values it holds.
func (s *Source) MeasureJSON(at int) (end, values int) {
	text := s.Text
	if text[at] != '{' && text[at] != '[' && text[at] != '"' {
		return s.skipWord(at), 0
	}
	for depth := 0; ; at++ {
		switch text[at] {
		case '"':
			at = s.skipString(at) - 1
		case '{', '[':
			depth, values = depth+1, values+1
		case '}', ']':
			depth--
		case ',':
			values++
		case '/':
			at = s.SkipJSONComment(at) - 1
		}
		if depth == 0 {
			return at + 1, values
		}
	}
}

func (s *Source) skipString(at int) int {
	text := s.Text
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

// skipWord passes what may be a number, true, false or null.
func (s *Source) skipWord(at int) int {
	for ; at < len(s.Text); at++ {
		b := s.Text[at]
		if (b < '0' || b > '9') && (b|0x20 < 'a' || b|0x20 > 'z') && b != '-' && b != '+' && b != '.' {
			break
		}
	}
	return at
}

// WalkJSON visits what the object or array at an offset holds, and returns its
// end. visit gets the offsets of a key and its value, which are the same in an
// array, and returns the end of that value.
func (s *Source) WalkJSON(at int, visit func(key, value int) int) int {
	object := s.Text[at] == '{'
	for at = s.SkipJSONSpace(at + 1); s.Text[at] != '}' && s.Text[at] != ']'; {
		value := at
		if object {
			colon := s.SkipJSONSpace(s.skipString(at))
			value = s.SkipJSONSpace(colon + 1)
		}
		if at = s.SkipJSONSpace(visit(at, value)); s.Text[at] == ',' {
			at = s.SkipJSONSpace(at + 1)
		}
	}
	return at + 1
}

// JSONBytes decodes the string at an offset, and returns its end too. The result may share memory with the text.
func (s *Source) JSONBytes(at int) (text []byte, end int) {
	end = s.skipString(at)
	quoted := s.Text[at:end]
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], end
	}
	var decoded string
	_ = json.Unmarshal(quoted, &decoded) // CheckJSON passed it
	return []byte(decoded), end
}

// JSONString is [Source.JSONBytes] for a string that is to be kept.
func (s *Source) JSONString(at int) (text string, end int) {
	decoded, end := s.JSONBytes(at)
	return string(decoded), end
}

// JSONScalar returns the kind of the value at an offset, and the text and end of a scalar.
func (s *Source) JSONScalar(at int) (kind Kind, text string, end int) {
	switch s.Text[at] {
	case '{':
		return Object, "", 0
	case '[':
		return Array, "", 0
	case '"':
		text, end = s.JSONString(at)
		return String, text, end
	case 'n':
		return Null, "", s.skipWord(at)
	case 't', 'f':
		kind = Bool
	default:
		kind = Number
	}
	end = s.skipWord(at)
	return kind, string(s.Text[at:end]), end
}

// FindJSON follows keys from the value at an offset, the last of equal keys
// winning. It returns -1 where they lead nowhere.
func (s *Source) FindJSON(at int, keys ...string) int {
	for _, wanted := range keys {
		if at < 0 || s.Text[at] != '{' {
			return -1
		}
		found := -1
		s.WalkJSON(at, func(key, value int) int {
			if name, _ := s.JSONBytes(key); string(name) == wanted {
				found = value
			}
			return s.SkipJSON(value)
		})
		at = found
	}
	return at
}
