package sdk

import (
	"cmp"
	"slices"
	"time"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// This file converts the messages of plugin.proto. A test fails when a field of either side is left out.

func convertList[From, To any](items []From, convert func(From) To) []To {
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

// enum lists an enum's names in the order of their numbers.
type enum[Name ~string, Number ~int32] []Name

func (e enum[Name, Number]) number(name Name) Number {
	return Number(max(0, slices.Index(e, name)))
}

// name returns "" for an unknown number, such as one from a later protocol.
func (e enum[Name, Number]) name(number Number) Name {
	if number < 0 || int(number) >= len(e) {
		return ""
	}
	return e[number]
}

var (
	kinds      = enum[Kind, pluginv1.Kind]{"", KindLoader, KindEmitter}
	severities = enum[Severity, pluginv1.Severity]{"", Error, Warning, Note}
	partKinds  = enum[PartKind, pluginv1.PartKind]{
		PartText, PartVariable, PartInput, PartProjectRoot, PartHome, PartSecretCommand, PartLocalPath,
	}
)

func descriptionToProto(d Description) *pluginv1.DescribeResponse {
	return &pluginv1.DescribeResponse{
		Kind:           kinds.number(d.Kind),
		Name:           d.Name,
		Version:        d.Version,
		Summary:        d.Summary,
		Options:        convertList(d.Options, optionToProto),
		Env:            d.Env,
		Scopes:         d.Scopes,
		PromptsInputs:  d.PromptsInputs,
		ForwardsUnset:  d.ForwardsUnset,
		ListsToolsOnce: d.ListsToolsOnce,
		Timeouts:       timeoutsToProto(d.Timeouts),
		SharesFileWith: d.SharesFileWith,
		PersonalScope:  d.PersonalScope,
		PassesEnv:      d.PassesEnv,
		Launch:         launchToProto(d.Launch),
		Cacheable:      d.Cacheable,
		Program:        d.Program,
	}
}

func descriptionFromProto(d *pluginv1.DescribeResponse) Description {
	return Description{
		Kind:           kinds.name(d.Kind),
		Name:           d.Name,
		Version:        d.Version,
		Summary:        d.Summary,
		Options:        convertList(d.Options, optionFromProto),
		Env:            d.Env,
		Scopes:         d.Scopes,
		PromptsInputs:  d.PromptsInputs,
		ForwardsUnset:  d.ForwardsUnset,
		ListsToolsOnce: d.ListsToolsOnce,
		Timeouts:       timeoutsFromProto(d.Timeouts),
		Launch:         launchFromProto(d.Launch),
		Cacheable:      d.Cacheable,
		Program:        d.Program,
		SharesFileWith: d.SharesFileWith,
		PersonalScope:  d.PersonalScope,
		PassesEnv:      d.PassesEnv,
	}
}

func launchToProto(l Launch) *pluginv1.Launch {
	return &pluginv1.Launch{
		Environment:  string(l.Environment),
		Keeps:        l.Keeps,
		Withholds:    l.Withholds,
		LiteralEnv:   l.LiteralEnv,
		Folder:       string(l.Folder),
		Precedence:   l.Precedence,
		Approval:     l.Approval,
		NoBatchFiles: l.NoBatchFiles,
	}
}

func launchFromProto(l *pluginv1.Launch) Launch {
	return Launch{
		Environment:  Environment(l.GetEnvironment()),
		Keeps:        l.GetKeeps(),
		Withholds:    l.GetWithholds(),
		LiteralEnv:   l.GetLiteralEnv(),
		Folder:       Folder(l.GetFolder()),
		Precedence:   l.GetPrecedence(),
		Approval:     l.GetApproval(),
		NoBatchFiles: l.GetNoBatchFiles(),
	}
}

func timeoutsToProto(t *Timeouts) *pluginv1.Timeouts {
	if t == nil {
		return nil
	}
	return &pluginv1.Timeouts{Supported: t.Supported, MinMs: t.Min.Milliseconds(), MaxMs: t.Max.Milliseconds(), StepMs: t.Step.Milliseconds()}
}

func timeoutsFromProto(t *pluginv1.Timeouts) *Timeouts {
	if t == nil {
		return nil
	}
	return &Timeouts{
		Supported: t.Supported,
		Min:       time.Duration(t.MinMs) * time.Millisecond,
		Max:       time.Duration(t.MaxMs) * time.Millisecond,
		Step:      time.Duration(t.StepMs) * time.Millisecond,
	}
}

func optionToProto(o Option) *pluginv1.Option {
	return &pluginv1.Option{Name: o.Name, Type: string(o.Type), Required: o.Required, Description: o.Description}
}

func optionFromProto(o *pluginv1.Option) Option {
	return Option{Name: o.Name, Type: OptionType(o.Type), Required: o.Required, Description: o.Description}
}

func settingsToProto(s Settings) *pluginv1.Settings {
	return &pluginv1.Settings{
		ProjectRoot: s.ProjectRoot,
		Home:        s.Home,
		Env:         s.Env,
		Label:       s.Label,
		Scope:       s.Scope,
		Path:        s.Path,
		Options:     s.Options,
	}
}

func settingsFromProto(s *pluginv1.Settings) Settings {
	return Settings{
		ProjectRoot: s.GetProjectRoot(),
		Home:        s.GetHome(),
		Env:         s.GetEnv(),
		Label:       s.GetLabel(),
		Scope:       s.GetScope(),
		Path:        s.GetPath(),
		Options:     s.GetOptions(),
	}
}

func loadRequestToProto(r LoadRequest) *pluginv1.LoadRequest {
	return &pluginv1.LoadRequest{Settings: settingsToProto(r.Settings), Pins: r.Pins, CacheDir: r.CacheDir, Offline: r.Offline}
}

func loadRequestFromProto(r *pluginv1.LoadRequest) LoadRequest {
	return LoadRequest{Settings: settingsFromProto(r.Settings), Pins: r.Pins, CacheDir: r.CacheDir, Offline: r.Offline}
}

func loadResultToProto(r LoadResult) *pluginv1.LoadResponse {
	return &pluginv1.LoadResponse{
		Packages:    convertList(r.Packages, packageToProto),
		Servers:     convertList(r.Servers, serverToProto),
		Pins:        r.Pins,
		Files:       r.Files,
		Diagnostics: convertList(r.Diagnostics, diagnosticToProto),
	}
}

func loadResultFromProto(r *pluginv1.LoadResponse) LoadResult {
	return LoadResult{
		Packages:    convertList(r.Packages, packageFromProto),
		Servers:     convertList(r.Servers, serverFromProto),
		Pins:        r.Pins,
		Files:       r.Files,
		Diagnostics: convertList(r.Diagnostics, diagnosticFromProto),
	}
}

func emitRequestToProto(r EmitRequest) *pluginv1.EmitRequest {
	return &pluginv1.EmitRequest{
		Settings:    settingsToProto(r.Settings),
		Servers:     convertList(r.Servers, serverToProto),
		Targets:     r.Targets,
		Rules:       convertList(r.Rules, ruleToProto),
		AlsoAllowed: convertList(r.AlsoAllowed, serverToProto),
	}
}

func emitRequestFromProto(r *pluginv1.EmitRequest) EmitRequest {
	return EmitRequest{
		Settings:    settingsFromProto(r.Settings),
		Servers:     convertList(r.Servers, serverFromProto),
		Targets:     r.Targets,
		Rules:       convertList(r.Rules, ruleFromProto),
		AlsoAllowed: convertList(r.AlsoAllowed, serverFromProto),
	}
}

func emitResultToProto(r EmitResult) *pluginv1.EmitResponse {
	return &pluginv1.EmitResponse{
		Documents:    convertList(r.Documents, documentToProto),
		Files:        convertList(r.Files, fileToProto),
		Gaps:         convertList(r.Gaps, gapToProto),
		Caveats:      convertList(r.Caveats, caveatToProto),
		DisabledList: disabledListToProto(r.DisabledList),

		SkillFolders:      r.SkillFolders,
		InstalledPackages: convertList(r.InstalledPackages, installedToProto),

		Diagnostics: convertList(r.Diagnostics, diagnosticToProto),
	}
}

func emitResultFromProto(r *pluginv1.EmitResponse) EmitResult {
	return EmitResult{
		Documents:    convertList(r.Documents, documentFromProto),
		Files:        convertList(r.Files, fileFromProto),
		Gaps:         convertList(r.Gaps, gapFromProto),
		Caveats:      convertList(r.Caveats, caveatFromProto),
		DisabledList: disabledListFromProto(r.DisabledList),

		SkillFolders:      r.SkillFolders,
		InstalledPackages: convertList(r.InstalledPackages, installedFromProto),

		Diagnostics: convertList(r.Diagnostics, diagnosticFromProto),
	}
}

func disabledListToProto(l *DisabledList) *pluginv1.DisabledList {
	if l == nil {
		return nil
	}
	return &pluginv1.DisabledList{Path: l.Path, Keys: l.Keys}
}

func disabledListFromProto(l *pluginv1.DisabledList) *DisabledList {
	if l == nil {
		return nil
	}
	return &DisabledList{Path: l.Path, Keys: l.Keys}
}

func documentToProto(d Document) *pluginv1.Document {
	return &pluginv1.Document{
		Path:             d.Path,
		Format:           string(d.Format),
		Seed:             d.Seed,
		Entries:          convertList(d.Entries, entryToProto),
		ConnectionFields: d.ConnectionFields,
	}
}

func documentFromProto(d *pluginv1.Document) Document {
	return Document{
		Path:             d.Path,
		Format:           Format(d.Format),
		Seed:             d.Seed,
		Entries:          convertList(d.Entries, entryFromProto),
		ConnectionFields: d.ConnectionFields,
	}
}

func entryToProto(e Entry) *pluginv1.Entry {
	return &pluginv1.Entry{
		Server:        e.Server,
		Parent:        e.Key.Parent,
		Name:          e.Key.Name,
		NameField:     e.Key.NameField,
		Value:         e.Value,
		SameAs:        e.SameAs,
		Auxiliary:     e.Auxiliary,
		SwitchedOffBy: e.SwitchedOffBy,
	}
}

func entryFromProto(e *pluginv1.Entry) Entry {
	return Entry{
		Server:        e.Server,
		Key:           Key{Parent: e.Parent, Name: e.Name, NameField: e.NameField},
		Value:         e.Value,
		SameAs:        e.SameAs,
		Auxiliary:     e.Auxiliary,
		SwitchedOffBy: e.SwitchedOffBy,
	}
}

func fileToProto(f GeneratedFile) *pluginv1.GeneratedFile {
	return &pluginv1.GeneratedFile{Path: f.Path, Content: f.Content}
}

func fileFromProto(f *pluginv1.GeneratedFile) GeneratedFile {
	return GeneratedFile{Path: f.Path, Content: f.Content}
}

func gapToProto(g Gap) *pluginv1.Gap {
	return &pluginv1.Gap{Server: g.Server, Reason: g.Reason, LosesToolFilter: g.LosesToolFilter}
}

func gapFromProto(g *pluginv1.Gap) Gap {
	return Gap{Server: g.Server, Reason: g.Reason, LosesToolFilter: g.LosesToolFilter}
}

func caveatToProto(c Caveat) *pluginv1.Caveat {
	return &pluginv1.Caveat{Server: c.Server, Variable: c.Variable, Pattern: c.Pattern, Warning: c.Warning}
}

func caveatFromProto(c *pluginv1.Caveat) Caveat {
	return Caveat{Server: c.Server, Variable: c.Variable, Pattern: c.Pattern, Warning: c.Warning}
}

func diagnosticToProto(d Diagnostic) *pluginv1.Diagnostic {
	return &pluginv1.Diagnostic{
		Severity: severities.number(d.Severity),
		Summary:  d.Summary,
		Remedy:   d.Remedy,
		File:     d.File,
		Line:     int32(d.Line),
		Server:   d.Server,
		Obstacle: string(d.Obstacle),
		Code:     d.Code,
	}
}

func diagnosticFromProto(d *pluginv1.Diagnostic) Diagnostic {
	return Diagnostic{
		Severity: cmp.Or(severities.name(d.Severity), Error),
		Summary:  d.Summary,
		Remedy:   d.Remedy,
		File:     d.File,
		Line:     int(d.Line),
		Server:   d.Server,
		Obstacle: Obstacle(d.Obstacle),
		Code:     d.Code,
	}
}
