package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// IsManaged reports whether a target in managed scope writes the file.
func (f *File) IsManaged() bool {
	return slices.ContainsFunc(f.wanted, func(part wantedPart) bool { return part.target.IsManaged() })
}

// noteOtherApprovals points at what else a managed list of servers holds. That may be an
// administrator's own, or left behind when a lock file was lost, and it allows more than the pipeline does.
func (d *documentPlan) noteOtherApprovals(wanted []wantedEntry) {
	known := map[entryKey]bool{}
	var lists []sdk.Key
	for _, want := range wanted {
		known[keyOf(want.Key)] = true
		isListed := slices.ContainsFunc(lists, func(list sdk.Key) bool { return slices.Equal(list.Parent, want.Key.Parent) })
		if want.Auxiliary && want.Server != "" && !isListed {
			lists = append(lists, want.Key)
		}
	}
	for _, entry := range d.record.Entries {
		known[keyOf(entry.Key)] = true
	}
	for _, key := range lists {
		list, _ := document.Parse(d.Path, d.after, d.record.Format, key.Parent...) // the editor has checked it
		if list == nil {
			continue
		}
		members := list.Members
		for _, item := range list.Items {
			members = append(members, document.Member{Key: string(item.JSON()), Line: item.Line})
		}
		others := slices.DeleteFunc(members, func(member document.Member) bool {
			return known[keyOf(sdk.Key{Parent: key.Parent, NameField: key.NameField, Name: member.Key})]
		})
		if len(others) > 0 {
			d.report(sdk.Note, others[0].Line, "", fmt.Sprintf("%s also allows what the pipeline did not put there (items: %d)", strings.Join(key.Parent, "."), len(others)),
				"Those items stay. Remove any that should not be approved.")
		}
	}
}

// stageForEveryone ignores the umask: every user must read a managed file, and clients distrust one that others can write.
func stageForEveryone(f *File) (*safefile.Staged, error) {
	dir := f.realPath
	for range f.record.CreatedDirs {
		dir = filepath.Dir(dir)
		if err := os.Chmod(dir, 0o755); err != nil {
			return nil, err
		}
	}
	return safefile.StageWithMode(f.realPath, f.after, 0o644)
}
