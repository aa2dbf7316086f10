package plan

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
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
// as it was: the new contents, the copies for undo, and the next records, by
// which the next run knows our entries if this one is killed.
func (w *Writer) Apply(ctx context.Context, p *Plan) error {
	if len(p.leftovers) > 0 {
		return w.clearLeftovers(ctx, p.leftovers)
	}
	changed := slices.DeleteFunc(slices.Clone(p.Files), func(f *File) bool { return !f.Changed() })
	if len(changed) == 0 {
		return errors.Join(w.Store.Save(p.machine), w.Store.Remember())
	}
	release, err := w.Store.HoldFiles(ctx)
	if err != nil {
		return err
	}
	defer release()

	w.step("stage")
	staged, err := w.stageAll(p, changed)
	defer staged.discard(changed)
	if err != nil {
		return writeFailure(err)
	}
	w.step("record")
	var recording errgroup.Group
	recording.Go(func() error {
		return w.Store.SaveJournal(state.Journal{Files: joinSnapshots(w.done, slices.Concat(staged.snapshots, p.released))})
	})
	recording.Go(staged.records.CommitAndSync)
	if err := errors.Join(recording.Wait(), ctx.Err()); err != nil {
		return writeFailure(err)
	}

	for i, f := range changed {
		w.step("commit")
		// Whoever has the file open may be writing it, so each try checks it again.
		if err := safefile.Retry(func() error { return commit(f, staged.files[i]) }); err != nil {
			return errors.Join(err, w.Store.SaveJournal(state.Journal{Files: w.done}))
		}
		w.done = joinSnapshots(w.done, staged.snapshots[i:i+1])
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
	return w.Store.Finish()
}

func writeFailure(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return sdk.Diagnostic{Summary: err.Error(), Remedy: "No file was changed. Check the folder's permissions and free space, and run again."}
}

func commit(f *File, staged *safefile.Staged) error {
	if f.IsSkill() {
		return commitSkill(f)
	}
	if !stillHolds(f.realPath, f.before) {
		return &fs.PathError{Op: "cannot write", Path: f.Path, Err: ErrChanged}
	}
	if staged == nil {
		return os.Remove(f.realPath)
	}
	return staged.TryCommit()
}

// stillHolds reports whether a file has the content that was read from it, and nobody wrote it during this check.
func stillHolds(path string, content []byte) bool {
	before, err := os.Stat(path)
	if err != nil || content == nil {
		return content == nil && errors.Is(err, fs.ErrNotExist)
	}
	present, err := os.ReadFile(path)
	if err != nil || !bytes.Equal(present, content) {
		return false
	}
	after, err := os.Stat(path)
	return err == nil && os.SameFile(before, after) && after.ModTime().Equal(before.ModTime())
}

// removeEmptyDirs removes the folders that were made for a file, unless something is in them.
func removeEmptyDirs(path string, count int) {
	for dir := filepath.Dir(path); count > 0 && os.Remove(dir) == nil; count-- {
		dir = filepath.Dir(dir)
	}
}

// staging is all that a run writes, on disk but not yet in place.
type staging struct {
	// files and snapshots have an item for each changed file. One that is removed has nothing staged.
	files     []*safefile.Staged
	snapshots []state.Snapshot
	// records are this machine's, as they will be after the run.
	records *safefile.Staged
}

// stageAll stages the files side by side, as each waits for the disk. The caller discards the result, even after an error.
func (w *Writer) stageAll(p *Plan, changed []*File) (*staging, error) {
	s := &staging{files: make([]*safefile.Staged, len(changed)), snapshots: make([]state.Snapshot, len(changed))}
	var group errgroup.Group
	group.Go(func() (err error) {
		s.records, err = w.Store.StageNext(p.machine)
		return err
	})
	for i, f := range changed {
		group.Go(func() (err error) {
			if f.IsSkill() {
				s.snapshots[i], err = w.stageSkill(f)
				return err
			}
			s.snapshots[i] = p.snapshot(f)
			s.files[i], err = w.stage(f, s.snapshots[i])
			return err
		})
	}
	group.Go(w.Store.Remember)
	return s, group.Wait()
}

func (w *Writer) stage(f *File, snapshot state.Snapshot) (*safefile.Staged, error) {
	if f.before != nil {
		if err := w.Store.KeepCopy(snapshot.Before, f.before); err != nil {
			return nil, err
		}
	}
	safefile.Sweep(f.realPath)
	if f.after == nil {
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
	if f.before == nil && f.IsManaged() {
		return stageForEveryone(f)
	}
	return safefile.Stage(f.realPath, f.after, 0o666)
}

// discard removes what was not committed, and the folders that were made for it.
func (s *staging) discard(changed []*File) {
	for _, content := range append(s.files, s.records) {
		if content != nil {
			content.Discard()
		}
	}
	for _, f := range changed {
		if f.IsSkill() {
			tree.Discard(f.realPath)
		}
		if f.Action == Create {
			removeEmptyDirs(f.realPath, f.record.CreatedDirs)
		}
	}
}
