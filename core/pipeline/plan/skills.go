package plan

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// skillFolder is the part of a [File] that stands for a skill's whole folder.
type skillFolder struct {
	// wanted is nil if the folder should go.
	wanted *skills.Copy
	// locked and written are the records of the lock file and of this machine before the run. Either may be nil.
	locked, written *state.Skill
	// present is nil if there is no folder.
	present tree.Tree
	// owns says that the folder is ours after the run, and held that it stays as it is, with its records.
	owns, held bool
}

// IsSkill reports whether the file stands for a skill's whole folder.
func (f *File) IsSkill() bool { return f.skill != nil }

// RecordedSkills returns a test for the folders that the lock file or this machine's state calls ours.
func RecordedSkills(pipeline string, lock *state.Lock, machine *state.Machine) func(path string) bool {
	files := gatherSkills(pipeline, lock, machine, nil)
	return func(path string) bool { return files[realFolder(path)] != nil }
}

// realFolder follows the links above a skill's folder. The folder itself is never written through a link.
func realFolder(path string) string {
	return safefile.RealParent(path)
}

// gatherSkills maps the real path of each folder that is wanted or recorded to its file.
func gatherSkills(pipeline string, lock *state.Lock, machine *state.Machine, wanted []skills.Copy) map[string]*File {
	files := map[string]*File{}
	folder := func(path string) *skillFolder {
		realPath := realFolder(path)
		if files[realPath] == nil {
			files[realPath] = &File{Path: path, realPath: realPath, Action: Keep, skill: &skillFolder{}}
		}
		return files[realPath].skill
	}
	for i := range wanted {
		folder(wanted[i].Path).wanted = &wanted[i]
	}
	for name, record := range lock.Skills {
		relative := filepath.Clean(filepath.FromSlash(name))
		// A lock file may be a stranger's. No skill is the project itself, outside it, or in git's folder.
		if filepath.IsLocal(relative) && relative != "." && !strings.Contains("/"+strings.ToLower(filepath.ToSlash(relative))+"/", "/.git/") {
			folder(filepath.Join(filepath.Dir(pipeline), relative)).locked = &state.Skill{SkillOrigin: record.SkillOrigin, Hash: record.Hash}
		}
	}
	for path, record := range machine.Skills {
		folder(path).written = &record
	}
	return files
}

// planSkills adds the skills' folders to the plan, and to both records.
func (p *Plan) planSkills(ctx context.Context, in Input) {
	byPath := gatherSkills(in.Pipeline, p.lock, p.machine, in.Skills.Copies)
	p.skills = slices.SortedFunc(maps.Values(byPath), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	// A skill that cannot be written in its new place keeps its old one.
	stuck := slices.Clone(in.Skills.Refused)
	for _, f := range p.skills {
		if f.skill.wanted == nil {
			continue
		}
		in.planSkill(ctx, f, in.Skills.Refused)
		if f.skill.held {
			stuck = append(stuck, f.skill.wanted.Origin)
		}
	}
	for _, f := range p.skills {
		if f.skill.wanted == nil {
			in.planSkill(ctx, f, stuck)
		}
	}
	p.recordSkills(in, byPath)
	parents := slices.Clone(in.Skills.Folders)
	for _, f := range p.skills {
		p.Diagnostics = append(p.Diagnostics, f.diagnostics...)
		if f.Action != Keep || f.skill.wanted != nil {
			p.Files = append(p.Files, f)
		}
		if f.skill.written != nil {
			parents = append(parents, filepath.Dir(f.Path))
		}
	}
	for _, parent := range slices.Compact(slices.Sorted(slices.Values(parents))) {
		p.leftovers = append(p.leftovers, tree.Leftovers(parent)...)
	}
}

func (p *Plan) recordSkills(in Input, byPath map[string]*File) {
	p.lock.Skills = map[string]state.Skill{}
	p.machine.Skills = nil
	for _, shared := range in.Skills.Team {
		f := byPath[realFolder(shared.Path)]
		// Where this person has a copy of their own, or none, the lock file still describes the team's.
		isMine := f == nil || f.skill.wanted == nil || f.skill.wanted.Personal
		if isMine || f.skill.owns {
			p.lock.Skills[lockName(in.Pipeline, shared.Path)] = state.Skill{SkillOrigin: shared.Origin, Hash: shared.Files.Hash()}
		}
	}
	for _, f := range p.skills {
		switch s := f.skill; {
		case s.held:
			p.machine.SetSkill(f.Path, s.written)
			if s.locked != nil && (s.wanted == nil || !s.wanted.Personal) {
				p.lock.Skills[lockName(in.Pipeline, f.Path)] = *s.locked
			}
		case s.owns:
			f.record.CreatedDirs = p.createdAbove(in.Pipeline, f)
			p.machine.SetSkill(f.Path, &state.Skill{
				SkillOrigin: s.wanted.Origin, Hash: s.wanted.Files.Hash(), Personal: s.wanted.Personal, CreatedDirs: f.record.CreatedDirs,
			})
		default:
			f.record.CreatedDirs = p.createdAbove(in.Pipeline, f)
		}
	}
}

// createdAbove counts the folders above a skill that were made for it or for one beside it, so that the last one takes them along.
func (p *Plan) createdAbove(pipeline string, f *File) int {
	count := missingDirs(f.realPath)
	for _, other := range p.skills {
		switch s := other.skill; {
		case filepath.Dir(other.realPath) != filepath.Dir(f.realPath):
		case s.written != nil:
			count = max(count, s.written.CreatedDirs)
		case s.locked != nil && relpath.Below(safefile.Real(filepath.Dir(pipeline)), f.realPath): // git made them, and keeps no empty folder
			count = max(count, strings.Count(lockName(pipeline, other.Path), "/"))
		}
	}
	return count
}

// releaseSkills gives up the skills, whose folders stay.
func (p *Plan) releaseSkills() {
	for _, f := range p.skills {
		if f.skill.written != nil && !f.Changed() {
			p.released = append(p.released, state.Snapshot{Path: f.Path, Folder: true, OwnedSkill: f.skill.written})
		}
	}
	p.machine.Skills = nil
}

// failSkill leaves a folder and its records as they are.
func (f *File) failSkill(summary, remedy string) {
	f.diagnostics = append(f.diagnostics, sdk.Diagnostic{Severity: sdk.Error, File: f.Path, Summary: summary, Remedy: remedy})
	f.Action = Fail
	f.skill.held = true
}
