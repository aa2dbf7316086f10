package plan

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Input is all that a plan is made from.
type Input struct {
	// Pipeline is the pipeline file's absolute path.
	Pipeline string
	Owned    Owned
	Targets  []*emit.Target
	// Team holds the targets as they are without personal choices. The lock file records these.
	Team []*emit.Target
	// Selected holds the IDs of the targets to write. Nil means all, and that dropped targets are cleaned up.
	Selected []string
	// Skipped names the servers that were left out of this run. Their entries stay as they are.
	Skipped []string
	// Kept maps the real path of a file to more servers whose entries stay there: those of a target that is not selected.
	Kept    map[string][]string
	Sources Sources
	// Personal adds to Skipped and Sources in the files that are this person's own.
	Personal PersonalFaults
	Force    bool
	Skills   skills.Result
	// Lock and Machine are the records as they should be after the run. The plan works out their Files.
	Lock    state.Lock
	Machine state.Machine
	// Store leads to the records of this machine's other pipelines, which may own the same entries.
	Store state.Store
	// Resolved, if set, is the result of [Resolve]. Its files are planned as they are after it.
	Resolved *Plan
	// Servers and Resolver lead to the env file that takes a key out of a forced entry.
	Servers  []merge.Server
	Resolver resolve.Resolver

	// others reads those records, which only the removal of an entry needs.
	others func() []*state.Machine
	// bare plans as if no file were there yet.
	bare bool
}

// Sources is what a plan needs to know about the pipeline's sources.
type Sources struct {
	// IDs lists them all, from the lowest precedence to the highest.
	IDs []string
	// Failed holds the IDs of those that failed.
	Failed []string
	// Entries maps the real path of a source's file to the names of the entries that the source read there.
	Entries map[string]map[string]bool
	// Faults maps the real path of a file that a source could not read in full to the worst severity reported.
	Faults map[string]sdk.Severity
}

// PersonalFaults are what went wrong only because of a person's choices. They hold back no committed entry.
type PersonalFaults struct {
	Skipped, FailedSources []string
}

func (in Input) withPersonalFaults() Input {
	in.Skipped = slices.Concat(in.Skipped, in.Personal.Skipped)
	in.Sources.Failed = slices.Concat(in.Sources.Failed, in.Personal.FailedSources)
	return in
}

// held reports whether a source's entries must stay as they are.
// While any source fails, an unknown ID may be the failed source's old name.
func (s Sources) held(id string) bool {
	return len(s.Failed) > 0 && (slices.Contains(s.Failed, id) || !slices.Contains(s.IDs, id))
}

// Plan is what a run would change.
type Plan struct {
	// Files are sorted by path, but env files that take keys come first, and the skills and the lock file last.
	// Those that need no change are here too.
	Files       []*File
	Diagnostics sdk.Diagnostics
	// Reclaimed maps a file's real path to the names of the entries that a source read there, and that are ours after all.
	Reclaimed map[string][]string

	owned   Owned
	lock    *state.Lock
	machine *state.Machine
	// released holds the files that are given up unchanged, so that undo can own them again.
	released []state.Snapshot
	// skills holds every skill's folder that is wanted or recorded, and leftovers what a killed run left beside them.
	skills    []*File
	leftovers []string
}

// Action is what happens to a file or an entry.
type Action string

// The actions.
const (
	Keep   Action = "keep"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt takes over an entry that already means what is wanted, and changes no byte.
	Adopt Action = "adopt"
	// Fail leaves a file alone after an error.
	Fail Action = "fail"
)

// File is the plan for one file.
type File struct {
	Path    string
	Action  Action
	Targets []string
	// Changes are sorted by key. A generated file has none.
	Changes []Change
	// IsLock marks the lock file.
	IsLock bool

	realPath string
	// before and after are nil where there is no file.
	before, after []byte
	mode          fs.FileMode
	// hidden says that the file holds resolved secrets, before or after.
	hidden bool
	// planned says that record was made by this run, not copied from the last one.
	planned     bool
	record      state.File
	wanted      []wantedPart
	forced      []forcedEntry
	reclaimed   []string
	diagnostics sdk.Diagnostics
	// skill is set if the path is a skill's folder.
	skill *skillFolder
}

