package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// after is the folder once the plan is applied, or nil.
func (s *skillFolder) after() tree.Tree {
	if s.wanted == nil {
		return nil
	}
	return s.wanted.Files
}

// clearLeftovers clears what a killed run left among the skills. That may bring a folder back, so the run starts over.
func (w *Writer) clearLeftovers(ctx context.Context, leftovers []string) error {
	release, err := w.Store.HoldFiles(ctx)
	if err != nil {
		return err
	}
	defer release()
	for _, path := range leftovers {
		if err := tree.Tidy(path); err != nil {
			return writeFailure(err)
		}
	}
	return ErrChanged
}

// stageSkill keeps the present folder for undo, and stages the new one.
func (w *Writer) stageSkill(f *File) (state.Snapshot, error) {
	s := f.skill
	snapshot := state.Snapshot{Path: f.Path, Folder: true, After: s.after().Hash(), CreatedDirs: f.record.CreatedDirs, OwnedSkill: s.written}
	if s.present != nil {
		encoded, _ := json.Marshal(s.present) // it holds only text, bytes and numbers
		snapshot.Before = state.Hash(encoded)
		if err := w.Store.KeepCopy(snapshot.Before, encoded); err != nil {
			return snapshot, err
		}
	}
	if s.wanted == nil {
		return snapshot, nil
	}
	return snapshot, s.wanted.Files.Stage(f.realPath)
}

func commitSkill(f *File) error {
	if now, err := tree.Read(f.realPath); err != nil || !now.Equal(f.skill.present) {
		return &fs.PathError{Op: "cannot write", Path: f.Path, Err: ErrChanged}
	}
	if f.skill.wanted == nil {
		return tree.Remove(f.realPath)
	}
	return tree.Commit(f.realPath)
}

// restoreSkill is [restore] for a skill's folder.
func restoreSkill(store state.Store, snapshot state.Snapshot) (Action, error) {
	if snapshot.Before == "" && snapshot.After == "" {
		return Keep, nil // the run only gave it up
	}
	var before tree.Tree
	if snapshot.Before != "" {
		encoded, err := os.ReadFile(store.UndoPath(snapshot.Before))
		if err == nil {
			err = json.Unmarshal(encoded, &before)
		}
		if err != nil {
			return Fail, err
		}
	}
	path := realFolder(snapshot.Path)
	switch present, err := tree.Read(path); {
	case err == nil && present.Equal(before):
		return Keep, nil
	case err != nil || present.Hash() != snapshot.After:
		return Fail, sdk.Diagnostic{File: snapshot.Path, Summary: "the skill changed after the last run, so it is left as it is"}
	case before == nil:
		err := tree.Remove(path)
		removeEmptyDirs(path, snapshot.CreatedDirs)
		return Delete, err
	}
	defer tree.Discard(path)
	if err := before.Stage(path); err != nil {
		return Fail, err
	}
	return Update, errors.Join(tree.Commit(path), safefile.SyncDir(path))
}

// diff names the files that come and go, and shows the changed lines of the others.
func (s *skillFolder) diff(secrets *secret.Masker) (lines []string) {
	all := tree.Tree{}
	maps.Copy(all, s.present)
	maps.Copy(all, s.after())
	for _, name := range all.Names() {
		before, was := s.present[name]
		after, is := s.after()[name]
		switch {
		case !is:
			lines = append(lines, "- "+name)
		case !was && after.Executable():
			lines = append(lines, "+ "+name+" (executable)")
		case !was:
			lines = append(lines, "+ "+name)
		case tree.Tree{name: before}.Equal(tree.Tree{name: after}):
		case before.SameContent(after):
			lines = append(lines, fmt.Sprintf("  %s: executable becomes %t", name, after.Executable()))
		case !before.IsText() || !after.IsText():
			lines = append(lines, "  "+name+": binary content differs")
		default:
			lines = append(lines, "  "+name+":")
			for _, line := range diffLines(string(state.WithLF(before.Content)), string(state.WithLF(after.Content)), 2) {
				lines = append(lines, secrets.HideNamed("", line))
			}
		}
	}
	return lines
}
