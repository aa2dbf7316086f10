package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/process"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// planFile decides what becomes of one file.
func (in Input) planFile(ctx context.Context, f *File) {
	owned := in.Owned[f.realPath]
	if resolved := in.Resolved.changedFile(f.realPath); resolved != nil {
		owned.Entries = resolved.record.Entries
	}
	f.Action = Keep
	f.record = owned.File
	if f.isPersonal(owned) {
		in = in.withPersonalFaults()
	}
	if in.leavesAlone(f, owned) {
		return
	}
	f.record.Targets = nil
	f.record.Inline = false
	for _, part := range f.wanted {
		if !slices.Contains(f.record.Targets, part.target.ID) {
			f.record.Targets = append(f.record.Targets, part.target.ID)
		}
		f.record.Inline = f.record.Inline || part.target.Inline()
	}
	f.record.Personal = f.isPersonal(owned)
	f.hidden = f.record.Inline || owned.Inline
	f.Targets = f.record.Targets
	if len(f.wanted) == 0 {
		f.Targets = owned.Targets
	}

	var err error
	if !in.bare {
		err = f.read()
	}
	switch {
	case err != nil:
	case f.before == nil && in.Sources.Faults[f.realPath] == sdk.Error:
		// With a new file here, the next run would take the source for empty and remove its servers everywhere.
		err = errors.New("the file is not created while a source fails for the lack of it")
	case len(f.wanted) == 0 && !owned.local && !relpath.Below(safefile.Real(filepath.Dir(in.Pipeline)), f.realPath):
		f.record = state.File{}
		f.after = f.before
		f.warn("the lock file claims this file, which is a link that leaves the project; it is left alone", "")
	case len(f.wanted) > 0 && f.wanted[0].generated != nil || len(f.wanted) == 0 && owned.Format == "":
		err = in.planGenerated(f, owned)
	default:
		err = in.planDocument(ctx, f, owned)
	}
	if err == nil && f.record.Inline && f.after != nil {
		err = refuseIfCommittable(ctx, f.realPath)
	}
	if err != nil {
		failure := sdk.Failure(err)
		if failure.File == "" {
			failure.File = f.Path
		}
		f.diagnostics = append(f.diagnostics, failure)
	}
	if f.diagnostics.HasErrors() {
		f.fail(owned)
		return
	}
	if f.record.Inline && isOnWindowsDrive(f.mode) {
		f.warn("this file holds secrets, and WSL cannot make a file on a Windows drive private",
			"Keep the project in the Linux file system, or mount the drive with the metadata option.")
	}
	f.planned = true
	f.chooseAction()
}

// isPersonal reports whether the file is outside the project's scope, or holds personal choices.
func (f *File) isPersonal(owned Record) bool {
	if len(f.wanted) == 0 {
		return owned.Personal
	}
	return f.wanted[len(f.wanted)-1].target.Settings.Scope != sdk.ScopeProject && !f.IsManaged() ||
		slices.ContainsFunc(f.wanted, func(part wantedPart) bool { return part.target.Personal })
}

// fail leaves the file and its record as they are.
func (f *File) fail(owned Record) {
	f.Action = Fail
	f.record = owned.File
	f.planned = false
	f.Changes = nil
	f.forced = nil
	f.reclaimed = nil
}

// leavesAlone reports whether a file is to stay as it is, because one of its targets failed or none was selected.
func (in Input) leavesAlone(f *File, owned Record) bool {
	for _, target := range in.Targets {
		writes := f.isWrittenBy(target, owned)
		// A failed target cannot say which files are its own, and may have been renamed.
		if target.Failed() && (writes || len(f.wanted) == 0) {
			return true
		}
		// A gateway's one entry passes on the variables of the failed source's servers too.
		if target.Gateway && writes && len(in.Sources.Failed) > 0 && len(owned.Entries) > 0 {
			return true
		}
	}
	return !in.selects(f, owned)
}

// selects reports whether one of a file's targets is selected.
func (in Input) selects(f *File, owned Record) bool {
	return in.Selected == nil || slices.ContainsFunc(in.Targets, func(target *emit.Target) bool {
		return f.isWrittenBy(target, owned) && slices.Contains(in.Selected, target.ID)
	})
}

func (f *File) isWrittenBy(target *emit.Target, owned Record) bool {
	return slices.Contains(owned.Targets, target.ID) || slices.ContainsFunc(f.wanted, func(p wantedPart) bool { return p.target == target })
}

