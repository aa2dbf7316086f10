package plan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/state"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// ErrChanged says that another program wrote a file after it was planned. The run should start over.
var ErrChanged = errors.New("another program keeps changing a file")

// Writer applies the plans of one run.
type Writer struct {
	Store state.Store
	// Step, if set, is called before each step that changes the disk. Tests stop the process there.
	Step func(name string)

	// done is what an attempt that had to start over has written already.
	done []state.Snapshot
}

func (w *Writer) step(name string) {
	if w.Step != nil {
		w.Step(name)
	}
}

// Apply writes a plan. Whatever can fail comes first, while every file is still
// as it was: the new contents, the copies for undo, and a record of intent, by
// which the next run knows our entries if this one is killed.
func (w *Writer) Apply(ctx context.Context, p *Plan) error {
	changed := slices.DeleteFunc(slices.Clone(p.Files), func(f *File) bool { return !f.Changed() })
	if len(changed) == 0 {
		return errors.Join(w.Store.Save(p.machine), w.Store.Remember(p.lock.ID))
	}
	release, err := w.Store.HoldFiles(ctx)
	if err != nil {
		return err
	}
	defer release()

	w.step("stage")
	staged := make([]*safefile.Staged, len(changed))
	defer func() {
		for i, content := range staged {
			if content != nil {
				content.Discard()
			}
			if changed[i].Action == Create {
				removeEmptyDirs(changed[i].realPath, changed[i].record.CreatedDirs)
			}
		}
	}()
	var preparing errgroup.Group
	for i, f := range changed {
		preparing.Go(func() (err error) {
			staged[i], err = w.stage(f)
			return err
		})
	}
	if err := preparing.Wait(); err != nil {
		return writeFailure(err)
	}
	w.step("record")
	snapshots := p.snapshots(changed)
	preparing.Go(func() error { return w.Store.SaveJournal(state.Journal{Files: joinSnapshots(w.done, snapshots)}) })
	preparing.Go(func() error { return w.Store.Save(p.intent()) })
	preparing.Go(func() error { return w.Store.Remember(p.lock.ID) })
	if err := errors.Join(preparing.Wait(), ctx.Err()); err != nil {
		return writeFailure(err)
	}

	for i, f := range changed {
		w.step("commit")
		if err := commit(f, staged[i]); err != nil {
			return errors.Join(err, w.Store.SaveJournal(state.Journal{Files: w.done}))
		}
		w.done = joinSnapshots(w.done, snapshots[i:i+1])
	}
	w.step("finish")
	var syncing errgroup.Group
	for _, f := range changed {
		syncing.Go(func() error { return safefile.SyncDir(f.realPath) })
	}
	if err := syncing.Wait(); err != nil {
		return err
	}
	for _, f := range changed {
		if f.Action == Delete {
			removeEmptyDirs(f.realPath, f.record.CreatedDirs)
		}
	}
	return w.Store.Save(p.machine)
}

func writeFailure(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return sdk.Diagnostic{Summary: err.Error(), Remedy: "No file was changed. Check the folder's permissions and free space, and run again."}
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

func commit(f *File, staged *safefile.Staged) error {
	if !stillHolds(f.realPath, f.before) {
		return &fs.PathError{Op: "cannot write", Path: f.Path, Err: ErrChanged}
	}
	if staged == nil {
		return os.Remove(f.realPath)
	}
	return staged.Commit()
}

// stillHolds compares a file with what was read from it, piece by piece, as it may be large.
func stillHolds(path string, content []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return content == nil && errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil || content == nil {
		return false
	}
	for piece := make([]byte, 64<<10); err == nil; {
		var n int
		if n, err = file.Read(piece); !bytes.HasPrefix(content, piece[:n]) {
			return false
		}
		content = content[n:]
	}
	now, statErr := os.Stat(path)
	return errors.Is(err, io.EOF) && len(content) == 0 && statErr == nil && os.SameFile(opened, now) && now.ModTime().Equal(opened.ModTime())
}

// removeEmptyDirs removes the folders that were made for a file, unless something is in them.
func removeEmptyDirs(path string, count int) {
	for dir := filepath.Dir(path); count > 0 && os.Remove(dir) == nil; count-- {
		dir = filepath.Dir(dir)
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
		record.Entries, record.Inline = slices.Clone(before.Entries), f.hidden
		if f.after == nil {
			record = before.File
		}
		planned := map[string]bool{}
		for _, change := range f.Changes {
			planned[keyOf(change.Key)] = true
		}
		for _, entry := range f.record.Entries {
			if entry.Pending = true; planned[keyOf(entry.Key)] {
				record.Entries = append(record.Entries, entry)
			}
		}
		intent.Files[f.Path] = record
	}
	return intent
}
