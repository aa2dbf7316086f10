package plan

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/state"
	"github.com/mcpipe/mcpipe/internal/safefile"
)

// staging is all that a run writes, on disk but not yet in place.
type staging struct {
	// files has an item for each changed file, nil for one that is removed.
	files []*safefile.Staged
	// intent and outcome are this machine's records during the writes and after them.
	intent, outcome *safefile.Staged
}

// stageAll returns what it has staged even beside an error, to be discarded.
func (w *Writer) stageAll(p *Plan, changed []*File) (*staging, error) {
	s := &staging{files: make([]*safefile.Staged, len(changed))}
	w.Store.Sweep()
	var group errgroup.Group
	for i, f := range changed {
		group.Go(func() (err error) {
			s.files[i], err = w.stage(f)
			return err
		})
	}
	group.Go(func() (err error) {
		s.intent, err = w.Store.Stage(p.intent())
		return err
	})
	group.Go(func() (err error) {
		s.outcome, err = w.Store.Stage(p.machine)
		return err
	})
	return s, group.Wait()
}

func (w *Writer) stage(f *File) (*safefile.Staged, error) {
	if f.before != nil {
		if err := w.Store.KeepCopy(state.Hash(f.before), f.before); err != nil {
			return nil, err
		}
	}
	if safefile.Sweep(f.realPath); f.after == nil {
		return nil, nil
	}
	if err := os.MkdirAll(filepath.Dir(f.realPath), 0o755); err != nil {
		return nil, err
	}
	if f.record.Inline {
		return safefile.StageWithMode(f.realPath, f.after, privateMode)
	}
	if f.record.Personal {
		return safefile.Stage(f.realPath, f.after, privateMode)
	}
	return safefile.Stage(f.realPath, f.after, 0o666)
}

// discard removes what was not committed, and the folders that were made for it.
func (s *staging) discard(changed []*File) {
	for _, content := range append(s.files, s.intent, s.outcome) {
		if content != nil {
			content.Discard()
		}
	}
	for _, f := range changed {
		if f.Action == Create {
			removeEmptyDirs(f.realPath, f.record.CreatedDirs)
		}
	}
}

// intent is this machine's records with both the present entries and, marked as pending, the planned ones.
func (p *Plan) intent() *state.Machine {
	intent := &state.Machine{Files: maps.Clone(p.machine.Files), SourceFiles: p.machine.SourceFiles}
	for _, f := range p.Files {
		if !f.Changed() || f.IsLock {
			continue
		}
		record, before := f.record, p.owned[f.realPath]
		record.Entries, record.Inline = before.Entries, f.hidden
		if f.after == nil {
			record = before.File
		}
		record.Entries = slices.Grow(slices.Clip(record.Entries), len(f.Changes))
		// Both lists are sorted by key.
		changes := f.Changes
		for _, entry := range f.record.Entries {
			for len(changes) > 0 && compareKeys(changes[0].Key, entry.Key) < 0 {
				changes = changes[1:]
			}
			if entry.Pending = true; len(changes) > 0 && compareKeys(changes[0].Key, entry.Key) == 0 {
				record.Entries = append(record.Entries, entry)
			}
		}
		intent.Files[f.Path] = record
	}
	return intent
}
