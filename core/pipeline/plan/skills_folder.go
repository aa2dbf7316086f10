package plan

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// standing is how a skill's folder relates to the records.
type standing int

const (
	notOurs standing = iota
	// asWritten is also what git made of our copies, in a pull or a merge.
	asWritten
	editedByHand
)

// planSkill decides what becomes of one skill's folder. The stuck skills keep the copies that they have.
func (in Input) planSkill(ctx context.Context, f *File, stuck []state.SkillOrigin) {
	s := f.skill
	if s.wanted != nil {
		f.Targets = s.wanted.Targets
	}
	s.held = in.holdsSkill(f, stuck)
	if s.held {
		return
	}
	leadsTo := safefile.Real(f.realPath)
	isCopy := func(other skills.Copy) bool { return realFolder(other.Path) == leadsTo }
	if leadsTo != f.realPath && slices.ContainsFunc(in.Skills.Copies, isCopy) {
		return // the user's own link to another copy serves as well
	}
	var err error
	s.present, err = tree.Read(f.realPath)
	switch {
	case err != nil && s.wanted == nil:
		f.warn("no target needs this skill any more, but it stays: "+err.Error(), "Delete it if you do not need it.")
	case err != nil:
		f.failSkill("a skill cannot be written here: "+err.Error(), "Move it away, or add the name to exclude in the skills block.")
	case s.wanted == nil:
		in.planSkillRemoval(ctx, f)
	default:
		in.planSkillCopy(ctx, f)
	}
}

// holdsSkill reports whether a folder must stay as it is, because this run does not know what belongs there.
func (in Input) holdsSkill(f *File, stuck []state.SkillOrigin) bool {
	last := cmp.Or(f.skill.written, f.skill.locked)
	if last == nil {
		return false
	}
	if in.withPersonalFaults().Sources.held(last.Source) && (f.skill.wanted == nil || f.skill.wanted.Origin != last.SkillOrigin) {
		return true
	}
	if slices.Contains(stuck, last.SkillOrigin) || slices.Contains(stuck, state.SkillOrigin{Source: last.Source}) {
		return true
	}
	return f.skill.wanted == nil && in.Skills.Partial && !slices.Contains(in.Skills.Folders, filepath.Dir(f.Path))
}

func (in Input) planSkillCopy(ctx context.Context, f *File) {
	s := f.skill
	name := filepath.Base(f.Path)
	if s.wanted.Personal && relpath.Below(filepath.Dir(in.Pipeline), f.Path) && isTracked(ctx, f.realPath) {
		f.failSkill(fmt.Sprintf("your own skill %q would change this folder, which git tracks", name), "Rename your skill, or exclude it.")
		return
	}
	s.owns = true
	switch {
	case len(s.present) == 0:
		f.Action = Create
		return
	case s.present.Equal(s.wanted.Files):
		if s.locked == nil && s.written == nil {
			f.Changes = []Change{{Action: Adopt, Key: sdk.Key{Name: name}}}
		}
		return
	}
	switch in.standingOf(ctx, f) {
	case asWritten:
	case editedByHand:
		f.warn(fmt.Sprintf("the skill %q was edited by hand, and that edit is replaced", name),
			"Make the change in the skill's source. After a run, `mcpipe undo` brings the edit back.")
	case notOurs:
		if !in.Force {
			s.owns = false
			f.failSkill(fmt.Sprintf("the skill %q is not mcpipe's, and differs from the one that source %q has", name, s.wanted.Origin.Source),
				"Rename or remove it, add the name to exclude in the skills block, or run with --force.")
			return
		}
	}
	f.Action = Update
}

func (in Input) planSkillRemoval(ctx context.Context, f *File) {
	s := f.skill
	if s.present == nil {
		return
	}
	if s.written == nil && !relpath.Below(safefile.Real(filepath.Dir(in.Pipeline)), f.realPath) {
		f.warn("the lock file claims this skill, behind a link that leaves the project; it is left alone", "")
		return
	}
	switch in.standingOf(ctx, f) {
	case notOurs:
	case editedByHand:
		f.warn("no target needs this skill any more, but it is not as mcpipe left it, so it stays", "Delete it if you do not need it.")
	case asWritten:
		sharesIt := func(other *state.Machine) bool { return other.Skills[f.Path].Hash != "" }
		if !slices.ContainsFunc(in.others(), sharesIt) {
			f.Action = Delete
		}
	}
}

// standingOf follows [Ownership]: inside the project the lock file decides, and this machine's state adds what is still as it wrote it.
func (in Input) standingOf(ctx context.Context, f *File) standing {
	s := f.skill
	hash := s.present.Hash()
	switch {
	case s.written != nil && s.written.Personal && hash == s.written.Hash:
		return asWritten
	case s.written != nil && s.written.Personal && s.locked == nil:
		return editedByHand
	case s.locked == nil && s.written != nil && hash == s.written.Hash && !in.skillReleased(f):
		return asWritten
	case s.locked == nil:
		return notOurs
	case hash == s.locked.Hash && s.present["SKILL.md"].Content != nil, s.written != nil && hash == s.written.Hash:
		return asWritten
	case isTracked(ctx, f.realPath) && skillCameFromGit(f):
		return asWritten
	case s.written != nil || isTracked(ctx, f.realPath):
		return editedByHand
	}
	return notOurs // git does not share this folder, so it may be the user's own, under a name that the team uses too
}

// isTracked is also true where git cannot tell.
func isTracked(ctx context.Context, path string) bool {
	tracked, err := gitrepo.Tracked(ctx, path)
	return tracked || err != nil
}

// skillReleased reports whether a commit has the skill, and a lock file that does not claim it. The team has then made it its own.
func (in Input) skillReleased(f *File) bool {
	return slices.ContainsFunc(gitrepo.Heads(in.Pipeline), func(revision string) bool {
		lock := state.CommittedLock(in.Pipeline, revision)
		return lock != nil && lock.Skills[lockName(in.Pipeline, f.Path)].Hash == "" && gitrepo.Blob(filepath.Join(f.realPath, "SKILL.md"), revision) != nil
	})
}

// skillCameFromGit reports whether a commit or a merge explains each file that would be lost, in a folder that a commit has as a skill.
func skillCameFromGit(f *File) bool {
	revisions := append(gitrepo.Heads(f.realPath), gitrepo.Merged)
	inGit := func(name string, matches func(tree.File) bool) bool {
		return slices.ContainsFunc(revisions, func(revision string) bool {
			content := gitrepo.Blob(filepath.Join(f.realPath, name), revision)
			return content != nil && matches(tree.File{Content: content})
		})
	}
	for name, file := range f.skill.present {
		isWanted := f.skill.wanted != nil && file.SameContent(f.skill.wanted.Files[name])
		if !isWanted && conflict.FirstMark(file.Content) == 0 && !inGit(name, file.SameContent) {
			return false
		}
	}
	return inGit("SKILL.md", func(tree.File) bool { return true })
}
