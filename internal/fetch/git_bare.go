package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/process"
)

// bareRepository is a scratch repository with no work tree, and so no hook, filter or submodule to run.
type bareRepository string

func (g bareRepository) fetch(ctx context.Context, url, revision string) (string, error) {
	if _, err := g.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	found := "FETCH_HEAD"
	_, err := g.run(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision)
	if isHex(revision) && err != nil {
		// Some servers refuse to fetch a commit by its hash, and all refuse a shortened hash.
		found = revision
		_, err = g.run(ctx, "fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/heads/*")
	}
	if err != nil {
		return "", err
	}
	commit, err := g.run(ctx, "rev-parse", "--verify", "--quiet", found+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("it has no commit %s", revision)
	}
	return commit, nil
}

// history asks for commits without their files. A server that cannot filter sends those too.
func (g bareRepository) history(ctx context.Context, url, ref string) ([]string, error) {
	if _, err := g.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	if _, err := g.run(ctx, "fetch", "--quiet", "--filter=tree:0", "--no-tags", "--", url, ref); err != nil {
		return nil, err
	}
	commits, err := g.run(ctx, "rev-list", "FETCH_HEAD", "--")
	return strings.Fields(commits), err
}

// export writes a commit's files exactly as they were committed.
func (g bareRepository) export(ctx context.Context, commit, dir string) error {
	attributes := filepath.Join(string(g), "info", "attributes")
	if err := WriteFile(attributes, []byte("* -export-ignore -export-subst -filter -text -ident\n")); err != nil {
		return err
	}
	cmd := g.command(ctx, "archive", "--format=tar", commit)
	stream, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = UnpackTar(stream, dir)
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}
	_ = stream.Close() // ends git if the archive was refused
	return cmp.Or(err, cmd.Wait())
}

func (g bareRepository) run(ctx context.Context, args ...string) (string, error) {
	output, err := g.command(ctx, args...).Output()
	return string(bytes.TrimSpace(output)), WithStderr(err)
}

func (g bareRepository) command(ctx context.Context, args ...string) *process.Cmd {
	cmd := process.Command(ctx, "git", append([]string{
		"-c", "protocol.ext.allow=never", "-c", "core.hooksPath=" + os.DevNull, "-c", "maintenance.auto=false",
	}, args...)...)
	// Inside a git hook, these variables point at the user's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+string(g), "GIT_TERMINAL_PROMPT=0")
	cmd.Dir = string(g)
	cmd.WaitDelay = time.Second
	return cmd
}

// WithStderr replaces "exit status 1" with the first line that the program printed.
func WithStderr(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(bytes.TrimSpace(exit.Stderr)) > 0 {
		line, _, _ := strings.Cut(string(bytes.TrimSpace(exit.Stderr)), "\n")
		return errors.New(strings.TrimPrefix(strings.TrimSpace(line), "fatal: "))
	}
	return err
}
