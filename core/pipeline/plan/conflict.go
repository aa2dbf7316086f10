package plan

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Resolve plans the end of the merge conflicts in the project's client files, and nothing else.
// It returns nil if there is none. An error among its diagnostics means that nothing may be written.
//
// Plugins cannot read a file with conflict marks, so a run applies this plan first and then starts over.
func Resolve(in Input) *Plan {
	machine := in.Machine
	machine.Files = map[string]state.File{}
	maps.Copy(machine.Files, in.Machine.Files)
	p := &Plan{owned: in.Owned, lock: &in.Lock, machine: &machine}
	for _, f := range in.gather() {
		owned := in.Owned[f.realPath]
		if !relpath.Below(filepath.Dir(in.Pipeline), f.Path) || !in.selects(f, owned) || f.read() != nil || conflict.FirstMark(f.before) == 0 {
			continue
		}
		if err := in.resolve(f, owned); err != nil {
			p.Diagnostics = append(p.Diagnostics, sdk.Failure(err))
		} else if f.Changed() {
			p.Files = append(p.Files, f)
			p.machine.Files[f.Path] = f.record
			p.Diagnostics = append(p.Diagnostics, joinedNote(f.Path))
		}
	}
	if len(p.Diagnostics) == 0 {
		return nil
	}
	return p
}

func joinedNote(path string) sdk.Diagnostic {
	return sdk.Diagnostic{Severity: sdk.Note, File: path, Summary: "its merge conflict is resolved; `git add` it after the run"}
}

// resolve joins the sides of one file, and records our entries as they then are.
func (in Input) resolve(f *File, owned Record) error {
	f.record = owned.File
	f.record.Entries = slices.Clone(owned.Entries)
	var wanted []sdk.Entry
	seed := ""
	for _, part := range f.wanted {
		if part.document != nil {
			f.record.Format = part.document.Format
			seed = part.document.Seed
			wanted = append(wanted, part.document.Entries...)
		}
	}
	leavesProject := !relpath.Below(safefile.Real(filepath.Dir(in.Pipeline)), f.realPath)
	if f.record.Format == "" || len(f.wanted) == 0 && leavesProject {
		return nil // a generated file is written anew, and a link that only the lock file names is left alone
	}
	sides, err := edit.OpenConflict(f.Path, f.before, f.record.Format, versionsOf(f, seed))
	if sides == nil {
		return err
	}
	in.claimDropped(f, sides)
	f.after, err = sides.Resolve(joinable(f.record.Entries, wanted))
	if err != nil {
		return err
	}
	resolved, err := edit.Open(f.Path, f.after, f.record.Format)
	if err != nil {
		return err
	}
	for i, entry := range f.record.Entries {
		if sides.Differs(entry.Key) {
			value, _, _ := resolved.Entry(entry.Key)
			f.record.Entries[i].Hash = hashFields(jsonobject.Parse(value), entry.Fields)
		}
	}
	f.Action = Update
	return nil
}

// versionsOf asks git what it merged. A file that both branches created started from its seed.
func versionsOf(f *File, seed string) edit.Versions {
	ours := gitrepo.Blob(f.realPath, gitrepo.Ours)
	if ours == nil {
		return edit.Versions{}
	}
	versions := edit.Versions{Base: gitrepo.Blob(f.realPath, gitrepo.Base)}
	if versions.Base == nil {
		versions.Base = append([]byte{}, seed...)
	}
	// The branches' files lack whatever the user has done since.
	if gitrepo.Matches(f.realPath, gitrepo.Merged, f.before) {
		versions.Ours = withLineEndsOf(f.before, ours)
		versions.Theirs = withLineEndsOf(f.before, gitrepo.Blob(f.realPath, gitrepo.Theirs))
	}
	return versions
}

// claimDropped adds the entries that one branch removed and the other still has.
// Where git merged the lock file cleanly, only the branches' own lock files name them.
func (in Input) claimDropped(f *File, sides *edit.Conflict) {
	known := map[entryKey]bool{}
	for _, entry := range f.record.Entries {
		known[keyOf(entry.Key)] = true
	}
	for _, revision := range gitrepo.Heads(in.Pipeline) {
		record, _ := committedRecord(in.Pipeline, f.Path, revision)
		for _, entry := range record.Entries {
			if !known[keyOf(entry.Key)] && sides.OnOneSide(entry.Key) {
				known[keyOf(entry.Key)] = true
				f.record.Entries = append(f.record.Entries, entry)
			}
		}
	}
}

// joinable lists the entries that are ours or wanted. Of one that is only wanted, no field may be in dispute.
func joinable(ours []state.Entry, wanted []sdk.Entry) []edit.Joinable {
	var entries []edit.Joinable
	listed := map[entryKey]bool{}
	for _, entry := range ours {
		listed[keyOf(entry.Key)] = true
		entries = append(entries, edit.Joinable{Key: entry.Key, Fields: entry.Fields})
	}
	for _, entry := range wanted {
		if !listed[keyOf(entry.Key)] {
			listed[keyOf(entry.Key)] = true
			entries = append(entries, edit.Joinable{Key: entry.Key})
		}
	}
	return entries
}

// Writes reports whether the plan changes the file at a path. A nil plan changes none.
func (p *Plan) Writes(path string) bool { return p.changedFile(safefile.Real(path)) != nil }

func (p *Plan) changedFile(realPath string) *File {
	if p == nil {
		return nil
	}
	for _, f := range p.Files {
		if f.realPath == realPath && f.Changed() {
			return f
		}
	}
	return nil
}

// ShowResolved marks the files that an earlier plan of the same run has written. Call it after both are applied.
func (p *Plan) ShowResolved(resolved *Plan) {
	for _, f := range p.Files {
		if f.Action == Keep && resolved.changedFile(f.realPath) != nil {
			f.Action = Update
		}
	}
}
