package syntax

import "unicode/utf8"

// JSON returns the value as compact JSON. A key that JSON text repeats is repeated here too.
func (v *Value) JSON() []byte { return v.AppendJSON(make([]byte, 0, v.aboutJSONSize())) }

func (v *Value) aboutJSONSize() int {
	if v.json != nil {
		return v.End - v.At
	}
	size := len(v.Text) + len(`"",`)
	for _, child := range v.children {
		size += len(child.Key) + len(`"":,`) + child.aboutJSONSize()
	}
	return size
}

// AppendJSON appends what [Value.JSON] returns.
func (v *Value) AppendJSON(to []byte) []byte {
	switch {
	case v.json != nil:
		return v.appendJSONText(to)
	case v.Kind == Null:
		return append(to, "null"...)
	case v.Kind == String:
		return AppendQuoted(to, v.Text)
	case v.Kind < Array:
		return append(to, v.Text...)
	}
	opener, closer := v.Brackets()
	to = append(to, opener)
	for i, child := range v.Effective() {
		if i > 0 {
			to = append(to, ',')
		}
		if v.Kind == Object {
			to = append(AppendQuoted(to, child.Key), ':')
		}
		to = child.AppendJSON(to)
	}
	return append(to, closer)
}

func (v *Value) appendJSONText(to []byte) []byte {
	if v.json.compact {
		return append(to, v.json.Text[v.At:v.End]...)
	}
	return v.json.appendCompact(to, v.At, v.End)
}

// Brackets returns those of an array or an object.
func (v *Value) Brackets() (opener, closer byte) {
	if v.Kind == Array {
		return '[', ']'
	}
	return '{', '}'
}

// CompactObject returns a JSON object as [Value.JSON] would, which may be data itself, or nil for anything else.
func CompactObject(data []byte) []byte {
	source := &Source{Text: data}
	switch top, err := source.CheckJSON(); {
	case err != nil || top < 0 || data[top] != '{':
		return nil
	case source.compact:
		return data
	default:
		return source.appendCompact(nil, top, source.SkipJSON(top))
	}
}

// appendCompact copies JSON without its spaces, comments and trailing commas.
func (s *Source) appendCompact(to []byte, at, end int) []byte {
	text, copied := s.Text, at
	for at < end {
		switch text[at] {
		case '"':
			if plain := at + 1 + plainLength(text[at+1:]); text[plain] == '"' {
				at = plain + 1
				continue
			}
			decoded, next := s.JSONString(at)
			to, at, copied = AppendQuoted(append(to, text[copied:at]...), decoded), next, next
		case ' ', '\t', '\r', '\n', '/':
			next := s.SkipJSONSpace(at)
			to, at, copied = append(to, text[copied:at]...), next, next
		case ',':
			next := s.SkipJSONSpace(at + 1)
			if text[next] != '}' && text[next] != ']' {
				at++
			}
			if at < next {
				to, at, copied = append(to, text[copied:at]...), next, next
			}
		default:
			at++
		}
	}
	return append(to, text[copied:end]...)
}

// plainLength counts the first bytes of a text that need no escape.
func plainLength[Text string | []byte](text Text) int {
	for i := range len(text) {
		if b := text[i]; b-' ' > '~'-' ' || b == '"' || b == '\\' {
			return i
		}
	}
	return len(text)
}

// AppendQuoted appends text as a JSON string that TOML and YAML read the same way.
func AppendQuoted(to []byte, text string) []byte {
	plain := plainLength(text)
	to = append(append(to, '"'), text[:plain]...)
	if plain < len(text) {
		to = appendEscaped(to, text[plain:])
	}
	return append(to, '"')
}

func appendEscaped(to []byte, text string) []byte {
	const hex = "0123456789abcdef"
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			to = append(to, '\\', byte(r))
		case r == '\n':
			to = append(to, `\n`...)
		case r == '\r':
			to = append(to, `\r`...)
		case r == '\t':
			to = append(to, `\t`...)
		case r < ' ', r >= 0x7f && r <= 0x9f, r == 0x2028, r == 0x2029, r == 0xfeff, r == 0xfffe, r == 0xffff:
			to = append(to, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			to = utf8.AppendRune(to, r)
		}
	}
	return to
}