// Change is what happens to one entry.
type Change struct {
	Action Action
	Key    sdk.Key
	Server string

	before, after json.RawMessage
	// fields are those that we own, before or after.
	fields []string
}

// wantedPart is what one target wants in a file: a document or a generated file.
type wantedPart struct {
	target    *emit.Target
	document  *sdk.Document
	generated *sdk.GeneratedFile
}

// Changed reports whether applying the plan would change any file.
func (p *Plan) Changed() bool { return slices.ContainsFunc(p.Files, (*File).Changed) }

// ChangedServers returns a test for whether the plan changes an entry of a server.
func (p *Plan) ChangedServers() func(server string) bool {
	changed := map[string]bool{}
	for _, file := range p.Files {
		if file.Changed() && !file.IsLock && len(file.Changes) == 0 {
			return func(string) bool { return true } // a generated file does not say which of its servers changed
		}
		for _, change := range file.Changes {
			changed[change.Server] = true
		}
	}
	return func(server string) bool { return changed[server] }
}

// Changed reports whether the file is to be written or removed.
func (f *File) Changed() bool { return f.Action == Create || f.Action == Update || f.Action == Delete }

// Diagnostics are those of the plan's that are about this file.
func (f *File) Diagnostics() sdk.Diagnostics { return f.diagnostics }

// Make reads the targets' files and plans their new content. It writes nothing.
func Make(ctx context.Context, in Input) *Plan {
	p := &Plan{Files: in.gather(), Reclaimed: map[string][]string{}, owned: in.Owned, lock: &in.Lock, machine: &in.Machine}
	lastLock := in.Lock
	p.lock.Files = map[string]state.File{}
	p.machine.Files = map[string]state.File{}
	in.others = sync.OnceValue(in.Store.Others)
	var planning sync.WaitGroup
	for _, file := range p.Files {
		planning.Go(func() { in.planFile(ctx, file) })
	}
	planning.Wait()
	rescued := rescueFiles{}
	root := filepath.Dir(in.Pipeline)
	for _, file := range p.Files {
		in.rescueKeys(ctx, file, rescued) // in turn, as several files may add to one env file
		p.Diagnostics = append(p.Diagnostics, file.diagnostics...)
		if len(file.reclaimed) > 0 {
			p.Reclaimed[file.realPath] = file.reclaimed
		}
		if !file.ownsAnything() {
			continue
		}
		if file.planned || in.Owned[file.realPath].local {
			p.machine.Files[file.Path] = file.record
		}
		if relpath.Below(root, file.Path) && !file.record.Personal {
			p.lock.Files[lockName(in.Pipeline, file.Path)] = committable(file.record)
		}
	}
	maps.Copy(p.lock.Files, in.teamRecords(ctx, p.Files, lastLock))
	p.Files = slices.DeleteFunc(p.Files, func(f *File) bool { return f.Action == Keep && len(f.Targets) == 0 })
	p.planSkills(ctx, in)
	p.Files = slices.Concat(rescued.changed(), p.Files, []*File{p.planLock(state.LockPath(in.Pipeline))})
	return p
}

// gather lists the files that a target wants or that we own something in.
func (in Input) gather() []*File {
	files := map[string]*File{}
	add := func(path string, part wantedPart) {
		realPath := safefile.Real(path)
		if files[realPath] == nil {
			files[realPath] = &File{Path: path, realPath: realPath}
		}
		files[realPath].wanted = append(files[realPath].wanted, part)
	}
	for _, target := range in.Targets {
		if target.Failed() {
			continue
		}
		for i := range target.Documents {
			add(target.Documents[i].Path, wantedPart{target: target, document: &target.Documents[i]})
		}
		for i := range target.Files {
			add(target.Files[i].Path, wantedPart{target: target, generated: &target.Files[i]})
		}
	}
	for realPath, record := range in.Owned {
		if files[realPath] == nil {
			files[realPath] = &File{Path: record.Path, realPath: realPath}
		}
	}
	return slices.SortedFunc(maps.Values(files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
}
