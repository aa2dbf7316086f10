// Package include reads the files that a pipeline includes, from this machine or
// from git. It is not part of the Go API that mcpipe offers.
package include

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/fetch"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	idPrefix = "include:"
	maxDepth = 8
	// maxFiles bounds the includes that fan out at every level.
	maxFiles     = 256
	fetchTimeout = 5 * time.Minute
)

var errNotFetched = errors.New("it is not on this machine")

// File is a pipeline file with the files that it includes.
type File struct {
	// Config is nil for an include that failed.
	Config *config.Pipeline
	Layer  config.Layer
	// Path is where the file is, or was looked for. It is empty if its repository could not be fetched.
	Path     string
	Includes []*File

	// The other fields are set for an included file. Name is the block's, after those of the blocks that lead to it.
	Name  string
	Block config.Include
	// Pin names the commit of an include from git.
	Pin state.Include
	// Rewritten says that it was unpinned, and that the old commit is not in the new one's history.
	Rewritten bool
	// Lock is the file's own lock file, whose pins beat those of the project that includes it.
	Lock        *state.Lock
	Diagnostics sdk.Diagnostics
}

// All lists the file and all that it includes, weakest first.
func (f *File) All() []*File {
	var all []*File
	for _, included := range f.Includes {
		all = append(all, included.All()...)
	}
	return append(all, f)
}

// SourceID turns the ID that a source has in the file's own lock file into the one that it has in this project.
func (f *File) SourceID(own string) string { return f.Layer.Qualify(strings.TrimPrefix(own, idPrefix)) }

// Options say where commits come from.
type Options struct {
	// Pins are keyed by [File.Name].
	Pins map[string]state.Include
	// Unpin, if set, picks the includes that take their ref's latest commit.
	Unpin    func(name string) bool
	CacheDir string
	Offline  bool
	// NoFetch is stricter than Offline: it runs no git, even for a local repository, and opens no Windows share.
	NoFetch bool
}

// Resolve reads all that a pipeline includes. An include that fails is a [File] with
// diagnostics. The error, an [sdk.Diagnostic], is for a cycle or a limit that is passed.
func Resolve(ctx context.Context, pipeline *config.Pipeline, options Options) (*File, error) {
	top := &File{Config: pipeline, Layer: pipeline.Layer, Path: pipeline.Path}
	r := resolver{Options: options}
	return top, r.readIncludes(ctx, []*File{top})
}

type resolver struct {
	Options
	files int
}

