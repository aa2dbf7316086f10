package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// skill is one that has been read and checked.
type skill struct {
	// name is the one that its copies get.
	name string
	// pkg has no name for the folder of a skills block.
	pkg    sdk.Package
	origin state.SkillOrigin
	dir    string
	files  tree.Tree
	// budget is what the files have spent.
	budget tree.Budget
}

func (k *skill) diagnostic(severity sdk.Severity, summary, remedy string) sdk.Diagnostic {
	return sdk.Diagnostic{Severity: severity, File: filepath.Join(k.dir, skillFile), Summary: summary, Remedy: remedy}
}

// excludedBy matches the skill's name or its folder's, alone or as PLUGIN:NAME.
func (k *skill) excludedBy(patterns []string) bool {
	for _, name := range []string{k.name, filepath.Base(k.dir)} {
		if name != "" && (config.MatchesAny(patterns, name) || config.MatchesAny(patterns, k.pkg.Name+":"+name)) {
			return true
		}
	}
	return false
}

// catalog holds skills by name.
type catalog map[string]*skill

func (c catalog) without(exclude []string) catalog {
	kept := maps.Clone(c)
	maps.DeleteFunc(kept, func(_ string, k *skill) bool { return k.excludedBy(exclude) })
	return kept
}

// addLayers adds the skills of the team's layers, or of the personal ones: first the plugins', then those of the skills blocks.
func (s *stage) addLayers(c catalog, personal bool, exclude []string) {
	for _, p := range s.Packages {
		if p.Source.Layer.Personal == personal {
			s.addPackage(c, p.Package, p.Source.ID, exclude)
		}
	}
	for _, layer := range s.Layers {
		if layer.Layer.Personal == personal && layer.Skills != nil && layer.Skills.Path != "" {
			s.addOwn(c, layer, exclude)
		}
	}
}

// addOwn adds the skills in the folder of a skills block.
func (s *stage) addOwn(c catalog, layer *config.Pipeline, exclude []string) {
	block := layer.Skills
	source := layer.Layer.Qualify(config.OwnSource)
	own := sdk.Package{Root: cmp.Or(layer.Layer.Checkout, s.Root)}
	if !relpath.Below(own.Root, block.Path) {
		own.Root = block.Path
	}
	s.result.Read = append(s.result.Read, block.Path)
	entries, err := depend.ReadDir(block.Path)
	if err != nil {
		s.report(block.Diagnostic(sdk.Error, "cannot read the folder of skills: "+err.Error(), "Correct the path. It starts at this file's folder."))
		s.result.Refused = append(s.result.Refused, state.SkillOrigin{Source: source})
		return
	}
	if hasSkillFile(block.Path) {
		own.Skills = []string{block.Path}
		entries = nil
	}
	for _, entry := range entries {
		dir := filepath.Join(block.Path, entry.Name())
		// The folder may be a client's, and so hold our copies too.
		if !strings.HasPrefix(entry.Name(), ".") && hasSkillFile(dir) && !s.Recorded(dir) {
			own.Skills = append(own.Skills, dir)
		}
	}
	s.addPackage(c, own, source, exclude)
}

func hasSkillFile(dir string) bool {
	_, err := depend.Lstat(filepath.Join(dir, skillFile))
	return err == nil
}

func (s *stage) addPackage(c catalog, pkg sdk.Package, source string, exclude []string) {
	for _, dir := range pkg.Skills {
		from, _ := filepath.Rel(pkg.Root, dir) // reading refuses a folder that is not in the root
		k := &skill{pkg: pkg, dir: dir, origin: state.SkillOrigin{Source: source, From: filepath.ToSlash(from)}}
		if k.excludedBy(exclude) {
			continue
		}
		err := s.read(k)
		if err == nil && !k.excludedBy(exclude) {
			err = s.add(c, k, exclude)
		}
		if err != nil {
			s.refuse(k, err)
		}
	}
}

func (s *stage) refuse(k *skill, cause error) {
	refusal := k.diagnostic(sdk.Warning, cause.Error(), "")
	if detailed, ok := errors.AsType[sdk.Diagnostic](cause); ok {
		refusal.Summary = detailed.Summary
		refusal.Remedy = detailed.Remedy
		refusal.Line = detailed.Line
	} else if failure, ok := errors.AsType[*fs.PathError](cause); ok {
		refusal.Summary = fmt.Sprintf("cannot read %s: %v", filepath.Base(failure.Path), failure.Err)
	}
	refusal.Summary = fmt.Sprintf("skill %q is not carried: %s", filepath.Base(k.dir), refusal.Summary)
	refusal.Remedy = cmp.Or(refusal.Remedy, "Mend it, or add it to exclude in the skills block.")
	s.report(refusal)
	s.result.Refused = append(s.result.Refused, k.origin)
}

// add settles two skills of one name. The project's own replaces a plugin's, and so does a later version of the same plugin.
// Those of two plugins are both carried, the later one under a longer name.
func (s *stage) add(c catalog, k *skill, exclude []string) error {
	earlier := c[k.name]
	switch {
	case earlier == nil:
	case safefile.Real(earlier.dir) == safefile.Real(k.dir):
		return nil
	case k.pkg.Name == "" || k.pkg.Name == earlier.pkg.Name:
		s.report(k.diagnostic(sdk.Warning, fmt.Sprintf("this skill replaces the skill %q in %s", k.name, s.shortPath(earlier.dir)),
			"To have both, rename this one. To end this warning, exclude the other as PLUGIN:NAME in the skills block."))
	default:
		taken := k.name
		prefix := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(k.pkg.Name), "-")
		k.name = strings.Trim(prefix, "-") + "-" + taken
		if k.excludedBy(exclude) {
			return nil
		}
		if c[k.name] != nil || !validName(k.name) || !k.writeName() {
			return fmt.Errorf("the skill in %s has the name %q too, and this one cannot be named %q", s.shortPath(earlier.dir), taken, k.name)
		}
		s.report(k.diagnostic(sdk.Note, fmt.Sprintf("the skill in %s has the name %q too, so this one is named %q", s.shortPath(earlier.dir), taken, k.name), ""))
	}
	c[k.name] = k
	return nil
}

// shortPath spells a path of the project from its root.
func (s *stage) shortPath(path string) string {
	if relative, inside := relpath.From(s.Root, path); inside {
		return relative
	}
	return filepath.ToSlash(path)
}
