package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
)

// wantedEntry is an entry that a target wants.
type wantedEntry struct {
	*sdk.Entry
	// object is the entry's Value, parsed.
	object     jsonobject.Object
	source     string
	connection []string
}

// parse parses a version of the entry. Mostly that is the wanted one, byte for byte.
func (w wantedEntry) parse(version json.RawMessage) jsonobject.Object {
	if bytes.Equal(version, w.Value) {
		return w.object
	}
	return jsonobject.Parse(version)
}

// documentPlan compares the entries of one file: wanted, present and owned.
type documentPlan struct {
	Input
	*File
	present *edit.File
	edits   []edit.Change
	shared  []sharedEntry
	// untracked and committed are what git says of the file. Few runs need them.
	untracked func() bool
	committed []*edit.File
}

func (in Input) planDocument(ctx context.Context, f *File, owned Record) error {
	var seed []byte
	if len(f.wanted) > 0 {
		f.record.Format = f.wanted[0].document.Format
		seed = []byte(f.wanted[0].document.Seed)
	}
	wanted, err := f.wantedEntries()
	if err != nil {
		return err
	}
	f.after = f.before
	if resolved := in.Resolved.changedFile(f.realPath); resolved != nil {
		f.after = resolved.after
	}
	start := f.after
	if start == nil {
		start = seed
		f.record.CreatedParents = nil
	}
	present, err := edit.Open(f.Path, start, f.record.Format)
	if err != nil {
		return err
	}
	d := documentPlan{Input: in, File: f, present: present}
	d.untracked = sync.OnceValue(func() bool {
		tracked, err := gitrepo.Tracked(ctx, f.realPath)
		return err == nil && !tracked && gitrepo.Top(filepath.Dir(f.realPath)) != ""
	})

	ours := make(map[entryKey]*state.Entry, len(owned.Entries))
	for i, entry := range owned.Entries {
		ours[keyOf(entry.Key)] = &owned.Entries[i]
	}
	f.record.Entries = slices.Grow([]state.Entry(nil), len(wanted))
	d.shared = make([]sharedEntry, 0, len(ours))
	added := max(0, len(wanted)-len(ours))
	f.Changes = slices.Grow(f.Changes, added)
	d.edits = make([]edit.Change, 0, added)
	for _, want := range wanted {
		d.want(want, ours[keyOf(want.Key)])
		delete(ours, keyOf(want.Key))
	}
	d.restoreApprovals()
	var unwanted []state.Entry
	for _, entry := range slices.SortedFunc(maps.Values(ours), func(a, b *state.Entry) int { return compareKeys(a.Key, b.Key) }) {
		if in.Sources.held(entry.Source) || slices.Contains(in.Skipped, entry.Server) || slices.Contains(in.Kept[f.realPath], entry.Server) {
			f.record.Entries = append(f.record.Entries, *entry)
			f.record.Inline = f.record.Inline || owned.Inline
		} else {
			unwanted = append(unwanted, *entry)
		}
	}
	d.recallCreated(unwanted)
	for _, entry := range unwanted {
		d.remove(entry)
	}
	slices.SortFunc(f.record.Entries, func(a, b state.Entry) int { return compareKeys(a.Key, b.Key) })
	slices.SortFunc(f.Changes, func(a, b Change) int { return compareKeys(a.Key, b.Key) })
	if len(f.record.Targets) == 0 && len(f.record.Entries) > 0 {
		f.record.Targets = owned.Targets
	}
	if err := d.splice(); err != nil {
		return err
	}
	if f.IsManaged() {
		d.noteOtherApprovals(wanted)
	}
	return nil
}

// wantedEntries joins the entries of the targets that share the file, sorted by key.
func (f *File) wantedEntries() ([]wantedEntry, error) {
	var all []wantedEntry
	for _, part := range f.wanted {
		if part.document == nil || part.document.Format != f.record.Format {
			return nil, f.sharedFileError("", "write it in different formats")
		}
		all = slices.Grow(all, len(part.document.Entries))
		for i := range part.document.Entries {
			entry := &part.document.Entries[i]
			all = append(all, wantedEntry{
				Entry: entry, object: jsonobject.Parse(entry.Value), source: part.target.Given[entry.Server], connection: part.document.ConnectionFields,
			})
		}
	}
	slices.SortStableFunc(all, func(a, b wantedEntry) int { return compareKeys(a.Key, b.Key) })
	joined := all[:0]
	for _, next := range all {
		if len(joined) == 0 || compareKeys(joined[len(joined)-1].Key, next.Key) != 0 {
			joined = append(joined, next)
			continue
		}
		first := &joined[len(joined)-1]
		if !jsonobject.Equal(first.Value, next.Value) {
			return nil, f.sharedFileError(next.Server, fmt.Sprintf("want different entries named %q", next.Key.Name))
		}
		entry := *first.Entry
		if !jsonobject.Equal(entry.SameAs, next.SameAs) {
			entry.SameAs = nil
		}
		first.Entry = &entry
		first.connection = slices.Concat(first.connection, next.connection)
	}
	return joined, nil
}

