package fetch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// Repository is a git repository at a branch, tag or commit. An empty Ref is its default branch.
type Repository struct{ URL, Ref string }

// String leaves out any password.
func (r Repository) String() string {
	name := r.URL
	if strings.Contains(name, "://") {
		name = Public(name)
	}
	if r.Ref != "" {
		name += "#" + r.Ref
	}
	return name
}

// IsLocal follows git's rule: host:path has its colon before any slash.
func (r Repository) IsLocal() bool {
	colon := strings.IndexByte(r.URL, ':')
	return filepath.IsAbs(r.URL) || colon < 0 || strings.Contains(r.URL[:colon], "/")
}

// PinKey names the repository and its ref in a lock file. It keeps this machine's paths out.
func (r Repository) PinKey() string {
	if filepath.IsAbs(r.URL) || strings.HasPrefix(r.URL, "file:") {
		return fmt.Sprintf("%s (%s)", Repository{filepath.Base(r.URL), r.Ref}, Digest([]byte(r.URL))[:8])
	}
	return r.String()
}

func isCommit(text string) bool {
	return (len(text) == 40 || len(text) == 64) && isHex(text)
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// Checkout returns the folder that holds the files of the pinned commit, and that commit. A relative URL starts at base.
func (c *Cache) Checkout(ctx context.Context, repo Repository, base string) (tree, commit string, err error) {
	if strings.HasPrefix(repo.URL, "-") || strings.IndexAny(repo.Ref, "-+") == 0 || strings.ContainsAny(repo.Ref, ":*^~ ") {
		return "", "", sdk.Diagnostic{Summary: fmt.Sprintf("%q is not a git repository and ref", repo), Remedy: "Neither may begin with a dash, and ref is one branch, tag or commit."}
	}
	commit = c.Pinned(repo.PinKey())
	if isCommit(repo.Ref) {
		commit = repo.Ref
	}
	if commit != "" && !isCommit(commit) {
		return "", "", sdk.Diagnostic{Summary: fmt.Sprintf("the lock file's pin for %s is not a commit", repo), Remedy: "Run `mcpipe update`."}
	}
	if commit == "" || !Exists(c.Path("git", commit)) {
		// A repository on this machine needs no network.
		if err := c.Online(repo.String()); err != nil && !repo.IsLocal() {
			return "", "", err
		}
		commit, err = c.fetchCommit(ctx, repo, base, commit)
		if err != nil {
			return "", "", err
		}
	}
	return c.Path("git", commit), commit, c.Pin(repo.PinKey(), commit)
}

// fetchCommit puts the pinned commit in the cache, or the ref's commit if there is no pin.
func (c *Cache) fetchCommit(ctx context.Context, repo Repository, base, pinned string) (string, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return "", sdk.Diagnostic{Summary: "git is needed to fetch " + repo.String() + ", and is not on PATH", Remedy: "Install it from https://git-scm.com/downloads."}
	}
	scratch, err := os.MkdirTemp("", "mcpipe-git")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	url := repo.address(base)
	g := bareRepository(scratch)
	commit, err := g.fetch(ctx, url, cmp.Or(pinned, repo.Ref, "HEAD"))
	if err != nil {
		remedy := "Check that `git ls-remote` reaches the repository without a question, and that the ref exists."
		if pinned != "" && pinned != repo.Ref {
			remedy += " If the pinned commit is gone, run `mcpipe update`."
		}
		return "", repo.fetchFailure(url, err, remedy)
	}
	err = WriteDir(c.Path("git", commit), func(dir string) error { return g.export(ctx, commit, dir) })
	if err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w", repo, err)
	}
	return commit, nil
}

// History lists the commits that lead to the ref, which [Cache.Checkout] has accepted. A relative URL starts at base.
func (r Repository) History(ctx context.Context, base string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "mcpipe-git")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	url := r.address(base)
	commits, err := bareRepository(scratch).history(ctx, url, cmp.Or(r.Ref, "HEAD"))
	if err != nil {
		return nil, r.fetchFailure(url, err, "Its history tells whether the ref was rewritten. Try again.")
	}
	return commits, nil
}

func (r Repository) address(base string) string {
	if r.IsLocal() && !filepath.IsAbs(r.URL) {
		return filepath.Join(base, r.URL)
	}
	return r.URL
}

// fetchFailure keeps the address's password out of git's message.
func (r Repository) fetchFailure(url string, err error, remedy string) error {
	cause := WithoutUser(strings.ReplaceAll(err.Error(), url, Repository{URL: url}.String()))
	return sdk.Diagnostic{Summary: fmt.Sprintf("cannot fetch %s: %s", r, cause), Remedy: remedy}
}
