package plan

import (
	"context"
	"path/filepath"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/relpath"
)

// teamRecords returns the lock file's records of the project's files that hold personal choices here.
// They are those of a fresh clone, where nothing is chosen and the ignored file is not there yet.
func (in Input) teamRecords(ctx context.Context, planned []*File, last state.Lock) map[string]state.File {
	recorded := map[string]bool{}
	for _, file := range planned {
		recorded[file.realPath] = !file.record.Personal
	}
	root := filepath.Dir(in.Pipeline)
	in.bare = true
	in.Targets = in.Team
	in.Owned, _ = Ownership(in.Pipeline, &last, &state.Machine{}) // the run has given its warnings
	records := map[string]state.File{}
	for _, file := range in.gather() {
		if recorded[file.realPath] || !relpath.Below(root, file.Path) {
			continue
		}
		in.planFile(ctx, file)
		if file.ownsAnything() && !file.record.Personal {
			records[lockName(in.Pipeline, file.Path)] = committable(file.record)
		}
	}
	return records
}

// ownsAnything reports whether the file's record has an entry, or stands for the whole of a generated file.
func (f *File) ownsAnything() bool {
	return len(f.record.Entries) > 0 || f.record.Format == "" && len(f.record.Targets) > 0
}