func (f *File) sharedFileError(server, what string) error {
	return sdk.Diagnostic{
		Summary: fmt.Sprintf("the targets of this file, %q, %s", f.record.Targets, what),
		Remedy:  `Give them the same policies, with unsupported = "bridge", or give one of them another path.`,
		Server:  server,
	}
}

// entryState says who owns the entry that a file has under a wanted key, and how it compares with the wanted one.
type entryState string

const (
	// current is ours, and as wanted.
	current entryState = "current"
	// outdated needs an update that loses nothing of the user's.
	outdated entryState = "outdated"
	// handEdited is ours, and was changed since this machine wrote it.
	handEdited entryState = "hand-edited"
	// adoptable is not ours yet, but already as wanted.
	adoptable entryState = "adoptable"
	// borrowed is the user's auxiliary entry, as wanted. Their own servers may need it, so we never own it.
	borrowed entryState = "borrowed"
	// sourceOwned belongs to a source that reads this file.
	sourceOwned entryState = "source-owned"
	// foreign is the user's, and differs from the wanted one.
	foreign entryState = "foreign"
)

// classify finds the state of a present entry. ours is its record, or nil if we do not own it.
func (d *documentPlan) classify(want wantedEntry, ours *state.Entry, raw json.RawMessage) entryState {
	if ours != nil && bytes.Equal(raw, want.Value) {
		return current
	}
	value := want.object
	present := want.parse(raw)
	wrote := fieldsOf(ours)
	managed := present.Only(slices.Concat(value.Names(), wrote, want.connection))
	exact := slices.Equal(managed, value)
	meansSame := exact || jsonobject.Equal(raw, want.SameAs)
	hasStaleField := len(unwantedFields(present.Only(wrote), value)) > 0
	upToDate := exact || meansSame && !hasStaleField && !missesField(present, value, want.connection)

	if ours != nil {
		gainedField := len(managed) > len(present.Only(slices.Concat(value.Names(), wrote)))
		switch {
		case upToDate:
			return current
		case ours.Hash != "" && (gainedField || ours.Hash != hashFields(present, wrote)):
			return handEdited
		}
		return outdated
	}
	sourceReadIt := d.Sources.Entries[d.realPath][want.Key.Name]
	sourceMayHaveSkippedIt := !meansSame && d.Sources.Faults[d.realPath] != ""
	// A merge can leave our entry for a server block out of the lock file. The source then reads it back.
	isStranded := want.source == config.OwnSource && upToDate
	switch {
	case want.Auxiliary && meansSame:
		return borrowed
	case !want.Auxiliary && (sourceReadIt && !isStranded || sourceMayHaveSkippedIt):
		return sourceOwned
	case upToDate:
		return adoptable
	case meansSame:
		return outdated
	}
	return foreign
}

// want plans an entry that should be in the file. ours is its record, or nil if we do not own it.
func (d *documentPlan) want(want wantedEntry, ours *state.Entry) {
	raw, line, exists := d.present.Entry(want.Key)
	if !exists {
		d.create(want)
		return
	}
	if ours != nil {
		d.shared = append(d.shared, sharedEntry{want: want, wrote: ours.Fields, raw: raw, line: line})
	}
	d.warnIfSwitchedOff(want, ours, line)
	switch d.classify(want, ours, raw) {
	case current:
		d.own(want, raw)
	case adoptable:
		if d.Sources.Entries[d.realPath][want.Key.Name] {
			d.reclaimed = append(d.reclaimed, want.Key.Name)
		}
		d.own(want, raw)
		d.Changes = append(d.Changes, Change{Action: Adopt, Key: want.Key, Server: want.Server})
	case outdated:
		if ours != nil {
			d.warnIfPrivate(*ours, line, "replaced")
		}
		d.update(want, ours, raw)
	case handEdited:
		d.warnOfHandEdit(*ours, want.connection, raw, line)
		d.update(want, ours, raw)
	case borrowed:
	case sourceOwned:
		d.report(sdk.Warning, line, want.Server,
			fmt.Sprintf("server %q is not written: the file is a source, and has its own entry %q", want.Server, want.Key.Name),
			"Rename one of the two.")
	case foreign:
		if d.Force {
			d.forced = append(d.forced, forcedEntry{want: want, raw: raw, line: line})
			d.update(want, ours, raw)
			return
		}
		if want.Key.NameField == sdk.KeyIsSetting {
			d.report(sdk.Error, line, "", fmt.Sprintf("the setting %q is not mcpipe's, and the target needs another value", want.Key.Name), "Remove it, or run with --force.")
			return
		}
		d.report(sdk.Error, line, want.Server,
			fmt.Sprintf("the entry %q is not mcpipe's, and differs from the pipeline's server %q in %s", want.Key.Name, want.Server, differingFields(want, raw)),
			"Rename or remove one of the two, or run with --force to replace those fields. A key in them then moves to an env file.")
	}
}

