package sdk

import pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"

var (
	kinds      = enum[Kind, pluginv1.Kind]{"", KindLoader, KindEmitter}
	severities = enum[Severity, pluginv1.Severity]{"", Error, Warning, Note}
)

func descriptionToWire(d Description) *pluginv1.DescribeResponse {
	return &pluginv1.DescribeResponse{
		Kind: kinds.number(d.Kind), Name: d.Name, Version: d.Version, Summary: d.Summary,
		Env: d.Env, Scopes: d.Scopes, PromptsInputs: d.PromptsInputs,
		Options: convertAll(d.Options, func(o Option) *pluginv1.Option {
			return &pluginv1.Option{Name: o.Name, Type: string(o.Type), Required: o.Required, Description: o.Description}
		}),
	}
}

func descriptionFromWire(d *pluginv1.DescribeResponse) Description {
	return Description{
		Kind: kinds.name(d.Kind), Name: d.Name, Version: d.Version, Summary: d.Summary,
		Env: d.Env, Scopes: d.Scopes, PromptsInputs: d.PromptsInputs,
		Options: convertAll(d.Options, func(o *pluginv1.Option) Option {
			return Option{Name: o.Name, Type: OptionType(o.Type), Required: o.Required, Description: o.Description}
		}),
	}
}

func settingsToWire(s Settings) *pluginv1.Settings {
	return &pluginv1.Settings{
		ProjectRoot: s.ProjectRoot, Home: s.Home, Env: s.Env,
		Label: s.Label, Scope: s.Scope, Path: s.Path, Options: s.Options,
	}
}

func settingsFromWire(s *pluginv1.Settings) Settings {
	return Settings{
		ProjectRoot: s.GetProjectRoot(), Home: s.GetHome(), Env: s.GetEnv(),
		Label: s.GetLabel(), Scope: s.GetScope(), Path: s.GetPath(), Options: s.GetOptions(),
	}
}

func diagnosticToWire(d Diagnostic) *pluginv1.Diagnostic {
	return &pluginv1.Diagnostic{
		Severity: severities.number(d.Severity), Summary: d.Summary, Remedy: d.Remedy, File: d.File, Line: int32(d.Line),
	}
}

func diagnosticFromWire(d *pluginv1.Diagnostic) Diagnostic {
	severity := severities.name(d.Severity)
	if severity == "" {
		severity = Error
	}
	return Diagnostic{Severity: severity, Summary: d.Summary, Remedy: d.Remedy, File: d.File, Line: int(d.Line)}
}

func loadResultToWire(r LoadResult) *pluginv1.LoadResponse {
	return &pluginv1.LoadResponse{
		Servers: convertAll(r.Servers, serverToWire), Pins: r.Pins, Files: r.Files,
		Diagnostics: convertAll(r.Diagnostics, diagnosticToWire),
	}
}

func loadResultFromWire(r *pluginv1.LoadResponse) LoadResult {
	return LoadResult{
		Servers: convertAll(r.Servers, serverFromWire), Pins: r.Pins, Files: r.Files,
		Diagnostics: convertAll(r.Diagnostics, diagnosticFromWire),
	}
}

func emitResultToWire(r EmitResult) *pluginv1.EmitResponse {
	return &pluginv1.EmitResponse{
		Documents: convertAll(r.Documents, func(d Document) *pluginv1.Document {
			return &pluginv1.Document{
				Path: d.Path, Format: string(d.Format), Seed: d.Seed, ConnectionFields: d.ConnectionFields,
				Entries: convertAll(d.Entries, func(e Entry) *pluginv1.Entry {
					return &pluginv1.Entry{
						Server: e.Server, Parent: e.Key.Parent, Name: e.Key.Name, NameField: e.Key.NameField,
						Value: e.Value, SameAs: e.SameAs, Auxiliary: e.Auxiliary,
					}
				}),
			}
		}),
		Files: convertAll(r.Files, func(f GeneratedFile) *pluginv1.GeneratedFile {
			return &pluginv1.GeneratedFile{Path: f.Path, Content: f.Content}
		}),
		Gaps: convertAll(r.Gaps, func(g Gap) *pluginv1.Gap {
			return &pluginv1.Gap{Server: g.Server, Reason: g.Reason, LosesToolFilter: g.LosesToolFilter}
		}),
		Caveats: convertAll(r.Caveats, func(c Caveat) *pluginv1.Caveat {
			return &pluginv1.Caveat{Server: c.Server, Variable: c.Variable, Pattern: c.Pattern, Warning: c.Warning}
		}),
		Diagnostics: convertAll(r.Diagnostics, diagnosticToWire),
	}
}

func emitResultFromWire(r *pluginv1.EmitResponse) EmitResult {
	return EmitResult{
		Documents: convertAll(r.Documents, func(d *pluginv1.Document) Document {
			return Document{
				Path: d.Path, Format: Format(d.Format), Seed: d.Seed, ConnectionFields: d.ConnectionFields,
				Entries: convertAll(d.Entries, func(e *pluginv1.Entry) Entry {
					key := Key{Parent: e.Parent, Name: e.Name, NameField: e.NameField}
					return Entry{Server: e.Server, Key: key, Value: e.Value, SameAs: e.SameAs, Auxiliary: e.Auxiliary}
				}),
			}
		}),
		Files: convertAll(r.Files, func(f *pluginv1.GeneratedFile) GeneratedFile {
			return GeneratedFile{Path: f.Path, Content: f.Content}
		}),
		Gaps: convertAll(r.Gaps, func(g *pluginv1.Gap) Gap {
			return Gap{Server: g.Server, Reason: g.Reason, LosesToolFilter: g.LosesToolFilter}
		}),
		Caveats: convertAll(r.Caveats, func(c *pluginv1.Caveat) Caveat {
			return Caveat{Server: c.Server, Variable: c.Variable, Pattern: c.Pattern, Warning: c.Warning}
		}),
		Diagnostics: convertAll(r.Diagnostics, diagnosticFromWire),
	}
}
