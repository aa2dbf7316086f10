package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Journal is what it takes to put back the files of the last run. Only the last run's is kept.
type Journal struct {
	Version int        `json:"version"`
	Files   []Snapshot `json:"files"`
}

// Snapshot is one file before and after a run. A hash is empty where there was no file.
type Snapshot struct {
	Path   string      `json:"path"`
	Before string      `json:"before,omitempty"`
	After  string      `json:"after,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	// CreatedDirs counts the folders that the run made for the file.
	CreatedDirs int `json:"created_dirs,omitempty"`
	// Owned is this machine's record of the file before the run.
	Owned *File `json:"owned,omitempty"`
	// Folder marks a skill's folder, whose record is OwnedSkill. Before names a copy of all its files, and After is its [Skill.Hash].
	Folder     bool   `json:"folder,omitempty"`
	OwnedSkill *Skill `json:"owned_skill,omitempty"`
}

// JournalName is the name of the journal for [Store.UndoPath].
const JournalName = "journal.json"

// UndoPath is where the journal is, and where KeepCopy stores a content under its hash.
func (s Store) UndoPath(name string) string { return filepath.Join(s.dir, "undo", filepath.Base(name)) }

// KeepCopy stores a file's content for a [Snapshot] to name by its hash.
func (s Store) KeepCopy(hash string, content []byte) error {
	if _, err := os.Stat(s.UndoPath(hash)); err == nil {
		return nil
	}
	return savePrivate(s.UndoPath(hash), content)
}

// ReadJournal returns the last run's journal, which has no files if there is nothing to undo.
func (s Store) ReadJournal() (Journal, error) {
	var journal Journal
	err := read(s.UndoPath(JournalName), &journal, "Delete it. The last run then cannot be undone.")
	return journal, err
}

// SaveJournal replaces the journal, and deletes the copies that it does not name.
func (s Store) SaveJournal(journal Journal) error {
	journal.Version = versionFor(slices.ContainsFunc(journal.Files, func(s Snapshot) bool { return s.Folder }))
	if err := savePrivate(s.UndoPath(JournalName), encode(journal)); err != nil {
		return err
	}
	kept, err := os.ReadDir(filepath.Dir(s.UndoPath(JournalName)))
	for _, file := range kept {
		named := slices.ContainsFunc(journal.Files, func(snapshot Snapshot) bool { return snapshot.Before == file.Name() })
		if !named && file.Name() != JournalName {
			err = errors.Join(err, os.Remove(s.UndoPath(file.Name())))
		}
	}
	return err
}
