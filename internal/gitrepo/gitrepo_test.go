package gitrepo_test

import (
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/testing/sourcetest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestExcludeInAWorktree(t *testing.T) {
	testkit.NeedOwnGit(t)
	repository := sourcetest.NewRepository(t, map[string]string{"tracked": "", ".gitignore": "!wanted\n"})
	worktree := filepath.Join(safefile.Real(t.TempDir()), "worktree")
	repository.Git("worktree", "add", worktree)
	if top := gitrepo.MainTop(filepath.Join(worktree, "package")); safefile.Real(top) != safefile.Real(repository.Dir) {
		t.Errorf("the main checkout is %s, not %s", repository.Dir, top)
	}
	for name, ignorable := range map[string]bool{"a [b]/#c.json": true, "tracked": false, "wanted": false} {
		path := filepath.Join(worktree, name)
		err := gitrepo.Exclude(t.Context(), path)
		committable, _ := gitrepo.Committable(t.Context(), path)
		if (err == nil) != ignorable || committable == ignorable {
			t.Errorf("%s: the error is %v, and committable is %v", name, err, committable)
		}
	}
}
