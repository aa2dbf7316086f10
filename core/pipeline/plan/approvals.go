package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
)

// git merges lines, and entries look alike. Without any conflict, it can give one server's approvals to another.

// sharedEntry is an entry of ours that the file has, and in which others may have fields.
type sharedEntry struct {
	want wantedEntry
	// wrote are the fields that its record has.
	wrote []string
	raw   json.RawMessage
	line  int
}

func (e sharedEntry) isOurs(field string) bool {
	return e.want.object.Get(field) != "" || slices.Contains(e.wrote, field) || slices.Contains(e.want.connection, field)
}

// othersFields returns the fields of a version of the entry that are not ours.
func (e sharedEntry) othersFields(value json.RawMessage) map[string]any {
	fields := conflict.Decode(value)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return e.isOurs(name) })
	return fields
}

func (e sharedEntry) hasOthersFields() bool {
	return slices.ContainsFunc(e.want.parse(e.raw), func(field jsonobject.Field) bool { return !e.isOurs(field.Name) })
}

// restoreApprovals gives each entry the fields that the branches of a merge had in it, while the file is as git merged it.
func (d *documentPlan) restoreApprovals() {
	if d.record.Personal || !slices.ContainsFunc(d.shared, sharedEntry.hasOthersFields) {
		return
	}
	merge, found := gitrepo.LastMerge(d.realPath)
	if !found {
		return
	}
	base := committedFile(d.realPath, d.record.Format, merge.Base)
	ours := committedFile(d.realPath, d.record.Format, merge.Ours)
	theirs := committedFile(d.realPath, d.record.Format, merge.Theirs)
	if ours == nil || theirs == nil {
		return
	}
	right := map[int]map[string]any{}
	for i, entry := range d.shared {
		fieldsIn := func(file *edit.File) map[string]any { return entry.othersFields(entryIn(file, entry.want.Key)) }
		started := fieldsIn(base)
		if fieldsIn(ours) == nil || fieldsIn(theirs) == nil {
			started = nil // a side that removed the whole entry did not withdraw an approval
		}
		joined, disagreements := conflict.Join(started, fieldsIn(ours), fieldsIn(theirs), nil)
		if len(disagreements) == 0 && !reflect.DeepEqual(joined, entry.othersFields(entry.raw)) {
			right[i] = joined
		}
	}
	if len(right) == 0 || !merge.Gave(d.realPath, d.before) {
		return
	}
	for _, i := range slices.Sorted(maps.Keys(right)) {
		d.setOthersFields(d.shared[i], right[i])
	}
}

func (d *documentPlan) setOthersFields(entry sharedEntry, fields map[string]any) {
	key := entry.want.Key
	set, _ := json.Marshal(fields) // they were decoded from JSON
	present := slices.Sorted(maps.Keys(entry.othersFields(entry.raw)))
	d.edits = append(d.edits, edit.Change{Key: key, Set: set, Drop: present})
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(present), maps.Keys(fields)))))
	if !slices.ContainsFunc(d.Changes, func(change Change) bool { return compareKeys(change.Key, key) == 0 }) {
		d.Changes = append(d.Changes, Change{Action: Update, Key: key, Server: entry.want.Server, before: entry.raw, after: set, fields: names})
	}
	d.report(sdk.Warning, entry.line, entry.want.Server,
		fmt.Sprintf("git's merge mixed up lines of the entry %q with another's; its %s are set as the branches had them", key.Name, strings.Join(names, ", ")), "")
}
