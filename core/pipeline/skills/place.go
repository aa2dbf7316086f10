package skills

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// reader is a target whose client reads skills.
type reader struct {
	*emit.Target
	// folders are the client's, the preferred one first. Two that are one folder through a link have one name.
	folders []string
}

// count says how many of the folders the client reads.
func (r *reader) count(folders []string) (count int) {
	for _, folder := range folders {
		if slices.Contains(r.folders, folder) {
			count++
		}
	}
	return count
}

// isTeams reports whether every teammate has the reader's folders.
func (r *reader) isTeams() bool { return !r.Layer.Personal && r.Settings.Scope == sdk.ScopeProject }

// installed returns the skill's plugin as the client has it, or nil.
func (r *reader) installed(k *skill) *sdk.InstalledPackage {
	var found *sdk.InstalledPackage
	for _, pkg := range r.InstalledPackages {
		if k.pkg.Name != "" && pkg.Name == k.pkg.Name && (found == nil || pkg.Shared) {
			found = &pkg
		}
	}
	if k.pkg.InstalledIn == r.Type { // whoever loads it has it installed
		return &sdk.InstalledPackage{Name: k.pkg.Name, Shared: true, Remedy: cmp.Or(found, &sdk.InstalledPackage{}).Remedy}
	}
	return found
}

// holds reports whether the skill itself lies in one of the client's folders, or is linked there.
func (r *reader) holds(k *skill) bool {
	return slices.ContainsFunc(r.folders, func(folder string) bool {
		return safefile.Real(filepath.Join(folder, k.name)) == safefile.Real(k.dir) || safefile.Real(folder) == safefile.Real(filepath.Dir(k.dir))
	})
}

func (s *stage) readers() (readers []*reader) {
	root := safefile.Real(s.Root)
	names := map[string]string{}
	for _, target := range s.Targets {
		r := &reader{Target: target}
		for _, folder := range target.SkillFolders {
			realPath := safefile.Real(folder)
			if way, inProject := relpath.From(root, realPath); inProject {
				folder = filepath.Join(s.Root, way)
			}
			names[realPath] = cmp.Or(names[realPath], folder)
			if !slices.Contains(r.folders, names[realPath]) {
				r.folders = append(r.folders, names[realPath])
			}
		}
		if len(r.folders) > 0 {
			readers = append(readers, r)
		}
	}
	s.result.Folders = slices.Sorted(maps.Values(names))
	return readers
}

func (s *stage) placeAll(team, mine catalog, readers []*reader) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(team)), maps.Keys(mine))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.place(name, team, mine, readers)
	}
	var without []string
	for _, target := range s.Targets {
		if len(target.SkillFolders) == 0 {
			without = append(without, target.ID)
		}
	}
	if len(mine) > 0 && len(without) > 0 {
		s.report(sdk.Diagnostic{Severity: sdk.Note, Summary: "no folder for skills is known for " + strings.Join(without, ", ") + ", so none is written there"})
	}
}

// place works out the team's copies of one name, and then what this person's choices and clients change.
func (s *stage) place(name string, team, mine catalog, readers []*reader) {
	var teamFolders, filled []string
	if k := team[name]; k != nil {
		teamReaders := slices.DeleteFunc(slices.Clone(readers), func(r *reader) bool { return !r.isTeams() })
		teamFolders = s.foldersFor(k, teamReaders, nil, s.Locked, func(r *reader) bool {
			pkg := r.installed(k)
			return pkg != nil && pkg.Shared
		})
	}
	k := mine[name]
	hasPlugin := func(r *reader) bool { return r.installed(k) != nil }
	for _, folder := range teamFolders {
		shared := s.newCopy(team[name], team, folder, readers)
		s.result.Team = append(s.result.Team, shared)
		suitsMe := k == team[name] && !slices.ContainsFunc(readersOf(folder, readers), hasPlugin)
		if !suitsMe && !s.Committable(shared.Path) {
			continue
		}
		s.result.Copies = append(s.result.Copies, shared)
		filled = append(filled, folder)
		if k != team[name] {
			s.report(sdk.Diagnostic{
				Severity: sdk.Warning, File: shared.Path,
				Summary: fmt.Sprintf("your choice does not reach %s: skill %q stays as the team has it, as git tracks this folder or would add it", strings.Join(shared.Targets, ", "), name),
				Remedy:  "Have the team's .gitignore name the folder, or switch the skill off in the client.",
			})
		}
	}
	if k == nil {
		return
	}
	for _, folder := range s.foldersFor(k, readers, filled, s.Recorded, hasPlugin) {
		own := s.newCopy(k, mine, folder, readers)
		own.Personal = k != team[name] || !slices.Contains(teamFolders, folder)
		if own.Personal && inProjectScope(folder, readers) {
			own.Files[".gitignore"] = tree.File{Content: []byte("# mcpipe wrote this skill for you alone.\n*\n"), Mode: 0o666}
		}
		s.result.Copies = append(s.result.Copies, own)
		filled = append(filled, folder)
	}
	s.reportDoubles(k, filled, readers)
}

