package skills

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// broughtFolder holds, in a copy, the plugin's files that the skill needs from outside its own folder.
const broughtFolder = "_plugin"

// adapter makes the references in one copy of a skill lead to the same files as in its plugin.
type adapter struct {
	*stage
	skill   *skill
	catalog catalog
	// dir is the copy's folder. If it is shared, its text spells paths from the project's root, which hold on every machine.
	dir    string
	shared bool
	files  tree.Tree
	// queue holds the names of the files that are still to be adapted.
	queue  []string
	budget tree.Budget
}

// adapt returns the files of a skill's copy in dir.
func (s *stage) adapt(k *skill, c catalog, dir string, shared bool) tree.Tree {
	a := &adapter{stage: s, skill: k, catalog: c, dir: dir, shared: shared, files: maps.Clone(k.files), queue: k.files.Names(), budget: k.budget}
	// A reference is a variable with the path after it, or a path that begins with "../".
	reference := regexp.MustCompile(`\$(?:\{([\w.]+)\}|(\w+))("?/[\pL\pN_./@+-]*)?|[\pL\pN_./-]*\.\./[\pL\pN_./@+-]+`)
	for len(a.queue) > 0 {
		name := a.queue[0]
		a.queue = a.queue[1:]
		file := a.files[name]
		if !file.IsText() {
			continue
		}
		file.Content = reference.ReplaceAllFunc(file.Content, func(match []byte) []byte {
			parts := reference.FindStringSubmatch(string(match))
			if variable := parts[1] + parts[2]; variable != "" {
				return []byte(a.adaptVariable(name, parts[0], variable, parts[3]))
			}
			return []byte(a.adaptRelative(name, parts[0]))
		})
		a.files[name] = file
	}
	return a.files
}

// isProse reports whether a file is one that the agent reads. Code is never rewritten.
func isProse(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func (a *adapter) adaptVariable(name, written, variable, rest string) string {
	matches := func(known string) bool {
		return known == variable || strings.HasSuffix(known, ".") && strings.HasPrefix(variable, known)
	}
	isRoot := slices.Contains(a.skill.pkg.RootVariables, variable)
	switch {
	case slices.ContainsFunc(a.skill.pkg.ClientVariables, matches), isRoot && !isProse(name):
		a.cannotCarry(name, "${"+variable+"}", errors.New("only a client that has the plugin installed sets it"))
		return written
	case !isRoot && strings.HasPrefix(rest, "/../"): // as after a client's variable for the skill's own folder
		return strings.TrimSuffix(written, rest) + "/" + a.adaptRelative(name, rest[1:])
	case !isRoot:
		return written
	}
	rest, quoted := strings.CutPrefix(rest, `"`)
	way, tail := splitTail(rest)
	place, err := a.locate(filepath.Join(a.skill.pkg.Root, way))
	if err != nil {
		a.cannotCarry(name, strings.TrimSuffix(written, tail), err)
		return written
	}
	spelled := filepath.ToSlash(place)
	if a.shared {
		spelled = a.shortPath(place)
	}
	if quoted { // the quote that closed after the variable now closes after the path
		spelled += `"`
	}
	return spelled + tail
}

func (a *adapter) adaptRelative(name, written string) string {
	way, tail := splitTail(written)
	target := filepath.Join(filepath.Dir(a.sourceOf(name)), way)
	if _, err := depend.Stat(target); err != nil || !strings.HasPrefix(written, "../") || path.Base(way) == ".." {
		return written // it is an example, and no reference
	}
	if _, inSkill := relpath.From(a.skill.dir, target); inSkill && a.isOwn(name) {
		return written
	}
	if !isProse(name) {
		if a.isOwn(name) {
			a.cannotCarry(name, way, errors.New("it is outside the skill's folder, and code is not rewritten"))
		}
		return written
	}
	place, err := a.locate(target)
	if err == nil {
		place, err = filepath.Rel(filepath.Dir(filepath.Join(a.dir, name)), place)
	}
	if err != nil {
		a.cannotCarry(name, way, err)
		return written
	}
	return filepath.ToSlash(place) + tail
}

// splitTail takes a sentence's full stop, or a folder's last slash, off a path.
func splitTail(written string) (way, tail string) {
	way = written
	if !strings.HasSuffix(way, "/..") {
		way = strings.TrimRight(way, ".")
	}
	way = strings.TrimRight(way, "/")
	return way, written[len(way):]
}

func (a *adapter) isOwn(name string) bool {
	_, own := a.skill.files[name]
	return own
}

// sourceOf returns where a file of the copy comes from.
func (a *adapter) sourceOf(name string) string {
	if a.isOwn(name) {
		return filepath.Join(a.skill.dir, name)
	}
	return filepath.Join(a.skill.pkg.Root, strings.TrimPrefix(name, broughtFolder+"/"))
}

// locate returns where the copy finds a path of the plugin.
func (a *adapter) locate(target string) (string, error) {
	root := a.skill.pkg.Root
	if way, inSkill := relpath.From(a.skill.dir, target); inSkill {
		return filepath.Join(a.dir, way), nil
	}
	way, inPlugin := relpath.From(root, target)
	if !inPlugin {
		return "", errors.New("it is outside " + a.skill.owner())
	}
	// Whoever has the project has this plugin too.
	if _, inProject := relpath.From(a.Root, root); inProject && !relpath.Below(a.Cache, root) {
		return target, nil
	}
	for _, name := range slices.Sorted(maps.Keys(a.catalog)) {
		if way, inOther := relpath.From(a.catalog[name].dir, target); inOther {
			return filepath.Join(filepath.Dir(a.dir), name, way), nil
		}
	}
	return filepath.Join(a.dir, broughtFolder, way), a.bring(target)
}

// bring adds a file of the plugin to the copy. A script needs its neighbours, so the highest folder above it that does not hold the skill comes along.
func (a *adapter) bring(target string) error {
	holdsSkill := func(dir string) bool { return relpath.Below(dir, a.skill.dir) }
	if _, err := depend.Lstat(target); err != nil {
		return errors.New("the plugin has no such file")
	}
	if holdsSkill(target) {
		return errors.New("that would be the whole plugin")
	}
	top := target
	for !holdsSkill(filepath.Dir(top)) {
		top = filepath.Dir(top)
	}
	if filepath.Base(target) == skillFile {
		return errors.New("it is another skill, which is not carried")
	}
	way, _ := relpath.From(a.skill.pkg.Root, top)
	name := path.Join(broughtFolder, way)
	if slices.ContainsFunc(a.files.Names(), func(present string) bool { return present == name || strings.HasPrefix(present, name+"/") }) {
		return nil
	}
	// Some clients would list a SKILL.md at any depth.
	brought := a.newCopier(a.skill, func(name string) bool { return path.Base(name) == skillFile })
	brought.budget = a.budget
	if err := brought.add(top, name); err != nil {
		return fmt.Errorf("with %s, %w", way, err)
	}
	a.budget = brought.budget
	maps.Copy(a.files, brought.files)
	a.queue = append(a.queue, brought.files.Names()...)
	return nil
}

func (a *adapter) cannotCarry(name, reference string, cause error) {
	a.report(sdk.Diagnostic{
		Severity: sdk.Warning, File: a.sourceOf(name),
		Summary: fmt.Sprintf("skill %q refers to %s, which cannot be carried: %v", a.skill.name, reference, cause),
		Remedy:  "The text stays as it is. If the skill is of no use without that, add it to exclude in the skills block.",
	})
}
