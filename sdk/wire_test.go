package sdk

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcpipe/mcpipe/internal/wire"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// recoder decodes a message into its Go type, and encodes that again.
type recoder struct {
	generated proto.Message
	recode    func(data []byte) (decoded any, again []byte, err error)
}

func recoderOf[T any](generated proto.Message, fields wire.Fields[T]) recoder {
	return recoder{generated, func(data []byte) (any, []byte, error) {
		var message T
		if err := wire.Unmarshal(data, &message, fields); err != nil {
			return nil, nil, err
		}
		again, err := wire.Marshal(&message, fields)
		return message, again, err
	}}
}

func recoders() []recoder {
	return []recoder{
		recoderOf(&pluginv1.DescribeResponse{}, descriptionFields),
		recoderOf(&pluginv1.LoadRequest{}, loadRequestFields), recoderOf(&pluginv1.LoadResponse{}, loadResultFields),
		recoderOf(&pluginv1.EmitRequest{}, emitRequestFields), recoderOf(&pluginv1.EmitResponse{}, emitResultFields),
	}
}

type fieldPath = []protoreflect.FieldDescriptor

func inner(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if field.IsMap() {
		return field.MapValue()
	}
	return field
}

func scalarPaths(message protoreflect.MessageDescriptor, before fieldPath) (paths []fieldPath) {
	for i := range message.Fields().Len() {
		path := append(slices.Clone(before), message.Fields().Get(i))
		if nested := inner(message.Fields().Get(i)).Message(); nested != nil {
			paths = append(paths, scalarPaths(nested, path)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// setOnly sets the one field at the end of a path. Its text is long enough for a length of two bytes.
func setOnly(message protoreflect.Message, path fieldPath) {
	field, text := path[0], strings.Repeat("é", 100)
	value := map[protoreflect.Kind]protoreflect.Value{
		protoreflect.StringKind: protoreflect.ValueOf(text), protoreflect.BytesKind: protoreflect.ValueOf([]byte(text)),
		protoreflect.BoolKind: protoreflect.ValueOf(true), protoreflect.EnumKind: protoreflect.ValueOfEnum(2),
		protoreflect.Int32Kind: protoreflect.ValueOf(int32(-300)), protoreflect.Int64Kind: protoreflect.ValueOf(int64(300)),
	}[inner(field).Kind()]
	switch key := protoreflect.ValueOf("key").MapKey(); {
	case len(path) > 1 && field.IsMap():
		setOnly(message.Mutable(field).Map().Mutable(key).Message(), path[1:])
	case len(path) > 1 && field.IsList():
		setOnly(message.Mutable(field).List().AppendMutable().Message(), path[1:])
	case len(path) > 1:
		setOnly(message.Mutable(field).Message(), path[1:])
	case field.IsMap():
		message.Mutable(field).Map().Set(key, value)
	case field.IsList():
		message.Mutable(field).List().Append(value)
	default:
		message.Set(field, value)
	}
}

// setFields names the Go fields that hold more than an absent field gives.
func setFields(value reflect.Value, path string) (paths []string) {
	switch kind := value.Kind(); {
	case value.IsZero(), value.Interface() == PartText, value.Interface() == Error:
	case kind == reflect.Pointer:
		return setFields(value.Elem(), path)
	case kind == reflect.Slice:
		return setFields(value.Index(0), path)
	case kind == reflect.Map:
		return setFields(value.MapIndex(value.MapKeys()[0]), path)
	case kind == reflect.Struct:
		for field, member := range value.Fields() {
			paths = append(paths, setFields(member, path+"."+strings.ToLower(field.Name))...)
		}
	default:
		return []string{path}
	}
	return paths
}

// settle gives a message what Go's types cannot tell from it.
func settle(message protoreflect.Message) {
	message.SetUnknown(nil)
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case field.Name() == "settings", field.Name() == "origin":
			message.Mutable(field)
		case field.Name() == "severity" && !message.Has(field):
			message.Set(field, protoreflect.ValueOfEnum(pluginv1.Severity_SEVERITY_ERROR.Number()))
		case field.IsList() && field.Message() != nil:
			for at := range message.Get(field).List().Len() {
				settle(message.Get(field).List().Get(at).Message())
			}
		}
	}
}

func TestEachFieldOfTheProtocolIsTheGoFieldOfItsName(t *testing.T) {
	goNames := strings.NewReplacer(".parts", "", "tools.names", "tools", "timeout_ms", "timeout", "_", "",
		"entries.parent", "entries.key.parent", "entries.name", "entries.key.name")
	for _, r := range recoders() {
		for _, path := range scalarPaths(r.generated.ProtoReflect().Descriptor(), nil) {
			name, sent, returned := "", r.generated.ProtoReflect().New(), r.generated.ProtoReflect().New()
			for _, field := range path {
				name += "." + string(field.Name())
			}
			setOnly(sent, path)
			data, err := proto.Marshal(sent.Interface())
			if err != nil {
				t.Fatal(err)
			}
			decoded, again, err := r.recode(data)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if got, want := setFields(reflect.ValueOf(decoded), ""), goNames.Replace(name); !slices.Equal(got, []string{want}) {
				t.Errorf("%T%s was decoded into %q, want %s", r.generated, name, got, want)
			}
			if settle(sent); proto.Unmarshal(again, returned.Interface()) != nil || !proto.Equal(sent.Interface(), returned.Interface()) {
				t.Errorf("%T%s came back as %v", r.generated, name, returned)
			}
		}
	}
}

func TestEnumsKeepTheirNames(t *testing.T) {
	decode := func(r recoder, message proto.Message) any {
		data, _ := proto.Marshal(message)
		decoded, _, err := r.recode(data)
		if err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	check := func(sent fmt.Stringer, prefix string, got any, unnamed string) {
		want, named := strings.CutPrefix(sent.String(), prefix)
		if !named || want == "UNSPECIFIED" {
			want = unnamed
		}
		if fmt.Sprint(got) != strings.ToLower(want) {
			t.Errorf("%v was decoded as %q, want %q", sent, got, want)
		}
	}
	for number := range int32(10) {
		kind, severity, part := pluginv1.Kind(number), pluginv1.Severity(number), pluginv1.PartKind(number)
		check(kind, "KIND_", decode(recoders()[0], &pluginv1.DescribeResponse{Kind: kind}).(Description).Kind, "")
		result := decode(recoders()[2], &pluginv1.LoadResponse{
			Diagnostics: []*pluginv1.Diagnostic{{Severity: severity}},
			Servers:     []*pluginv1.Server{{Url: &pluginv1.Value{Parts: []*pluginv1.Part{{Kind: part}}}}},
		}).(LoadResult)
		check(severity, "SEVERITY_", result.Diagnostics[0].Severity, "error")
		check(part, "PART_KIND_", result.Servers[0].URL[0].Kind, map[bool]string{true: "text"}[number == 0])
	}
}

func TestWhatIsEmptyStaysApartFromWhatIsAbsent(t *testing.T) {
	sent := LoadResult{Servers: []Server{
		{},
		{Tools: []string{}, OAuth: &OAuth{}, Args: []Value{nil, VariableOr("A", ""), nil}, Env: map[string]Value{"": nil}, Forward: []string{""}},
	}}
	data, err := wire.Marshal(&sent, loadResultFields)
	var received LoadResult
	if err != nil || wire.Unmarshal(data, &received, loadResultFields) != nil || !reflect.DeepEqual(sent, received) {
		t.Errorf("sent %+v and received %+v (%v)", sent, received, err)
	}
}

func TestAFloodOfEmptyItemsIsRefused(t *testing.T) {
	emptyGaps := []byte(strings.Repeat("\x1a\x00", 1<<20+1))
	if err := wire.Unmarshal(emptyGaps, &EmitResult{}, emitResultFields); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v, want the limit to be named", err)
	}
}

// FuzzWire holds decoding to the generated code's verdict on any bytes.
func FuzzWire(f *testing.F) {
	for i, r := range recoders() {
		whole := r.generated.ProtoReflect().New()
		for _, path := range scalarPaths(whole.Descriptor(), nil) {
			setOnly(whole, path)
		}
		data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(whole.Interface())
		f.Add(uint8(i), data)
		f.Add(uint8(i), data[:len(data)-1])
		f.Add(uint8(i), append(data, "\xf8\x07\x01\x12\x01\xff"...))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		r := recoders()[int(which)%len(recoders())]
		refusal := proto.Unmarshal(data, r.generated)
		decoded, again, err := r.recode(data)
		if (err == nil) != (refusal == nil) {
			t.Fatalf("got %v, and the generated code %v", err, refusal)
		}
		if err == nil && proto.Unmarshal(again, r.generated) != nil {
			t.Fatalf("the generated code cannot read %+v as it is written", decoded)
		}
	})
}
