package wire

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// An item takes two bytes on the wire and hundreds in memory, so a message's size alone is no bound.
const mostItems = 1 << 20

// Number is a field's number in its message.
type Number = protowire.Number

// Text is a string field.
func Text[T ~string](c *Coder, number Number, text *T) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		*text = T(c.takeText())
	}
	if !c.decoding && *text != "" {
		c.putText(number, string(*text))
	}
}

// OptionalText is a string field that may be present and empty.
func OptionalText(c *Coder, number Number, text **string) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		*text = new(c.takeText())
	}
	if !c.decoding && *text != nil {
		c.putText(number, **text)
	}
}

// Texts is a repeated string field.
func Texts(c *Coder, number Number, texts *[]string) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		*texts = append(*texts, c.takeText())
	}
	if !c.decoding {
		for _, text := range *texts {
			c.putText(number, text)
		}
	}
}

// WrappedTexts is a message of one repeated string, which tells a nil list from an empty one.
func WrappedTexts(c *Coder, number Number, texts *[]string) {
	if c.meets(number, protowire.BytesType) && *texts == nil {
		*texts = []string{}
	}
	Message(c, number, texts, *texts != nil, func(c *Coder, texts *[]string) { Texts(c, 1, texts) })
}

func (c *Coder) takeText() string { return c.checked(c.text[c.met.from:c.met.to]) }

func (c *Coder) putText(number Number, text string) {
	c.data = protowire.AppendString(protowire.AppendTag(c.data, number, protowire.BytesType), c.checked(text))
}

func (c *Coder) checked(text string) string {
	if !utf8.ValidString(text) {
		c.fail(errNotUTF8)
	}
	return text
}

// Bytes is a bytes field.
func Bytes[T ~[]byte](c *Coder, number Number, data *T) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		*data = slices.Clip(c.data[c.met.from:c.met.to])
	}
	if !c.decoding && len(*data) > 0 {
		c.data = protowire.AppendBytes(protowire.AppendTag(c.data, number, protowire.BytesType), *data)
	}
}

// Int is an int32 or int64 field.
func Int[T ~int | ~int64](c *Coder, number Number, value *T) { Scaled(c, number, value, 1) }

// Scaled is an int64 field that counts units.
func Scaled[T ~int | ~int64](c *Coder, number Number, value *T, unit T) {
	for ; c.meets(number, protowire.VarintType); c.advance() {
		*value = T(c.met.varint) * unit
	}
	if !c.decoding && *value != 0 {
		c.putVarint(number, uint64(*value/unit))
	}
}

// Bool is a bool field.
func Bool(c *Coder, number Number, value *bool) {
	for ; c.meets(number, protowire.VarintType); c.advance() {
		*value = c.met.varint != 0
	}
	if !c.decoding && *value {
		c.putVarint(number, 1)
	}
}

// Enum is an enum field with its names in the order of their numbers.
// A number that has no name, such as one from a later protocol, gives unknown.
func Enum[T ~string](c *Coder, number Number, value *T, unknown T, names ...T) {
	for ; c.meets(number, protowire.VarintType); c.advance() {
		if *value = unknown; c.met.varint < uint64(len(names)) {
			*value = cmp.Or(names[c.met.varint], unknown)
		}
	}
	if !c.decoding {
		if at := slices.Index(names, *value); at > 0 {
			c.putVarint(number, uint64(at))
		}
	}
}

func (c *Coder) putVarint(number Number, value uint64) {
	c.data = protowire.AppendVarint(protowire.AppendTag(c.data, number, protowire.VarintType), value)
}

// Message is a message field that is written if present says so.
func Message[T any](c *Coder, number Number, message *T, present bool, fields Fields[T]) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		decode(c, message, fields)
	}
	if !c.decoding && present {
		start := c.begin(number)
		fields(c, message)
		c.finish(start)
	}
}

// Optional is a message field that is nil when absent.
func Optional[T any](c *Coder, number Number, message **T, fields Fields[T]) {
	if c.meets(number, protowire.BytesType) && *message == nil {
		*message = new(T)
	}
	Message(c, number, *message, *message != nil, fields)
}

// List is a repeated message field. Decoding starts each item as blank, which holds the values of absent fields.
func List[S ~[]T, T any](c *Coder, number Number, list *S, blank T, fields Fields[T]) {
	for ; c.meets(number, protowire.BytesType); c.advance() {
		if *list == nil {
			*list = make(S, 0, min(c.repeats(), mostItems))
		}
		if len(*list) == mostItems {
			c.fail(fmt.Errorf("a list has more than the limit of %d items", mostItems))
			continue
		}
		*list = append(*list, blank)
		decode(c, &(*list)[len(*list)-1], fields)
	}
	if !c.decoding {
		for i := range *list {
			Message(c, number, &(*list)[i], true, fields)
		}
	}
}

// Map is a map field with string keys. value is the function for a field of the values' type.
func Map[T any](c *Coder, number Number, items *map[string]T, value func(*Coder, Number, *T)) {
	if !c.meets(number, protowire.BytesType) && (c.decoding || len(*items) == 0) {
		return
	}
	var key string
	item := new(T)
	fields := func(c *Coder, item *T) {
		Text(c, 1, &key)
		value(c, 2, item)
	}
	if !c.decoding {
		for key, *item = range *items {
			Message(c, number, item, true, fields)
		}
		return
	}
	if *items == nil {
		*items = map[string]T{}
	}
	for ; c.meets(number, protowire.BytesType); c.advance() {
		var blank T
		key, *item = "", blank
		decode(c, item, fields)
		(*items)[key] = *item
	}
}
