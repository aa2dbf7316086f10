package sdk

import "github.com/mcpipe/mcpipe/internal/wire"

// The messages of plugin.proto. A test holds them to the generated code.

func noFields(*wire.Coder, *struct{}) {}

func descriptionFields(c *wire.Coder, d *Description) {
	wire.Enum(c, 1, &d.Kind, "", "", KindLoader, KindEmitter)
	wire.Text(c, 2, &d.Name)
	wire.Text(c, 3, &d.Version)
	wire.Text(c, 4, &d.Summary)
	wire.List(c, 5, &d.Options, Option{}, optionFields)
	wire.Texts(c, 6, &d.Env)
	wire.Texts(c, 7, &d.Scopes)
	wire.Bool(c, 8, &d.PromptsInputs)
}

func optionFields(c *wire.Coder, o *Option) {
	wire.Text(c, 1, &o.Name)
	wire.Text(c, 2, &o.Type)
	wire.Bool(c, 3, &o.Required)
	wire.Text(c, 4, &o.Description)
}

func settingsFields(c *wire.Coder, s *Settings) {
	wire.Text(c, 1, &s.ProjectRoot)
	wire.Text(c, 2, &s.Home)
	wire.Map(c, 3, &s.Env, wire.Text[string])
	wire.Text(c, 4, &s.Label)
	wire.Text(c, 5, &s.Scope)
	wire.Text(c, 6, &s.Path)
	wire.Bytes(c, 7, &s.Options)
}

func loadRequestFields(c *wire.Coder, r *LoadRequest) {
	wire.Message(c, 1, &r.Settings, true, settingsFields)
	wire.Map(c, 2, &r.Pins, wire.Text[string])
	wire.Text(c, 3, &r.CacheDir)
	wire.Bool(c, 4, &r.Offline)
}

func loadResultFields(c *wire.Coder, r *LoadResult) {
	wire.List(c, 1, &r.Servers, Server{}, serverFields)
	wire.Map(c, 2, &r.Pins, wire.Text[string])
	wire.Texts(c, 3, &r.Files)
	diagnosticsField(c, 4, &r.Diagnostics)
}

func emitRequestFields(c *wire.Coder, r *EmitRequest) {
	wire.Message(c, 1, &r.Settings, true, settingsFields)
	wire.List(c, 2, &r.Servers, Server{}, serverFields)
}

func emitResultFields(c *wire.Coder, r *EmitResult) {
	wire.List(c, 1, &r.Documents, Document{}, documentFields)
	wire.List(c, 2, &r.Files, GeneratedFile{}, generatedFileFields)
	wire.List(c, 3, &r.Gaps, Gap{}, gapFields)
	wire.List(c, 4, &r.Caveats, Caveat{}, caveatFields)
	diagnosticsField(c, 5, &r.Diagnostics)
}

func documentFields(c *wire.Coder, d *Document) {
	wire.Text(c, 1, &d.Path)
	wire.Text(c, 2, &d.Format)
	wire.Text(c, 3, &d.Seed)
	wire.List(c, 4, &d.Entries, Entry{}, entryFields)
	wire.Texts(c, 5, &d.ConnectionFields)
}

func entryFields(c *wire.Coder, e *Entry) {
	wire.Text(c, 1, &e.Server)
	wire.Texts(c, 2, &e.Key.Parent)
	wire.Text(c, 3, &e.Key.Name)
	wire.Text(c, 4, &e.Key.NameField)
	wire.Bytes(c, 5, &e.Value)
	wire.Bytes(c, 6, &e.SameAs)
	wire.Bool(c, 7, &e.Auxiliary)
}

func generatedFileFields(c *wire.Coder, f *GeneratedFile) {
	wire.Text(c, 1, &f.Path)
	wire.Bytes(c, 2, &f.Content)
}

func gapFields(c *wire.Coder, g *Gap) {
	wire.Text(c, 1, &g.Server)
	wire.Text(c, 2, &g.Reason)
	wire.Bool(c, 3, &g.LosesToolFilter)
}

func caveatFields(c *wire.Coder, caveat *Caveat) {
	wire.Text(c, 1, &caveat.Server)
	wire.Text(c, 2, &caveat.Variable)
	wire.Text(c, 3, &caveat.Pattern)
	wire.Text(c, 4, &caveat.Warning)
}

// diagnosticsField takes a severity that is missing or unknown for an error.
func diagnosticsField(c *wire.Coder, number wire.Number, ds *Diagnostics) {
	wire.List(c, number, ds, Diagnostic{Severity: Error}, func(c *wire.Coder, d *Diagnostic) {
		wire.Enum(c, 1, &d.Severity, Error, "", Error, Warning, Note)
		wire.Text(c, 2, &d.Summary)
		wire.Text(c, 3, &d.Remedy)
		wire.Text(c, 4, &d.File)
		wire.Int(c, 5, &d.Line)
	})
}
