package sdk

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// fill sets every field of a Go value. A text field gets its own name, so that swapped fields show.
func fill(value reflect.Value, name string) {
	samples := []any{KindEmitter, Warning, PartInput, 3 * time.Second, true, 7}
	for _, sample := range samples {
		if value.Type() == reflect.TypeOf(sample) {
			value.Set(reflect.ValueOf(sample))
			return
		}
	}
	switch value.Kind() {
	case reflect.Struct:
		for field, member := range value.Fields() {
			fill(member, strings.ToLower(field.Name))
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), name)
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		fill(item, name)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.ValueOf("key"), item)
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			value.SetBytes([]byte(name))
			return
		}
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), name)
	default:
		value.SetString(name) // It panics for a new enum or number type: add one to the samples.
	}
}

// wantFilled checks that a message made from a filled value has every field, under the same name.
func wantFilled(t *testing.T, message protoreflect.Message) {
	t.Helper()
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Name() == "dependencies" {
			continue // Serve records them, and the host reads them from the message.
		}
		if !message.Has(field) {
			t.Errorf("%s is never set", field.FullName())
			continue
		}
		value := message.Get(field)
		if field.IsList() {
			value = value.List().Get(0)
		} else if field.IsMap() {
			value = value.Map().Get(protoreflect.ValueOf("key").MapKey())
		}
		want := strings.ReplaceAll(string(field.Name()), "_", "")
		if field.FullName() == "mcpipe.plugin.v1.ToolList.names" {
			want = "tools"
		}
		switch got := value.Interface().(type) {
		case protoreflect.Message:
			wantFilled(t, got)
		case string, []byte:
			if fmt.Sprintf("%s", got) != want {
				t.Errorf("%s holds the Go field %s", field.FullName(), got)
			}
		}
	}
}

func wantRoundTrip[T any, M proto.Message](t *testing.T, sent T, toProto func(T) M, fromProto func(M) T) {
	t.Helper()
	message := toProto(sent)
	data, err := proto.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	decoded := message.ProtoReflect().New().Interface().(M)
	if err := proto.Unmarshal(data, decoded); err != nil {
		t.Fatal(err)
	}
	if received := fromProto(decoded); !reflect.DeepEqual(sent, received) {
		t.Errorf("sent     %+v\nreceived %+v", sent, received)
	}
}

func wantAllFieldsCarried[T any, M proto.Message](t *testing.T, toProto func(T) M, fromProto func(M) T) {
	t.Helper()
	var filled T
	fill(reflect.ValueOf(&filled).Elem(), "")
	wantFilled(t, toProto(filled).ProtoReflect())
	wantRoundTrip(t, filled, toProto, fromProto)
}

func TestEveryFieldIsCarried(t *testing.T) {
	wantAllFieldsCarried(t, descriptionToProto, descriptionFromProto)
	wantAllFieldsCarried(t, loadRequestToProto, loadRequestFromProto)
	wantAllFieldsCarried(t, loadResultToProto, loadResultFromProto)
	wantAllFieldsCarried(t, emitRequestToProto, emitRequestFromProto)
	wantAllFieldsCarried(t, emitResultToProto, emitResultFromProto)
}

func TestEmptyStaysApartFromAbsent(t *testing.T) {
	sent := LoadResult{Servers: []Server{
		{},
		{Tools: []string{}, OAuth: &OAuth{}, Args: []Value{nil, VariableOr("A", ""), nil}, Env: map[string]Value{"": nil}, Forward: []string{""}},
	}}
	wantRoundTrip(t, sent, loadResultToProto, loadResultFromProto)
}

func TestEnumsKeepTheirNames(t *testing.T) {
	check := func(sent fmt.Stringer, prefix string, got any, unnamed string) {
		want, named := strings.CutPrefix(sent.String(), prefix)
		if !named || want == "UNSPECIFIED" {
			want = unnamed
		}
		if fmt.Sprint(got) != strings.ToLower(want) {
			t.Errorf("%v became %q, want %q", sent, got, want)
		}
	}
	for number := int32(-1); number < 10; number++ {
		kind := pluginv1.Kind(number)
		check(kind, "KIND_", descriptionFromProto(&pluginv1.DescribeResponse{Kind: kind}).Kind, "")
		severity := pluginv1.Severity(number)
		check(severity, "SEVERITY_", diagnosticFromProto(&pluginv1.Diagnostic{Severity: severity}).Severity, "error")
		part := pluginv1.PartKind(number)
		unnamed := ""
		if number == 0 {
			unnamed = "text"
		}
		check(part, "PART_KIND_", partFromProto(&pluginv1.Part{Kind: part}).Kind, unnamed)
	}
}

func TestAReplyWithTooManyItemsIsRefused(t *testing.T) {
	repeat := func(number protowire.Number, content []byte, count int) []byte {
		tag := protowire.AppendTag(nil, number, protowire.BytesType)
		return bytes.Repeat(protowire.AppendBytes(tag, content), count)
	}
	const servers, files, args = 1, 3, 6
	for name, test := range map[string]struct {
		reply []byte
		want  string
	}{
		"at the limit": {repeat(files, []byte("a"), maxListItems), ""},
		"servers":      {repeat(servers, nil, maxListItems+1), "a list has more than the limit"},
		"nested":       {repeat(servers, repeat(args, nil, maxListItems+1), 1), "a list has more than the limit"},
		"many lists":   {repeat(servers, repeat(args, nil, maxListItems), 8), "together have more than the limit"},
	} {
		err := newLimitedCodec().Unmarshal(mem.BufferSlice{mem.SliceBuffer(test.reply)}, &pluginv1.LoadResponse{})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
