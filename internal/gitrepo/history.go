package gitrepo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/process"
)

// The functions of this file and of merge.go only add to what a run knows. Where git fails, they return nothing.

// The revisions of a file while it is in conflict.
const (
	Base   = ":1"
	Ours   = ":2"
	Theirs = ":3"
	// Merged is the file as git left it, marks included. Only git's ort strategy records it.
	Merged = "AUTO_MERGE"
)

// Heads lists the commits that a file in the work tree may come from: the last one, and any that is being merged into it.
func Heads(path string) []string {
	commits, _ := git(filepath.Dir(path), "rev-list", "--no-walk", "--ignore-missing", "HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "--")
	return strings.Fields(string(commits))
}

// Blob returns a file's content in a revision, or nil.
func Blob(path, revision string) []byte {
	content, err := git(filepath.Dir(path), "cat-file", "blob", revision+":./"+filepath.Base(path))
	if err != nil {
		return nil
	}
	return content
}

// Place returns the last commit and a folder's path in the repository, which are the same in every clone, or "".
func Place(dir string) string {
	place, err := git(dir, "rev-parse", "--show-prefix", "--verify", "HEAD")
	if err != nil {
		return ""
	}
	return string(place)
}

// LastAdded returns the last commit that added a text to a file or took it out, or "".
func LastAdded(path, text string) string {
	commit, _ := git(filepath.Dir(path), "log", "-1", "--no-show-signature", "--no-textconv", "--format=%H", "-S"+text, "--", filepath.Base(path))
	return strings.TrimSpace(string(commit))
}

func git(dir string, args ...string) ([]byte, error) {
	if Top(dir) == "" {
		return nil, errors.New("the folder is in no checkout")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// Reading must neither run a repository's monitor hook nor fetch.
	cmd := process.Command(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false", "--literal-pathspecs"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	cmd.EndsByItself = true
	return cmd.Output()
}