// readIncludes reads those of the last file in a chain, each file of which includes the next.
func (r *resolver) readIncludes(ctx context.Context, chain []*File) error {
	parent := chain[len(chain)-1]
	for _, block := range parent.Config.Includes {
		file := &File{Name: path.Join(parent.Name, block.Name), Block: block, Layer: parent.Layer}
		file.Layer.Include = file.Name
		file.Layer.ID = parent.Layer.Qualify(idPrefix + block.Name)
		if parent.Name != "" {
			file.Layer.ID = parent.Layer.Qualify(block.Name)
		}
		parent.Includes = append(parent.Includes, file)
		r.files++
		if err := r.locate(ctx, file, chain); err != nil {
			file.fail(err)
			continue
		}
		if err := r.checkChain(chain, file); err != nil {
			return err
		}
		if err := file.read(); err != nil {
			file.fail(err)
			continue
		}
		if err := r.readIncludes(ctx, append(slices.Clone(chain), file)); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) read() error {
	parsed, diagnostics := f.Layer.Read(f.Path)
	f.Diagnostics = diagnostics
	if parsed == nil {
		return sdk.Diagnostic{Summary: "its file has a mistake", Remedy: "Mend that file, or include another version of it."}
	}
	lock, err := state.ReadLock(f.Path, nil)
	if err != nil {
		f.Diagnostics = append(f.Diagnostics, sdk.Failure(err))
		return sdk.Diagnostic{Summary: "its lock file cannot be read", Remedy: "Mend that file, or include another version of it."}
	}
	f.Config = parsed
	f.Lock = lock
	return nil
}

func (f *File) fail(err error) {
	cause := sdk.Failure(err)
	f.Diagnostics = append(f.Diagnostics, f.Block.Diagnostic(sdk.Error, fmt.Sprintf("include %q failed: %s", f.Name, cause.Summary), cause.Remedy))
}

func (r *resolver) checkChain(chain []*File, next *File) error {
	if at := slices.IndexFunc(chain, func(f *File) bool { return f.Path == next.Path }); at >= 0 {
		var names []string
		for _, file := range append(slices.Clone(chain[at+1:]), next) {
			names = append(names, fmt.Sprintf("%q", file.Block.Name))
		}
		summary := "the includes form a cycle: " + strings.Join(names, ", then ") + " leads back to the file where it began"
		return next.Block.Diagnostic(sdk.Error, summary, "Remove one of these include blocks.")
	}
	if len(chain) > maxDepth {
		return next.Block.Diagnostic(sdk.Error, fmt.Sprintf("the includes are nested past the limit of %d levels", maxDepth), "Include this file from one nearer the top.")
	}
	if r.files > maxFiles {
		return next.Block.Diagnostic(sdk.Error, fmt.Sprintf("the pipeline includes more than the limit of %d files", maxFiles), "Include each file once.")
	}
	return nil
}

// locate fetches an include if need be, and fills in its path and its layer's folder.
func (r *resolver) locate(ctx context.Context, file *File, chain []*File) (err error) {
	parent := chain[len(chain)-1]
	block := file.Block
	place := block.Path
	if r.NoFetch && strings.HasPrefix(filepath.VolumeName(place), `\\`) {
		return errNotFetched
	}
	if block.Git != "" {
		if err := r.fetch(ctx, file, chain); err != nil {
			return err
		}
		place = filepath.Join(file.Layer.Checkout, block.Path)
	}
	file.Path, err = config.Place(place)
	if err != nil {
		return err
	}
	checkout := file.Layer.Checkout
	inCheckout, err := filepath.Rel(checkout, safefile.Real(file.Path))
	if checkout != "" && (err != nil || !filepath.IsLocal(inCheckout)) {
		return sdk.Diagnostic{Summary: "its path leaves the repository that it came from", Remedy: "Include that file by git."}
	}
	if _, err := depend.Stat(file.Path); errors.Is(err, fs.ErrNotExist) {
		if checkout != "" {
			return sdk.Diagnostic{Summary: "the repository has no " + filepath.ToSlash(inCheckout), Remedy: "Check the path and the ref. `mcpipe update` takes the ref's latest commit."}
		}
		return sdk.Diagnostic{Summary: "there is no " + file.Path, Remedy: "Give the path of a pipeline file, or of its folder."}
	}
	file.Layer.Folder = spellFolder(file, parent)
	return nil
}

// spellFolder starts at the project's root where that holds on every machine.
func spellFolder(file, parent *File) sdk.Value {
	dir := filepath.Dir(file.Path)
	relative, err := filepath.Rel(file.Layer.Root, dir)
	fromRoot := parent.Layer.Folder == nil || parent.Layer.Folder[0].Kind == sdk.PartProjectRoot
	switch {
	case err != nil || !fromRoot || !file.Block.Portable:
		return sdk.LocalPath(dir)
	case relative == ".":
		return nil
	}
	return sdk.Join(sdk.ProjectRoot(), sdk.Text("/"+filepath.ToSlash(relative)))
}

func (r *resolver) fetch(ctx context.Context, file *File, chain []*File) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	repository := fetch.Repository{URL: file.Block.Git, Ref: file.Block.Ref}
	pinned := r.pinned(file, chain, repository.PinKey())
	base := filepath.Dir(chain[len(chain)-1].Path)
	cache := fetch.NewCache(sdk.LoadRequest{
		CacheDir: filepath.Join(r.CacheDir, "includes"), Offline: r.Offline,
		Pins: map[string]string{repository.PinKey(): pinned},
	})
	if r.NoFetch {
		if !filepath.IsLocal(pinned) {
			return errNotFetched
		}
		file.Layer.Checkout = safefile.Real(cache.Path("git", pinned))
		return nil
	}
	tree, commit, err := cache.Checkout(ctx, repository, base)
	if err != nil {
		return err
	}
	if old := r.Pins[file.Name]; pinned == "" && old.Git == repository.PinKey() && old.Commit != commit {
		history, err := repository.History(ctx, base)
		if err != nil {
			return err
		}
		file.Rewritten = !slices.Contains(history, old.Commit)
	}
	file.Layer.Checkout = safefile.Real(tree)
	file.Pin = state.Include{Git: repository.PinKey(), Commit: commit}
	return nil
}

// pinned returns the commit that an include is held to, or "" for its ref's latest.
func (r *resolver) pinned(file *File, chain []*File, key string) string {
	for _, above := range chain[1:] {
		if pin := above.Lock.Includes[strings.TrimPrefix(file.Name, above.Name+"/")]; pin.Git == key {
			return pin.Commit
		}
	}
	if r.Unpin != nil && r.Unpin(file.Name) {
		return ""
	}
	// A block that was renamed keeps its commit.
	for _, name := range append([]string{file.Name}, slices.Sorted(maps.Keys(r.Pins))...) {
		if r.Pins[name].Git == key {
			return r.Pins[name].Commit
		}
	}
	return ""
}
