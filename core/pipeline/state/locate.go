package state

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// Clones, worktrees and copies of a project share the ID in its lock file.
// A checkout is one of them, and is told from the others by its pipeline's path.

// place records that a checkout is on this machine.
type place struct {
	Version  int    `json:"version"`
	Pipeline string `json:"pipeline"`
}

const (
	// checkoutsFolder holds a place for each checkout.
	checkoutsFolder = "checkouts"
	// idsFolder is where earlier releases kept one place for each ID.
	idsFolder = "ids"
)

// Remember records the checkout, for clients that start servers outside the project.
func (s Store) Remember() error {
	path := filepath.Join(s.stateDir, checkoutsFolder, filepath.Base(s.dir)+".json")
	return savePrivate(path, encode(place{Version: version, Pipeline: s.pipeline}))
}

// rememberedPipelines lists those that are still there.
func rememberedPipelines(stateDir string) []string {
	var pipelines []string
	for _, folder := range []string{checkoutsFolder, idsFolder} {
		files, _ := depend.ReadDir(filepath.Join(stateDir, folder)) // no folder, no checkout
		for _, file := range files {
			var known place
			// The checkout's next run replaces a damaged record.
			if read(filepath.Join(stateDir, folder, file.Name()), &known, "") == nil && exists(known.Pipeline) {
				pipelines = append(pipelines, checkoutPath(known.Pipeline))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pipelines)))
}

// Others returns the records of the other pipelines and checkouts that were run on this machine and are still there.
func (s Store) Others() []*Machine {
	var others []*Machine
	for _, pipeline := range rememberedPipelines(s.stateDir) {
		store := NewStore(s.stateDir, pipeline)
		if machine, err := store.Read(); err == nil && store.dir != s.dir {
			others = append(others, machine)
		}
	}
	return others
}

// Checkouts lists the pipelines with an ID that this machine remembers.
func Checkouts(stateDir, id string) []string {
	return slices.DeleteFunc(rememberedPipelines(stateDir), func(pipeline string) bool {
		matches, _ := hasID(pipeline, id)
		return !matches
	})
}

// CheckoutsAt returns the pipelines with an ID that a folder stands for: the nearest at or above it, else the
// remembered ones elsewhere in its repository. The error is about a pipeline there whose ID cannot be told.
func CheckoutsAt(stateDir, id, folder string) ([]string, error) {
	folder = safefile.Real(folder)
	var doubt error
	for dir := folder; ; dir = filepath.Dir(dir) {
		for _, pipeline := range pipelinesIn(dir) {
			matches, err := hasID(pipeline, id)
			if matches {
				return []string{pipeline}, nil
			}
			doubt = cmp.Or(doubt, err)
		}
		// A worktree may lie inside its main checkout, which must not stand in for it.
		if doubt != nil && isRepository(dir) || dir == filepath.Dir(dir) {
			break
		}
	}
	top := repositoryOf(folder)
	nearby := slices.DeleteFunc(Checkouts(stateDir, id), func(pipeline string) bool {
		return top == "" || repositoryOf(filepath.Dir(pipeline)) != top
	})
	if doubt != nil {
		return nil, doubt
	}
	return nearby, nil
}

// pipelinesIn lists the files of a folder that have a lock file, or the name that a pipeline has by default.
func pipelinesIn(dir string) (pipelines []string) {
	entries, _ := depend.ReadDir(dir) // a folder that cannot be listed holds no pipeline of ours
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Name() == "pipeline.hcl" || strings.HasSuffix(path, ".hcl") && exists(LockPath(path)) {
			pipelines = append(pipelines, path)
		}
	}
	return pipelines
}

// hasID reports whether a pipeline's lock file has an ID. The error says why that cannot be told.
func hasID(pipeline, id string) (bool, error) {
	data, err := depend.ReadFile(LockPath(pipeline))
	if errors.Is(err, fs.ErrNotExist) {
		return false, sdk.Diagnostic{
			Severity: sdk.Error, File: pipeline, Summary: "this pipeline has no lock file, so it is not known whether the entry is its own",
			Remedy: "Restore the lock file, or run `mcpipe run` in its folder.",
		}
	}
	lock, err := ReadLock(pipeline, nil)
	// A damaged or conflicted file that holds the ID is still the one. Loading the pipeline reports the damage.
	if lock != nil && err == nil && lock.ID == id || bytes.Contains(data, []byte(`"id": `+strconv.Quote(id))) {
		return true, nil
	}
	return false, err
}

// repositoryOf returns the top of the git work tree that holds a folder, if there is one.
func repositoryOf(dir string) string {
	for !isRepository(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func isRepository(dir string) bool { return exists(filepath.Join(dir, ".git")) }

func exists(path string) bool {
	_, err := depend.Stat(path)
	return err == nil
}
