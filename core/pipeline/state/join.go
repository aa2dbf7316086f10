package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// recomputed reports whether a section of the lock file records what we own. A run works that out anew,
// so its sides are added up and never disagree. Every other section holds pins.
func recomputed(section string) bool { return section == "files" || section == "skills" }

// joinSides returns the text of a lock file that holds both sides of a merge conflict.
func joinSides(path string, sides conflict.Sides) ([]byte, error) {
	ours := firstObject(path, sides.Ours, gitrepo.Ours)
	theirs := firstObject(path, sides.Theirs, gitrepo.Theirs)
	if ours == nil || theirs == nil {
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: path, Line: sides.Line, Remedy: lockRemedy,
			Summary: "the file has merge-conflict marks, and one of its sides is damaged",
		}
	}
	// Without the base, a pin that one side moved looks like a disagreement.
	base := decodeObject(path, gitrepo.Blob(path, gitrepo.Base))
	if base == nil {
		base = decodeObject(path, sides.Base)
	}
	joined, disagreements := conflict.Join(base, ours, theirs, joinUnpinned)
	if len(disagreements) == 0 {
		return encode(joined), nil
	}
	pins := make([]string, len(disagreements))
	for i, keys := range disagreements {
		pins[i] = strings.Join(keys, ".")
	}
	return nil, sdk.Diagnostic{
		Severity: sdk.Error, File: path, Line: sides.Line,
		Summary: "the two sides of the merge conflict pin different values for " + strings.Join(pins, ", "),
		Remedy:  "Nothing was changed. Give each of those pins the value that you want on both sides, and run again to join the rest.",
	}
}

// firstObject decodes a side, or else git's copy of it: git can mix lines of the other side in so that it does not parse.
func firstObject(path string, side []byte, revision string) map[string]any {
	if object := decodeObject(path, side); object != nil {
		return object
	}
	return decodeObject(path, gitrepo.Blob(path, revision))
}

func decodeObject(path string, data []byte) map[string]any {
	source, err := syntax.DecodeAnySize(path, data)
	if err != nil {
		return nil
	}
	return conflict.Decode(source.Text)
}

// joinUnpinned joins what is not a pin.
func joinUnpinned(path []string, ours, theirs any) (any, bool) {
	switch {
	case len(path) <= 2 && (ours == nil || theirs == nil):
		// One side dropped a source or a server, which the merged pipeline may have kept.
		return addUp(ours, theirs), true
	case path[0] == "version":
		return slices.MaxFunc([]any{ours, theirs}, compareScalars), true
	case path[0] == "id": // the same one, whoever merges
		return slices.MinFunc([]any{ours, theirs}, compareScalars), true
	case recomputed(path[0]):
		return addUp(ours, theirs), true
	case len(path) == 3 && path[0] == "sources" && path[2] == "files", len(path) >= 3 && path[0] == "includes" && (path[2] == "servers" || path[2] == "settings"):
		return nil, true // the run records them again
	}
	return nil, false
}

// compareScalars orders whole numbers, and gives any other values a fixed order.
func compareScalars(a, b any) int {
	first := fmt.Sprint(a)
	second := fmt.Sprint(b)
	return cmp.Or(cmp.Compare(len(first), len(second)), strings.Compare(first, second))
}

// addUp returns all the keys and items of two values. Of two scalars it keeps the first.
func addUp(ours, theirs any) any {
	switch ours := ours.(type) {
	case nil:
		return theirs
	case map[string]any:
		sum := maps.Clone(ours)
		others, _ := theirs.(map[string]any)
		for key, value := range others {
			sum[key] = addUp(sum[key], value)
		}
		return sum
	case []any:
		others, _ := theirs.([]any)
		sum := slices.Concat(ours, others)
		slices.SortFunc(sum, compareEncoded)
		return slices.CompactFunc(sum, func(a, b any) bool { return compareEncoded(a, b) == 0 })
	}
	return ours
}

func compareEncoded(a, b any) int { return bytes.Compare(encode(a), encode(b)) }

// joinRepeatedEntries leaves one record of an entry that the sides recorded differently, with the fields of both.
func (l *Lock) joinRepeatedEntries() {
	for name, file := range l.Files {
		index := map[string]int{}
		var entries []Entry
		for _, entry := range file.Entries {
			key, _ := json.Marshal(entry.Key) // it holds only strings
			if at, repeated := index[string(key)]; repeated {
				entries[at].AddFields(entry.Fields)
				continue
			}
			index[string(key)] = len(entries)
			entries = append(entries, entry)
		}
		file.Entries = entries
		l.Files[name] = file
	}
}
