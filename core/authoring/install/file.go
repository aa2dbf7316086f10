package install

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// File is a pipeline or its personal layer, open for an edit. Other runs wait until it is closed.
type File struct {
	// Before is the file as it was opened. A personal layer that does not exist yet is empty.
	Before  *config.Pipeline
	options pipeline.Options
	release func()
}

// Open reads the pipeline, or with local its personal layer.
func Open(ctx context.Context, options pipeline.Options, local bool) (*File, error) {
	parsed, release, err := lockPipeline(ctx, options)
	if err != nil {
		return nil, err
	}
	if local {
		parsed, err = readLocal(parsed)
	}
	if err != nil {
		release()
		return nil, err
	}
	return &File{Before: parsed, options: options, release: release}, nil
}

// lockPipeline reads the pipeline, and makes other runs wait until release is called.
func lockPipeline(ctx context.Context, options pipeline.Options) (parsed *config.Pipeline, release func(), err error) {
	release, err = state.NewStore(options.Dirs.State, options.Path).Hold(ctx)
	if err != nil {
		return nil, nil, err
	}
	parsed, diagnostics := config.Read(options.Path)
	if parsed == nil {
		release()
		return nil, nil, &pipeline.Stopped{Diagnostics: diagnostics}
	}
	return parsed, release, nil
}

func readLocal(team *config.Pipeline) (*config.Pipeline, error) {
	layer, path := config.LocalLayer(team.Root), config.LocalPath(team.Path)
	parsed, diagnostics := layer.Read(path)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		parsed, diagnostics = layer.Parse(path, []byte{})
	}
	if parsed == nil {
		return nil, &pipeline.Stopped{Diagnostics: diagnostics}
	}
	return parsed, nil
}

// Close lets other runs go on.
func (f *File) Close() { f.release() }

// Append returns the file with blocks at its end. No other byte changes.
func (f *File) Append(blocks []string) (*config.Pipeline, error) {
	d, err := newDraft(f.Before)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		d.appendBlock(block)
	}
	return d.pipeline()
}

// Load merges the layers up to this one, with text in the file's place.
func (f *File) Load(ctx context.Context, text *config.Pipeline) (*pipeline.Loaded, error) {
	options := f.with(text)
	options.NoProfile = true
	options.TeamOnly = !text.Layer.Personal
	return pipeline.Load(ctx, options)
}

// with returns the options in which text stands in for the file.
func (f *File) with(text *config.Pipeline) pipeline.Options {
	options := f.options
	if text.Layer.Personal {
		options.LocalText = append([]byte{}, text.Text...) // nil would mean the file on disk
	} else {
		options.Text = append([]byte{}, text.Text...)
	}
	return options
}

// Save replaces the file. It first has git ignore a personal layer, and deletes one that is left empty.
func (f *File) Save(ctx context.Context, after *config.Pipeline) error {
	if err := checkUnchanged(f.Before); err != nil || bytes.Equal(f.Before.Text, after.Text) {
		return err
	}
	if !after.Layer.Personal {
		return safefile.Write(after.Path, after.Text, 0o644)
	}
	if err := gitrepo.Exclude(ctx, after.Path); err != nil {
		return sdk.Diagnostic{
			Severity: sdk.Error, File: after.Path, Summary: "your own choices cannot be kept out of git, so nothing was saved: " + err.Error(),
			Remedy: "If git tracks the file, run `git rm --cached` on it.",
		}
	}
	if info, err := os.Lstat(after.Path); err == nil && info.Mode().IsRegular() && len(after.Text) == 0 {
		return os.Remove(after.Path)
	}
	return safefile.Write(after.Path, after.Text, 0o600)
}

func checkUnchanged(before *config.Pipeline) error {
	present, _ := os.ReadFile(before.Path) // a missing file counts as empty
	if !bytes.Equal(present, before.Text) {
		return failure("the pipeline changed while mcpipe was working on it, so nothing was saved", "Run the command again.")
	}
	return nil
}

// save replaces the locked pipeline, and the lock file if edit changes it.
// The lock file goes first: a pin without its block does no harm, but a block without its pin would follow the latest version.
func save(before, after *config.Pipeline, edit func(*state.Lock)) error {
	if err := checkUnchanged(before); err != nil {
		return err
	}
	lock, err := state.ReadLock(after.Path, after.Text)
	if err != nil {
		return err
	}
	unchanged := lock.Encode()
	edit(lock)
	if !bytes.Equal(unchanged, lock.Encode()) {
		if err := lock.Save(after.Path); err != nil {
			return err
		}
	}
	if bytes.Equal(before.Text, after.Text) {
		return nil
	}
	return safefile.Write(after.Path, after.Text, 0o644)
}
