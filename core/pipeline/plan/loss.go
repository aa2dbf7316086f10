package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// This file tells the user what a change takes from them, and how an entry differs from the wanted one.

func (d *documentPlan) warnOfHandEdit(ours state.Entry, connection []string, raw json.RawMessage, line int) {
	if !d.cameFromGit(ours.Key, raw, slices.Concat(ours.Fields, connection)) {
		d.report(sdk.Warning, line, ours.Server, fmt.Sprintf("the entry %q was edited by hand, and that edit is replaced", ours.Name),
			"Make the change in the pipeline. After a run, `mcpipe undo` brings the edit back.")
	}
}

// warnIfPrivate is for an entry that only the lock file calls ours. In a file that
// git does not share, it may be the user's own, under a name that the team uses too.
func (d *documentPlan) warnIfPrivate(ours state.Entry, line int, fate string) {
	if ours.Hash == "" && !d.Owned[d.realPath].written[keyOf(ours.Key)] && d.untracked() {
		d.report(sdk.Warning, line, ours.Server,
			fmt.Sprintf("the entry %q is %s: the lock file claims that name, but mcpipe did not write it on this machine", ours.Name, fate),
			"If it is your own, `mcpipe undo` brings it back after a run. Then rename it.")
	}
}

// warnOfLostFields names what the user or the client added to an entry that is removed.
func (d *documentPlan) warnOfLostFields(ours state.Entry, raw json.RawMessage, line int) {
	var lost []string
	for _, field := range parseEntry(raw).Members {
		value := field.Value
		isEmpty := value.Text == "" && len(value.Items)+len(value.Members) == 0
		if !isEmpty && field.Key != ours.NameField && !slices.Contains(ours.Fields, field.Key) {
			lost = append(lost, field.Key)
		}
	}
	if len(lost) > 0 {
		d.report(sdk.Warning, line, ours.Server,
			fmt.Sprintf("the entry %q is removed, and with it %s, which mcpipe did not write", ours.Name, strings.Join(lost, ", ")),
			"If the server should stay, `mcpipe undo` brings the entry back after a run.")
	}
}

// warnIfSwitchedOff is for an off switch that the pipeline knows nothing of. It stays, as the user's own field.
func (d *documentPlan) warnIfSwitchedOff(want wantedEntry, ours *state.Entry, line int) {
	field := want.SwitchedOffBy
	if field == "" || slices.Contains(fieldsOf(ours), field) || want.object.Get(field) != "" {
		return
	}
	d.report(sdk.Warning, line, want.Server,
		fmt.Sprintf("the client has server %q switched off, by the field %q of its entry", want.Server, field),
		"Remove that field to use the server, or set enabled = false in the pipeline.")
}

// differingFields names the fields that an update would change, as "args" or "env.TOKEN". It shows no value.
func differingFields(want wantedEntry, raw json.RawMessage) string {
	wanted := conflict.Decode(want.Value)
	present := conflict.Decode(raw)
	for name := range present {
		if wanted[name] == nil && !slices.Contains(want.connection, name) {
			delete(present, name)
		}
	}
	var names []string
	conflict.Join(nil, present, wanted, func(path []string, ours, theirs any) (any, bool) {
		_, oursIsObject := ours.(map[string]any)
		_, theirsIsObject := theirs.(map[string]any)
		if oursIsObject && theirsIsObject {
			return nil, false
		}
		names = append(names, strings.Join(path, "."))
		return ours, true
	})
	return strings.Join(names, ", ")
}

// parseEntry returns an empty object for what does not parse.
func parseEntry(raw json.RawMessage) *document.Node {
	entry, err := document.Parse("", raw, sdk.JSON)
	if err != nil {
		return &document.Node{Kind: document.Object}
	}
	return entry
}
