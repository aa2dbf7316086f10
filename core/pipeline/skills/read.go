package skills

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/tree"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

const skillFile = "SKILL.md"

// read fills in a skill's files and its name.
func (s *stage) read(k *skill) error {
	if _, inside := relpath.From(k.pkg.Root, k.dir); !inside || !filepath.IsAbs(k.dir) {
		return errors.New("its folder is outside the plugin")
	}
	if _, inside := relpath.From(safefile.Real(k.dir), safefile.Real(s.Root)); inside {
		return errors.New("its folder holds the project, and so would hold its own copies")
	}
	r := s.newCopier(k, func(name string) bool {
		// With a manifest in its folder, a client would load the skill as a whole plugin, hooks and all.
		isManifest, _ := path.Match(".*-plugin", name)
		return isManifest
	})
	s.result.Read = append(s.result.Read, filepath.Join(k.dir, skillFile))
	if err := r.add(k.dir, "."); err != nil {
		return err
	}
	k.files = r.files
	k.budget = r.budget
	return s.checkFrontMatter(k)
}

// copier reads files of a plugin into a tree. A link within the plugin becomes a copy, which every system can hold.
type copier struct {
	stage *stage
	skill *skill
	// root is the plugin's real path.
	root   string
	files  tree.Tree
	budget tree.Budget
	// skip is asked about each path in the tree.
	skip func(name string) bool
}

func (s *stage) newCopier(k *skill, skip func(name string) bool) *copier {
	return &copier{stage: s, skill: k, root: safefile.Real(k.pkg.Root), files: tree.Tree{}, skip: skip}
}

// add reads the file or folder at source into the tree, under name.
func (c *copier) add(source, name string) error {
	shown, _ := relpath.From(c.skill.pkg.Root, source)
	realPath, err := depend.EvalSymlinks(source)
	if err != nil {
		return fmt.Errorf("%s is missing, or is a link that leads nowhere", shown)
	}
	way, inside := relpath.From(c.root, realPath)
	if !inside {
		return fmt.Errorf("%s is a link that leaves %s", shown, c.skill.owner())
	}
	if isPrivate(way) || isPrivate(shown) {
		c.stage.report(c.skill.diagnostic(sdk.Warning, shown+" is not copied with this skill, as it may hold secrets", "Have the skill read its values from the environment."))
		return nil
	}
	info, err := depend.Details(realPath)
	if err == nil {
		err = c.budget.Spend(info)
	}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.addFolder(source, name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", shown)
	}
	file := tree.File{Mode: 0o666}
	if info.Mode()&0o100 != 0 {
		file.Mode = 0o777
	}
	file.Content, err = depend.ReadFile(realPath)
	c.files[name] = file
	c.stage.result.Read = append(c.stage.result.Read, source)
	return err
}

func (c *copier) addFolder(source, name string) error {
	entries, err := depend.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		if strings.EqualFold(entry.Name(), ".git") || tree.IsByproduct(entry.Name()) || c.skip(child) {
			continue
		}
		if strings.ContainsAny(entry.Name(), `\:*?"<>|`) {
			return fmt.Errorf("the file name %q is not one that Windows can hold", child)
		}
		if err := c.add(filepath.Join(source, entry.Name()), child); err != nil {
			return err
		}
	}
	return nil
}

// isPrivate reports whether a path in a plugin is one person's env file, or in git's own folder.
func isPrivate(name string) bool {
	base := path.Base(name)
	return base == ".env" || strings.HasPrefix(base, ".env.") && strings.HasSuffix(base, ".local") || strings.Contains("/"+name+"/", "/.git/")
}

// owner names what a skill's files must stay in.
func (k *skill) owner() string {
	if k.pkg.Name == "" {
		return "the project"
	}
	return "the plugin"
}