func (f *File) read() error {
	info, err := depend.Details(f.realPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return sdk.Diagnostic{Summary: "this is not a regular file", Remedy: "Move it away, or give the target another path."}
	case info.Size() > syntax.MaxSize && !f.IsLock: //nolint:forbidigo // Details records it.
		return fmt.Errorf("the file is over the limit of %d MiB", syntax.MaxSize>>20)
	}
	f.mode = safefile.Perm(f.realPath, info)
	f.before, err = depend.ReadFile(f.realPath)
	return err
}

func (f *File) chooseAction() {
	switch {
	case f.before == nil && f.after == nil:
	case f.before == nil:
		f.Action = Create
		f.record.Created = true
		f.record.CreatedDirs = missingDirs(f.realPath)
	case f.after == nil:
		f.Action = Delete
	case !bytes.Equal(f.before, f.after), f.record.Inline && exposed(f.mode):
		f.Action = Update
	}
}

func missingDirs(path string) (count int) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := depend.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		count++
	}
	return count
}

func (f *File) warn(summary, remedy string) {
	f.diagnostics = append(f.diagnostics, sdk.Diagnostic{Severity: sdk.Warning, Summary: summary, Remedy: remedy, File: f.Path})
}

// privateMode is that of a file with resolved secrets.
const privateMode fs.FileMode = 0o600

func exposed(mode fs.FileMode) bool { return mode&^privateMode != 0 && !isOnWindowsDrive(mode) }

// isOnWindowsDrive knows the mode that WSL shows for every file of a drive where chmod does nothing.
func isOnWindowsDrive(mode fs.FileMode) bool { return mode == 0o777 && process.InWSL() }

// refuseIfCommittable keeps resolved secrets out of a file that git tracks or would add.
func refuseIfCommittable(ctx context.Context, path string) error {
	committable, err := gitrepo.Committable(ctx, path)
	if committable && err == nil {
		return sdk.Diagnostic{
			Summary: `secrets = "inline" would put secrets in a file that git tracks or would add`,
			Remedy:  "Add the file to .gitignore, and if it is tracked, run `git rm --cached` on it.",
		}
	}
	if err != nil {
		return fmt.Errorf(`secrets = "inline" needs git to say that this file is ignored, and git failed: %w`, err)
	}
	return nil
}

// planGenerated plans a file that we own whole.
func (in Input) planGenerated(f *File, owned Record) error {
	f.after = f.before
	if len(f.wanted) > 1 {
		return f.sharedFileError("", "each want the whole of it")
	}
	if f.before != nil && slices.ContainsFunc(owned.Sources, in.Sources.held) {
		f.record = owned.File
		return nil
	}
	isOurs := len(owned.Targets) > 0 && owned.Format == ""
	// A conflict between two generated files holds nothing that the pipeline lacks.
	asWritten := isOurs && (owned.Describes(f.before) || conflict.FirstMark(f.before) > 0)
	if len(f.wanted) == 0 {
		f.record = state.File{CreatedDirs: owned.CreatedDirs}
		if asWritten {
			f.after = nil
		} else if f.before != nil {
			f.warn("no target writes this file any more, but it is not as mcpipe left it, so it stays", "Delete it if you do not need it.")
		}
		return nil
	}

	part := f.wanted[0]
	for _, server := range in.Skipped {
		// A teammate's machine has no record of the file's servers, so its text must tell.
		if _, given := part.target.Given[server]; isOurs && !given && bytes.Contains(f.before, syntax.AppendQuoted(nil, server)) {
			f.record = owned.File
			f.warn(fmt.Sprintf("the file stays as it is, or it would lose server %q", server), "Mend that server, or remove it.")
			return nil
		}
	}
	content := withLineEndsOf(f.before, part.generated.Content)
	switch {
	case f.before == nil || asWritten || bytes.Equal(f.before, content):
	case isOurs:
		f.warn("this generated file was edited by hand, and that edit is replaced",
			"Make the change in the pipeline. After a run, `mcpipe undo` brings the edit back.")
	case !in.Force || in.Sources.Entries[f.realPath] != nil:
		return sdk.Diagnostic{
			Summary: "this file is not mcpipe's, and the target would replace it whole",
			Remedy:  "Give the target another path, or run with --force.",
		}
	default:
		f.hidden = true
	}
	f.after = append([]byte{}, content...)
	f.record.Format = ""
	f.record.Entries = nil
	f.record.Hash = state.Hash(part.generated.Content)
	f.record.Servers = slices.Sorted(maps.Keys(part.target.Given))
	f.record.Sources = slices.Compact(slices.Sorted(maps.Values(part.target.Given)))
	return nil
}
