// Package gitrepo asks git about the files of a checkout. It is not part of the Go API that mcpipe offers.
package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Top returns the top folder of the checkout that holds a folder, or "" outside git.
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := track.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// MainTop is [Top], but for a linked worktree it returns the checkout that the worktree was added to.
func MainTop(dir string) string {
	top := Top(dir)
	if top == "" {
		return ""
	}
	if common := commonDir(top); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return top
}

// commonDir is the git folder that all worktrees of a checkout share.
func commonDir(top string) string {
	dir := filepath.Join(top, ".git")
	// In a worktree or a submodule, .git is a file that names the folder.
	for _, pointer := range []string{"", "commondir"} {
		text, err := track.ReadFile(filepath.Join(dir, pointer))
		if err != nil {
			break
		}
		next := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(filepath.Join(dir, pointer)), next)
		}
		dir = filepath.Clean(next)
	}
	return dir
}

// Committable reports whether git tracks a file, or would add it. The file need not exist.
func Committable(ctx context.Context, path string) (bool, error) {
	// check-ignore counts a tracked file as not ignored, whatever the patterns say.
	ignored, inGit, err := ask(ctx, path, "check-ignore", "--quiet")
	return inGit && !ignored, err
}

// Tracked reports whether git tracks a file.
func Tracked(ctx context.Context, path string) (bool, error) {
	tracked, _, err := ask(ctx, path, "--literal-pathspecs", "ls-files", "--error-unmatch")
	return tracked, err
}

// ask runs a git command that answers no with exit code 1.
func ask(ctx context.Context, path string, args ...string) (yes, inGit bool, err error) {
	path = safefile.Real(path)
	top := Top(filepath.Dir(path))
	if top == "" {
		return false, false, nil
	}
	cmd := process.Command(ctx, "git", "-C", top, "-c", "core.fsmonitor=false")
	cmd.Args = append(append(cmd.Args, args...), "--", path)
	cmd.EndsByItself = true
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, true, nil
	}
	return err == nil, true, err
}

// Exclude has git ignore a file, by a line in .git/info/exclude, which is never committed.
// It fails for a file that git would commit even so.
func Exclude(ctx context.Context, path string) error {
	path = safefile.Real(path)
	if committable, err := Committable(ctx, path); err != nil || !committable {
		return err
	}
	top := Top(filepath.Dir(path))
	relative, err := filepath.Rel(top, path)
	if err != nil {
		return err
	}
	pattern := "/" + regexp.MustCompile(`[\\*?\[ ]`).ReplaceAllString(filepath.ToSlash(relative), `\$0`) + "\n"
	file := filepath.Join(commonDir(top), "info", "exclude")
	data, err := track.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := string(data)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if !strings.Contains("\n"+text, "\n"+pattern) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), safefile.Write(file, []byte(text+pattern), 0o644)); err != nil {
			return err
		}
	}
	if committable, err := Committable(ctx, path); err != nil || !committable {
		return err
	}
	return fmt.Errorf("git does not ignore %s: it is tracked, or a .gitignore file takes it back in", filepath.ToSlash(relative))
}

// Ignored lists what git ignores below a folder of a checkout. Of a folder that is ignored whole, it names nothing inside.
func Ignored(ctx context.Context, dir string) (paths []string, err error) {
	listed, err := process.Command(ctx, "git", "-C", dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Output()
	if err != nil {
		return nil, fmt.Errorf("git does not say what it ignores in %s: %w", dir, err)
	}
	for name := range strings.FieldsFuncSeq(string(listed), func(r rune) bool { return r == 0 }) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths, nil
}
