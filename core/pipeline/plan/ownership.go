// Package plan compares what the targets want with what is in their files and
// what we own there, and applies the difference. It alone changes a client's
// file. It is not part of the Go API that mcpipe offers.
package plan

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Owned maps a file's real path to what the pipeline owns in it.
type Owned map[string]Record

// Record is what the pipeline owns in one file.
type Record struct {
	// Path is the file's path as a target names it, before links are followed.
	Path string
	state.File
	// local says that this machine's state records the file, and not only the lock file.
	local bool
	// written holds the entries that this machine's state records.
	written map[entryKey]bool
	// reclaimed names the entries that this run is about to adopt.
	reclaimed []string
}

// Ownership merges the entries recorded in the lock file and in this machine's state.
// Inside the project the lock file decides. The state adds the entries that are still as this
// machine wrote them, which the lock file lacks after a killed run or a change of branch.
func Ownership(pipeline string, lock *state.Lock, machine *state.Machine) (Owned, sdk.Diagnostics) {
	root := filepath.Dir(pipeline)
	owned := Owned{}
	var diagnostics sdk.Diagnostics
	for _, name := range slices.Sorted(maps.Keys(lock.Files)) {
		relative := filepath.FromSlash(name)
		if !filepath.IsLocal(relative) || strings.HasPrefix(strings.ToLower(filepath.ToSlash(filepath.Clean(relative))), ".git/") {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, Summary: "the lock file claims " + name + ", which is outside the project; that is ignored",
			})
			continue
		}
		path := filepath.Join(root, relative)
		owned[safefile.Real(path)] = Record{Path: path, File: committable(lock.Files[name])}
	}
	for path, written := range machine.Files {
		realPath := safefile.Real(path)
		record, locked := owned[realPath]
		// The lock file does not describe a file that holds personal choices.
		if !locked || written.Personal {
			record = Record{Path: path, File: written}
			record.Entries = nil
		}
		record.local = true
		record.Created = written.Created
		record.CreatedDirs = written.CreatedDirs
		record.CreatedParents = written.CreatedParents
		record.Blank = written.Blank
		record.Inline = record.Inline || written.Inline
		if written.Format == "" && (record.Hash == "" || written.IsAt(path)) {
			record.Hash = written.Hash
			record.Servers = written.Servers
		}
		record.addWritten(pipeline, written.Entries, relpath.Below(root, path) && !written.Personal)
		if locked || len(record.Entries) > 0 || record.Format == "" {
			owned[realPath] = record
		}
	}
	return owned, diagnostics
}

// addWritten adds the entries of this machine's state to those of the lock file.
func (r *Record) addWritten(pipeline string, written []state.Entry, inProject bool) {
	index := make(map[entryKey]int, len(r.Entries))
	for i, entry := range r.Entries {
		index[keyOf(entry.Key)] = i
	}
	file := sync.OnceValue(func() *edit.File {
		data, _ := depend.ReadFile(r.Path) // a file that is gone holds nothing of ours
		file, _ := edit.Open(r.Path, data, r.Format)
		return file
	})
	stillAsWritten := func(entry state.Entry) bool {
		// If the file cannot be edited now, nothing is lost by remembering.
		return file() == nil || hashFields(jsonobject.Parse(entryIn(file(), entry.Key)), entry.Fields) == entry.Hash
	}
	released := releasedEntries(pipeline, r.Path, r.Format)
	r.written = make(map[entryKey]bool, len(written))
	for _, entry := range written {
		at, known := index[keyOf(entry.Key)]
		switch {
		case entry.Pending && !stillAsWritten(entry):
			continue // the interrupted run never wrote it
		case known && (entry.Pending || slices.Equal(entry.Fields, r.Entries[at].Fields)):
			r.Entries[at].Fields = entry.Fields
			r.Entries[at].Hash = entry.Hash
		case known && stillAsWritten(entry):
			// The lock file moved on without this file, which git may ignore. Our old fields must still go.
			r.Entries[at].AddFields(entry.Fields)
		case !known && (!inProject || stillAsWritten(entry) && !released(entry.Key, entryIn(file(), entry.Key))):
			entry.Pending = false
			index[keyOf(entry.Key)] = len(r.Entries)
			r.Entries = append(r.Entries, entry)
		}
		r.written[keyOf(entry.Key)] = true
	}
}

// Reclaim has [Owned.Names] count the entries of [Plan.Reclaimed] too.
func (o Owned) Reclaim(reclaimed map[string][]string) {
	for realPath, names := range reclaimed {
		record := o[realPath]
		record.Path = cmp.Or(record.Path, realPath)
		record.reclaimed = names
		o[realPath] = record
	}
}

// Names returns the names of our entries in a file.
func (o Owned) Names(path string) map[string]bool {
	record := o[safefile.Real(path)]
	names := map[string]bool{}
	for _, name := range record.reclaimed {
		names[name] = true
	}
	for _, entry := range record.Entries {
		if !entry.Auxiliary {
			names[entry.Name] = true
		}
	}
	return names
}

// InlineFiles returns the real paths of the files that hold resolved secrets.
func (o Owned) InlineFiles() (paths []string) {
	for realPath, record := range o {
		if record.Inline {
			paths = append(paths, realPath)
		}
	}
	return paths
}

// Generates reports whether a target's generated file may hold a server. Of a teammate's file, only the sources are known.
func (o Owned) Generates(target, server string) bool {
	for _, record := range o {
		unknown := record.Servers == nil && len(record.Sources) > 0
		if slices.Contains(record.Targets, target) && (unknown || slices.Contains(record.Servers, server)) {
			return true
		}
	}
	return false
}

// committable returns a record without the fields that belong to this machine.
func committable(file state.File) state.File {
	shared := state.File{Format: file.Format, Targets: file.Targets, Inline: file.Inline, Sources: file.Sources}
	if !file.Inline { // the hash of a file with secrets would let a reader test guesses
		shared.Hash = file.Hash
	}
	shared.Entries = slices.Clone(file.Entries)
	for i := range shared.Entries {
		shared.Entries[i].Hash = ""
		shared.Entries[i].Pending = false
	}
	return shared
}

// entryKey is an [sdk.Key] that can index a map.
type entryKey struct{ parent, nameField, name string }

func keyOf(key sdk.Key) entryKey {
	return entryKey{strings.Join(key.Parent, "\x00"), key.NameField, key.Name}
}

func compareKeys(a, b sdk.Key) int {
	return cmp.Or(slices.Compare(a.Parent, b.Parent), strings.Compare(a.NameField, b.NameField), strings.Compare(a.Name, b.Name))
}

func hashFields(object jsonobject.Object, fields []string) string {
	return state.Hash(object.Only(fields).AppendCanonical(make([]byte, 0, 256)))
}