// foldersFor returns the folders that a skill needs beside those that are filled. A client that has its plugin needs none.
func (s *stage) foldersFor(k *skill, readers []*reader, filled []string, isOurs func(path string) bool, hasPlugin func(*reader) bool) []string {
	// Only a full run knows every reader, so a partial one moves no copy.
	var kept []string
	for _, folder := range s.result.Folders {
		if s.Partial && len(readersOf(folder, readers)) > 0 && !slices.Contains(filled, folder) && isOurs(filepath.Join(folder, k.name)) {
			kept = append(kept, folder)
		}
	}
	var needing, shunning []*reader
	for _, r := range readers {
		switch {
		case hasPlugin(r):
			shunning = append(shunning, r)
		case r.count(filled)+r.count(kept) == 0 && !r.holds(k):
			needing = append(needing, r)
		}
	}
	return append(kept, cover(needing, shunning)...)
}

func (s *stage) newCopy(k *skill, c catalog, folder string, readers []*reader) Copy {
	dir := filepath.Join(folder, k.name)
	made := Copy{Path: dir, Origin: k.origin, Files: s.adapt(k, c, dir, inProjectScope(folder, readers))}
	for _, r := range readersOf(folder, readers) {
		made.Targets = append(made.Targets, r.ID)
	}
	return made
}

func readersOf(folder string, readers []*reader) []*reader {
	return slices.DeleteFunc(slices.Clone(readers), func(r *reader) bool { return !slices.Contains(r.folders, folder) })
}

func inProjectScope(folder string, readers []*reader) bool {
	return slices.ContainsFunc(readersOf(folder, readers), func(r *reader) bool { return r.Settings.Scope == sdk.ScopeProject })
}

// reportDoubles says where a client has a skill from elsewhere too: from its plugin, or from a folder that is not ours.
func (s *stage) reportDoubles(k *skill, filled []string, readers []*reader) {
	for _, r := range readers {
		pkg := r.installed(k)
		switch {
		case pkg != nil && r.count(filled) == 0:
			s.report(r.Diagnostic(sdk.Note, fmt.Sprintf("%s has the plugin %q installed, and so gets no copy of its skills", r.ID, pkg.Name), ""))
		case pkg != nil:
			s.report(r.Diagnostic(sdk.Warning,
				fmt.Sprintf("%s lists the skills of %q twice: it has that plugin installed, and reads a folder that teammates or other clients need", r.ID, pkg.Name), pkg.Remedy))
		}
		for _, folder := range r.folders {
			other := filepath.Join(folder, k.name)
			isCopy := slices.ContainsFunc(filled, func(ours string) bool { return safefile.Real(filepath.Join(ours, k.name)) == safefile.Real(other) })
			if r.count(filled) > 0 && !isCopy && hasSkillFile(other) && !s.Recorded(other) && safefile.Real(other) != safefile.Real(k.dir) {
				s.report(sdk.Diagnostic{
					Severity: sdk.Warning, File: other, Summary: fmt.Sprintf("%s reads this skill too, which is not mcpipe's, so it has two named %q", r.ID, k.name),
					Remedy: "Rename or remove this one, or add the name to exclude in the skills block.",
				})
			}
		}
	}
}
