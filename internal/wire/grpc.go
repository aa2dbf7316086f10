package wire

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// Codec returns gRPC's protobuf codec, which also takes what [Bind] returns.
func Codec() encoding.CodecV2 { return codec{encoding.GetCodecV2(proto.Name)} }

// Bind makes a request or a reply of a message.
func Bind[T any](message *T, fields Fields[T]) any {
	return bound{
		marshal:   func() ([]byte, error) { return Marshal(message, fields) },
		unmarshal: func(data []byte) error { return Unmarshal(data, message, fields) },
	}
}

type bound struct {
	marshal   func() ([]byte, error)
	unmarshal func([]byte) error
}

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if b, ok := message.(bound); ok {
		data, err := b.marshal()
		return mem.BufferSlice{mem.SliceBuffer(data)}, err
	}
	return c.CodecV2.Marshal(message)
}

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	if b, ok := message.(bound); ok {
		return b.unmarshal(data.Materialize())
	}
	return c.CodecV2.Unmarshal(data, message)
}
