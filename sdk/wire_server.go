package sdk

import (
	"encoding/json"
	"time"

	"github.com/mcpipe/mcpipe/internal/wire"
)

// The messages of server.proto. A test holds them to the generated code.

func serverFields(c *wire.Coder, s *Server) {
	wire.Text(c, 1, &s.Name)
	wire.Text(c, 2, &s.Description)
	wire.Text(c, 3, &s.Transport)
	wire.Bool(c, 4, &s.Disabled)
	valueField(c, 5, &s.Command)
	wire.List(c, 6, &s.Args, nil, valueFields)
	wire.Map(c, 7, &s.Env, valueField)
	valueField(c, 8, &s.Cwd)
	valueField(c, 9, &s.EnvFile)
	wire.Texts(c, 10, &s.Forward)
	valueField(c, 11, &s.URL)
	wire.Map(c, 12, &s.Headers, valueField)
	wire.Optional(c, 13, &s.HeadersHelper, headersHelperFields)
	wire.Optional(c, 14, &s.OAuth, oauthFields)
	wire.Text(c, 15, &s.Builtin)
	wire.Bytes(c, 16, &s.BuiltinOptions)
	wire.WrappedTexts(c, 17, &s.Tools)
	wire.Texts(c, 18, &s.ExcludeTools)
	wire.Scaled(c, 19, &s.Timeout, time.Millisecond)
	wire.List(c, 20, &s.Inputs, Input{}, inputFields)
	wire.Map(c, 21, &s.Extra, wire.Bytes[json.RawMessage])
	wire.Texts(c, 22, &s.Supersedes)
	wire.Message(c, 23, &s.Origin, true, originFields)
}

func valueField(c *wire.Coder, number wire.Number, v *Value) {
	wire.Message(c, number, v, len(*v) > 0, valueFields)
}

func valueFields(c *wire.Coder, v *Value) { wire.List(c, 1, v, Part{Kind: PartText}, partFields) }

func partFields(c *wire.Coder, p *Part) {
	wire.Enum(c, 1, &p.Kind, "", PartText, PartVariable, PartInput, PartProjectRoot, PartHome, PartSecretCommand, PartLocalPath)
	wire.Text(c, 2, &p.Text)
	wire.OptionalText(c, 3, &p.Default)
	wire.Texts(c, 4, &p.Command)
}

func headersHelperFields(c *wire.Coder, h *HeadersHelper) {
	valueField(c, 1, &h.Command)
	valueField(c, 2, &h.Cwd)
	wire.Map(c, 3, &h.Env, valueField)
}

func oauthFields(c *wire.Coder, o *OAuth) {
	valueField(c, 1, &o.ClientID)
	valueField(c, 2, &o.ClientSecret)
	wire.Texts(c, 3, &o.Scopes)
	wire.Int(c, 4, &o.CallbackPort)
	wire.Text(c, 5, &o.ClientMetadataURL)
	wire.Text(c, 6, &o.ServerMetadataURL)
	wire.Text(c, 7, &o.Grant)
	wire.Bool(c, 8, &o.Disabled)
}

func inputFields(c *wire.Coder, i *Input) {
	wire.Text(c, 1, &i.ID)
	wire.Text(c, 2, &i.Description)
	wire.Bool(c, 3, &i.Secret)
	wire.OptionalText(c, 4, &i.Default)
	wire.Texts(c, 5, &i.Choices)
}

func originFields(c *wire.Coder, o *Origin) {
	wire.Text(c, 1, &o.File)
	wire.Int(c, 2, &o.Line)
	wire.Map(c, 3, &o.Details, wire.Text[string])
}