// own records an entry as ours, with the content that it has after the run.
func (d *documentPlan) own(want wantedEntry, content json.RawMessage) {
	fields := want.object.Names()
	d.record.Entries = append(d.record.Entries, state.Entry{
		Key: want.Key, Server: want.Server, Source: want.source, Auxiliary: want.Auxiliary,
		Fields: fields, Hash: hashFields(want.parse(content), fields),
	})
}

// noteCreatedParents records the keys on the way to an entry that a file lacked without it.
func (d *documentPlan) noteCreatedParents(without *edit.File, keys []string) {
	for depth := range keys {
		parent := keys[:depth+1]
		if !without.Has(parent) && !d.createdParent(parent) {
			d.record.CreatedParents = append(slices.Clone(d.record.CreatedParents), parent)
		}
	}
}

func (d *documentPlan) create(want wantedEntry) {
	d.noteCreatedParents(d.present, want.Key.Parent)
	d.own(want, want.Value)
	d.Changes = append(d.Changes, Change{Action: Create, Key: want.Key, Server: want.Server, after: want.Value})
	d.edits = append(d.edits, edit.Change{Key: want.Key, Set: want.Value})
}

// update sets the wanted fields and drops our other ones. Fields that the user added stay.
func (d *documentPlan) update(want wantedEntry, ours *state.Entry, raw json.RawMessage) {
	managed := slices.Concat(want.object.Names(), fieldsOf(ours), want.connection)
	drop := unwantedFields(jsonobject.Parse(raw).Only(managed), want.object)
	d.own(want, want.Value)
	d.Changes = append(d.Changes, Change{Action: Update, Key: want.Key, Server: want.Server, before: raw, after: want.Value, fields: managed})
	d.edits = append(d.edits, edit.Change{Key: want.Key, Set: want.Value, Drop: drop})
}

func fieldsOf(ours *state.Entry) []string {
	if ours == nil {
		return nil
	}
	return ours.Fields
}

func unwantedFields(present, wanted jsonobject.Object) []string {
	return slices.DeleteFunc(present.Names(), func(name string) bool { return wanted.Get(name) != "" })
}

// missesField reports whether a wanted field outside the connection, such as an extra one, is absent or differs.
func missesField(present, wanted jsonobject.Object, connection []string) bool {
	return slices.ContainsFunc(wanted, func(field jsonobject.Field) bool {
		return present.Get(field.Name) != field.Value && !slices.Contains(connection, field.Name)
	})
}

func (d *documentPlan) remove(ours state.Entry) {
	raw, line, exists := d.present.Entry(ours.Key)
	if !exists {
		return
	}
	present := jsonobject.Parse(raw)
	if d.sharedWithAnother(ours.Key, present) {
		d.report(sdk.Note, line, ours.Server, fmt.Sprintf("the entry %q stays, as another pipeline has it too", ours.Name), "")
		return
	}
	if ours.Hash != "" && ours.Hash != hashFields(present, ours.Fields) {
		d.warnOfHandEdit(ours, nil, raw, line)
	}
	d.warnIfPrivate(ours, line, "removed")
	d.warnOfLostFields(ours, raw, line)
	d.Changes = append(d.Changes, Change{Action: Delete, Key: ours.Key, Server: ours.Server, before: raw, fields: ours.Fields})
	keep := len(ours.Parent)
	for keep > 0 && d.createdParent(ours.Parent[:keep]) {
		keep--
	}
	d.edits = append(d.edits, edit.Change{Key: ours.Key, Remove: true, Prune: true, Keep: keep})
}

// sharedWithAnother reports whether another pipeline owns an entry as it now is.
func (d *documentPlan) sharedWithAnother(key sdk.Key, present jsonobject.Object) bool {
	return slices.ContainsFunc(d.others(), func(other *state.Machine) bool {
		return slices.ContainsFunc(other.Files[d.Path].Entries, func(entry state.Entry) bool {
			return compareKeys(entry.Key, key) == 0 && entry.Hash == hashFields(present, entry.Fields)
		})
	})
}

func (d *documentPlan) createdParent(keys []string) bool {
	return slices.ContainsFunc(d.record.CreatedParents, func(parent []string) bool { return slices.Equal(parent, keys) })
}

func (d *documentPlan) report(severity sdk.Severity, line int, server, summary, remedy string) {
	d.diagnostics = append(d.diagnostics, sdk.Diagnostic{Severity: severity, Summary: summary, Remedy: remedy, File: d.Path, Line: line, Server: server})
}

// splice makes the file's new content. When the last entry goes, a file that we
// created is deleted, and one that we found blank gets its old content back.
func (d *documentPlan) splice() error {
	if len(d.edits) == 0 || d.diagnostics.HasErrors() {
		return nil
	}
	result, err := d.present.Apply(d.edits)
	if err != nil {
		return err
	}
	d.after = result
	if d.after == nil {
		d.after = []byte{} // nil would delete the file
	}
	if d.before != nil && d.present.Empty() {
		d.record.Blank = d.before
	}
	if (d.record.Created || d.record.Blank != nil) && len(d.record.Entries) == 0 {
		if left, err := edit.Open(d.Path, d.after, d.record.Format); err == nil && left.Empty() {
			d.after = d.record.Blank
		}
	}
	return nil
}
