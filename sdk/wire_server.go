package sdk

import (
	"encoding/json"
	"time"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

func convertAll[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func convertMap[From, To any](items map[string]From, convert func(From) To) map[string]To {
	if len(items) == 0 {
		return nil
	}
	converted := make(map[string]To, len(items))
	for key, item := range items {
		converted[key] = convert(item)
	}
	return converted
}

// enum lists names in the order of their numbers on the wire.
type enum[Name ~string, Number ~int32] []Name

func (e enum[Name, Number]) number(name Name) Number {
	for number, known := range e {
		if known == name {
			return Number(number)
		}
	}
	return 0
}

// name returns "" for a number from a later protocol, for the receiver to refuse.
func (e enum[Name, Number]) name(number Number) Name {
	if number < 0 || int(number) >= len(e) {
		return ""
	}
	return e[number]
}

var partKinds = enum[PartKind, pluginv1.PartKind]{
	PartText, PartVariable, PartInput, PartProjectRoot, PartHome, PartSecretCommand, PartLocalPath,
}

func valueToWire(v Value) *pluginv1.Value {
	if len(v) == 0 {
		return nil
	}
	return &pluginv1.Value{Parts: convertAll(v, func(p Part) *pluginv1.Part {
		return &pluginv1.Part{Kind: partKinds.number(p.Kind), Text: p.Text, Default: p.Default, Command: p.Command}
	})}
}

func valueFromWire(v *pluginv1.Value) Value {
	return convertAll(v.GetParts(), func(p *pluginv1.Part) Part {
		return Part{Kind: partKinds.name(p.Kind), Text: p.Text, Default: p.Default, Command: p.Command}
	})
}

func serverToWire(s Server) *pluginv1.Server {
	wire := &pluginv1.Server{
		Name:           s.Name,
		Description:    s.Description,
		Transport:      string(s.Transport),
		Disabled:       s.Disabled,
		Command:        valueToWire(s.Command),
		Args:           convertAll(s.Args, valueToWire),
		Env:            convertMap(s.Env, valueToWire),
		Cwd:            valueToWire(s.Cwd),
		EnvFile:        valueToWire(s.EnvFile),
		Forward:        s.Forward,
		Url:            valueToWire(s.URL),
		Headers:        convertMap(s.Headers, valueToWire),
		Builtin:        s.Builtin,
		BuiltinOptions: s.BuiltinOptions,
		ExcludeTools:   s.ExcludeTools,
		TimeoutMs:      s.Timeout.Milliseconds(),
		Inputs: convertAll(s.Inputs, func(i Input) *pluginv1.Input {
			return &pluginv1.Input{Id: i.ID, Description: i.Description, Secret: i.Secret, Default: i.Default, Choices: i.Choices}
		}),
		Extra:      convertMap(s.Extra, func(raw json.RawMessage) []byte { return raw }),
		Supersedes: s.Supersedes,
		Origin:     &pluginv1.Origin{File: s.Origin.File, Line: int32(s.Origin.Line), Details: s.Origin.Details},
	}
	if s.Tools != nil {
		wire.Tools = &pluginv1.ToolList{Names: s.Tools}
	}
	if h := s.HeadersHelper; h != nil {
		wire.HeadersHelper = &pluginv1.HeadersHelper{
			Command: valueToWire(h.Command), Cwd: valueToWire(h.Cwd), Env: convertMap(h.Env, valueToWire),
		}
	}
	if o := s.OAuth; o != nil {
		wire.Oauth = &pluginv1.OAuth{
			ClientId: valueToWire(o.ClientID), ClientSecret: valueToWire(o.ClientSecret),
			Scopes: o.Scopes, CallbackPort: int32(o.CallbackPort), Grant: o.Grant, Disabled: o.Disabled,
			ClientMetadataUrl: o.ClientMetadataURL, ServerMetadataUrl: o.ServerMetadataURL,
		}
	}
	return wire
}

func serverFromWire(wire *pluginv1.Server) Server {
	s := Server{
		Name:           wire.Name,
		Description:    wire.Description,
		Transport:      Transport(wire.Transport),
		Disabled:       wire.Disabled,
		Command:        valueFromWire(wire.Command),
		Args:           convertAll(wire.Args, valueFromWire),
		Env:            convertMap(wire.Env, valueFromWire),
		Cwd:            valueFromWire(wire.Cwd),
		EnvFile:        valueFromWire(wire.EnvFile),
		Forward:        wire.Forward,
		URL:            valueFromWire(wire.Url),
		Headers:        convertMap(wire.Headers, valueFromWire),
		Builtin:        wire.Builtin,
		BuiltinOptions: wire.BuiltinOptions,
		ExcludeTools:   wire.ExcludeTools,
		Timeout:        time.Duration(wire.TimeoutMs) * time.Millisecond,
		Inputs: convertAll(wire.Inputs, func(i *pluginv1.Input) Input {
			return Input{ID: i.Id, Description: i.Description, Secret: i.Secret, Default: i.Default, Choices: i.Choices}
		}),
		Extra:      convertMap(wire.Extra, func(raw []byte) json.RawMessage { return raw }),
		Supersedes: wire.Supersedes,
		Origin:     Origin{File: wire.Origin.GetFile(), Line: int(wire.Origin.GetLine()), Details: wire.Origin.GetDetails()},
	}
	if wire.Tools != nil {
		s.Tools = append([]string{}, wire.Tools.Names...)
	}
	if h := wire.HeadersHelper; h != nil {
		s.HeadersHelper = &HeadersHelper{
			Command: valueFromWire(h.Command), Cwd: valueFromWire(h.Cwd), Env: convertMap(h.Env, valueFromWire),
		}
	}
	if o := wire.Oauth; o != nil {
		s.OAuth = &OAuth{
			ClientID: valueFromWire(o.ClientId), ClientSecret: valueFromWire(o.ClientSecret),
			Scopes: o.Scopes, CallbackPort: int(o.CallbackPort), Grant: o.Grant, Disabled: o.Disabled,
			ClientMetadataURL: o.ClientMetadataUrl, ServerMetadataURL: o.ServerMetadataUrl,
		}
	}
	return s
}
