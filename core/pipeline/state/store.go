package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/safefile"
)

// Store is this machine's records of one pipeline, private to the user.
type Store struct {
	stateDir string
	dir      string
	pipeline string
}

// NewStore opens nothing yet.
func NewStore(stateDir, pipeline string) Store {
	return Store{stateDir: stateDir, pipeline: pipeline, dir: filepath.Join(stateDir, "pipelines", Hash([]byte(checkoutPath(pipeline))))}
}

// checkoutPath follows links to a pipeline's folder only: projects that link to one file each have their own records.
func checkoutPath(pipeline string) string {
	return safefile.RealParent(pipeline)
}

func savePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return save(path, data, 0o600)
}

// Hold waits until no other process works on this pipeline. Take it before
// reading a lock file or records that are to be written again.
func (s Store) Hold(ctx context.Context) (release func(), err error) {
	return hold(ctx, s.dir)
}

// HoldFiles waits until no other pipeline is writing, since several may share a user's file.
func (s Store) HoldFiles(ctx context.Context) (release func(), err error) {
	return hold(ctx, s.stateDir)
}

func hold(ctx context.Context, dir string) (func(), error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make mcpipe's state folder (XDG_STATE_HOME moves it): %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "run.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot take the lock %s, which another mcpipe may hold: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil // the lock ends with the process at the latest
}

// Machine is what this machine remembers of one pipeline.
type Machine struct {
	Version int `json:"version"`
	// Files maps an absolute path to what we wrote there.
	Files map[string]File `json:"files,omitempty"`
	// Skills maps the absolute path of a skill's folder to what we wrote there.
	Skills map[string]Skill `json:"skills,omitempty"`
	// SourceFiles maps a source's ID to the files outside the project that gave servers.
	SourceFiles map[string][]string `json:"source_files,omitempty"`
	// Sources maps a source's ID to its last good load.
	Sources map[string]SeenSource `json:"sources,omitempty"`
	// Includes maps the layer ID of an include to the servers that it gave.
	Includes map[string][]string `json:"includes,omitempty"`
	// IncludedProfiles maps it to the profiles that it has blocks of.
	IncludedProfiles map[string][]string `json:"included_profiles,omitempty"`
	// IncludedPolicies holds the layer IDs of the includes that bring a policy.
	IncludedPolicies []string `json:"included_policies,omitempty"`
}

// SeenSource is what a source asked for and gave on this machine.
type SeenSource struct {
	// Request and Pins are hashes. They tell the block and its pins again after the block has moved.
	Request string   `json:"request"`
	Pins    string   `json:"pins,omitempty"`
	Servers []string `json:"servers,omitempty"`
}

func (m *Machine) encode() []byte {
	return encode(Machine{
		Version: versionFor(len(m.Skills) > 0), Files: m.Files, Skills: m.Skills, SourceFiles: m.SourceFiles, Sources: m.Sources,
		Includes: m.Includes, IncludedProfiles: m.IncludedProfiles, IncludedPolicies: m.IncludedPolicies,
	})
}

func (s Store) machinePath() string { return filepath.Join(s.dir, "state.json") }

// nextPath holds the records as they will be after a run, while that run writes the clients' files.
func (s Store) nextPath() string { return filepath.Join(s.dir, "next.json") }

// Read returns the records, which are empty before the first run. After a run
// that was cut short, they also hold all that it may have written, as pending.
func (s Store) Read() (*Machine, error) {
	const remedy = "Delete it; `mcpipe run` then adopts the entries that are up to date."
	machine, next := &Machine{}, &Machine{}
	// In this order, a run that finishes meanwhile is not missed.
	if err := read(s.nextPath(), next, remedy); err != nil {
		return machine, err
	}
	if err := read(s.machinePath(), machine, remedy); err != nil {
		return machine, err
	}
	if next.Version != 0 {
		machine.addPending(next)
	}
	return machine, nil
}

func (m *Machine) addPending(next *Machine) {
	m.addPendingSkills(next)
	m.SourceFiles = next.SourceFiles
	m.Sources = next.Sources
	m.Includes = next.Includes
	m.IncludedProfiles = next.IncludedProfiles
	if m.Files == nil {
		m.Files = map[string]File{}
	}
	for path, planned := range next.Files {
		if planned.Format == "" && !planned.IsAt(path) {
			continue // the run did not write this generated file, so the old hash still holds
		}
		for i := range planned.Entries {
			planned.Entries[i].Pending = true
		}
		written := m.Files[path]
		planned.Entries = append(written.Entries, planned.Entries...)
		planned.Personal = planned.Personal || written.Personal
		planned.Inline = planned.Inline || written.Inline
		m.Files[path] = planned
	}
}

// Save replaces the records.
func (s Store) Save(machine *Machine) error {
	if err := savePrivate(s.machinePath(), machine.encode()); err != nil {
		return err
	}
	if err := os.Remove(s.nextPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// StageNext stages the records as they will be after a run. The run holds [Store.Hold],
// commits them before its first write, and calls [Store.Finish] after its last.
func (s Store) StageNext(next *Machine) (*safefile.Staged, error) {
	// An interrupted run left its next records. Save them before they are replaced.
	if _, err := depend.Stat(s.nextPath()); err == nil {
		machine, err := s.Read()
		if err == nil {
			err = s.Save(machine)
		}
		if err != nil {
			return nil, err
		}
	}
	safefile.Sweep(s.machinePath())
	safefile.Sweep(s.nextPath())
	return safefile.Stage(s.nextPath(), next.encode(), 0o600)
}

// Finish makes the next records the present ones. If a power cut undoes that, [Store.Read] still finds them.
func (s Store) Finish() error { return safefile.Rename(s.nextPath(), s.machinePath()) }
