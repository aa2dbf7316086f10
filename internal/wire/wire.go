// Package wire reads and writes protobuf messages straight from plain Go types.
//
// Going through the generated types builds every server twice more at each end of a
// call, which was a fifth of a large run. Here a message is one function that names its
// fields, and serves for both directions. It is not part of the Go API that mcpipe offers.
package wire

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

var errNotUTF8 = errors.New("a string is not valid UTF-8")

// Fields calls one function of this package for each field of a message.
type Fields[T any] func(*Coder, *T)

// Coder is a message on its way to bytes or from them. Decoding calls its [Fields] until
// they have taken all that is there, which is once if the fields come in their order.
type Coder struct {
	// data is the result so far, or the input, of which text is a copy that strings are cut from.
	data     []byte
	text     string
	decoding bool
	met      field
	err      error
}

// field is one field of the input.
type field struct {
	number protowire.Number
	kind   protowire.Type
	varint uint64
	// from and to bound the content of a length-delimited field, and the message around it stops at end.
	from, to, end int
}

// Marshal encodes a message.
func Marshal[T any](message *T, fields Fields[T]) ([]byte, error) {
	c := &Coder{}
	fields(c, message)
	return c.data, c.err
}

// Unmarshal decodes a message, which then shares memory with data. It passes over unknown fields.
func Unmarshal[T any](data []byte, message *T, fields Fields[T]) error {
	c := &Coder{data: data, text: string(data), decoding: true, met: field{to: len(data)}}
	decode(c, message, fields)
	return c.err
}

// decode reads the field that was met as a message.
func decode[T any](c *Coder, message *T, fields Fields[T]) {
	outer := c.met
	c.met = field{to: outer.from, end: outer.to}
	for c.advance(); c.met.number != 0; {
		before := c.met.to
		if fields(c, message); c.met.to == before {
			c.advance() // an unknown field
		}
	}
	c.met = outer
}

// advance meets the next field, or at the end of the message and after an error one with no number.
func (c *Coder) advance() {
	if c.met.to < c.met.end {
		if next := c.next(c.met.to, c.met.end); c.err == nil {
			c.met = next
			return
		}
	}
	c.met.number = 0
}

func (c *Coder) next(at, end int) field {
	f := field{end: end}
	var size int
	if f.number, f.kind, size = protowire.ConsumeTag(c.data[at:end]); size > 0 {
		at += size
		switch rest := c.data[at:end]; f.kind {
		case protowire.VarintType:
			f.varint, size = protowire.ConsumeVarint(rest)
		case protowire.BytesType:
			rest, size = protowire.ConsumeBytes(rest)
			f.from = at + size - len(rest)
		default:
			size = protowire.ConsumeFieldValue(f.number, f.kind, rest)
		}
	}
	if f.to = at + size; size < 0 {
		c.fail(protowire.ParseError(size))
	}
	return f
}

// meets reports whether this field is the one being decoded.
func (c *Coder) meets(number protowire.Number, kind protowire.Type) bool {
	return c.met.number == number && c.met.kind == kind
}

// repeats counts the field that was met, and its like in the rest of the message.
func (c *Coder) repeats() int {
	count := 0
	for f := c.met; c.err == nil; f = c.next(f.to, f.end) {
		if f.number == c.met.number {
			count++
		}
		if f.to == f.end {
			break
		}
	}
	return count
}

// begin starts a nested message, and returns where its content starts.
func (c *Coder) begin(number protowire.Number) int {
	// append's own steps are small for a large slice, and would copy it many times.
	if cap(c.data)-len(c.data) < 1024 {
		c.data = slices.Grow(c.data, len(c.data)+1024)
	}
	c.data = append(protowire.AppendTag(c.data, number, protowire.BytesType), 0)
	return len(c.data)
}

// finish puts a nested message's length in place of the byte that begin kept for it.
func (c *Coder) finish(start int) {
	if length := len(c.data) - start; length < 0x80 {
		c.data[start-1] = byte(length)
		return
	}
	length := protowire.AppendVarint(make([]byte, 0, 10), uint64(len(c.data)-start))
	c.data = slices.Replace(c.data, start-1, start, length...)
}

func (c *Coder) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}
