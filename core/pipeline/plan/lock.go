package plan

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

func (p *Plan) planLock(path string) *File {
	f := &File{Path: path, realPath: safefile.Real(path), Action: Keep, IsLock: true}
	if err := f.read(); err != nil {
		f.Action = Fail
		p.Diagnostics = append(p.Diagnostics, sdk.Failure(err))
		return f
	}
	f.after = withLineEndsOf(f.before, p.lock.Encode())
	// Editors add a byte order mark, and formatters reflow it.
	if f.before != nil && !bytes.Equal(f.before, f.after) {
		if saved, err := syntax.DecodeAnySize(path, f.before); err == nil && jsonobject.Equal(saved.Text, f.after) {
			f.after = f.before
		}
	}
	f.chooseAction()
	switch {
	case p.lock.Joined:
		p.Diagnostics = append(p.Diagnostics, joinedNote(path))
	case p.lock.Missing:
		p.Diagnostics = append(p.Diagnostics, p.explainMissingLock(path)...)
	}
	return f
}

// explainMissingLock says what is gone, if anything shows that there was a lock file.
func (p *Plan) explainMissingLock(path string) sdk.Diagnostics {
	const gone = "pins of versions, tools and transports are gone, and entries that match no server may no longer count as mcpipe's"
	lost := sdk.Diagnostic{
		Severity: sdk.Warning, File: path,
		Summary: "the lock file is missing, and is rebuilt from the clients' files; its " + gone,
		Remedy:  "If you have a copy, put it back and run again. Otherwise `mcpipe probe --pin` pins the tools anew.",
	}
	adopts := func(f *File) bool {
		return slices.ContainsFunc(f.Changes, func(change Change) bool { return change.Action == Adopt })
	}
	switch {
	case gitrepo.Blob(path, "HEAD") != nil:
		lost.Remedy = "To keep them, restore it with `git checkout HEAD -- " + lockName(path, path) + "`, and run again."
	case slices.ContainsFunc(slices.Collect(maps.Values(p.owned)), func(record Record) bool { return record.local }):
	case slices.ContainsFunc(p.Files, adopts):
		lost.Severity = sdk.Note
		lost.Summary = "there is no lock file, so the entries that are as wanted are adopted; if there was one, its " + gone
		lost.Remedy = ""
	default:
		return nil
	}
	return sdk.Diagnostics{lost}
}

// LostID returns the pipeline ID that the targets' files have in the entries
// where the wanted ones have id, or "". It outlives a lock file there.
func LostID(pipeline, id string, targets []*emit.Target) string {
	named := regexp.MustCompile(`"--pipeline","([0-9a-z]{1,64})"`)
	quoted := []byte(`"` + id + `"`)
	for _, target := range targets {
		for _, document := range target.Documents {
			f := &File{realPath: document.Path}
			if f.read() != nil {
				continue
			}
			present, err := edit.Open(document.Path, f.before, document.Format)
			if err != nil {
				continue
			}
			for _, entry := range document.Entries {
				value, _, _ := present.Entry(entry.Key)
				if found := named.FindSubmatch(value); found != nil && bytes.Contains(entry.Value, quoted) && !hasNeighbour(pipeline, found[1]) {
					return string(found[1])
				}
			}
		}
	}
	return ""
}

// hasNeighbour reports whether another pipeline in the same folder has an ID.
func hasNeighbour(pipeline string, id []byte) bool {
	dir := filepath.Dir(pipeline)
	files, _ := depend.ReadDir(dir) // it holds the pipeline that was just read
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		base, isLock := strings.CutSuffix(file.Name(), state.LockSuffix)
		if !isLock {
			return false
		}
		lock, _ := state.ReadLock(filepath.Join(dir, base+".hcl"), nil)
		return lock.ID == string(id)
	})
}

// withLineEndsOf gives a text the CRLF line ends of another, as git does on Windows.
func withLineEndsOf(model, text []byte) []byte {
	if !bytes.Contains(model, []byte("\r\n")) {
		return text
	}
	return bytes.ReplaceAll(state.WithLF(text), []byte("\n"), []byte("\r\n"))
}
