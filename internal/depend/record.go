// Package depend records what a plugin's reply or a command's result depends on, and tells whether a record still holds.
// Recording and checking run the same reads, so the two cannot disagree about a file's state.
package depend

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// observation is one answer that the file system gave. A file that changed
// between two reads has two, and such a record never holds.
type observation struct{ path, aspect, state string }

// Recording collects the reads of one call.
type Recording struct {
	files       map[observation]bool
	variables   map[string]bool
	uncacheable bool
}

// active belongs to the process, as its files do: a read deep in a helper must count without being handed a recorder.
// Calls that overlap each get the other's reads too, which can only cause a miss.
var active struct {
	sync.Mutex
	recordings []*Recording
}

// Record starts a recording. The caller ends it with [Recording.Stop].
func Record() *Recording {
	r := &Recording{files: map[observation]bool{}, variables: map[string]bool{}}
	active.Lock()
	defer active.Unlock()
	active.recordings = append(active.recordings, r)
	return r
}

// Stop returns what was read, or nil if that is not all that the reply depends on.
// admitted are the paths that the plugin itself says it read. One that is not in the record was read behind its back.
func (r *Recording) Stop(admitted []string) *pluginv1.Dependencies {
	active.Lock()
	defer active.Unlock()
	active.recordings = slices.DeleteFunc(active.recordings, func(other *Recording) bool { return other == r })

	dependencies := &pluginv1.Dependencies{Variables: slices.Sorted(maps.Keys(r.variables))}
	recorded := map[string]bool{}
	for _, seen := range slices.SortedFunc(maps.Keys(r.files), compare) {
		recorded[seen.path] = true
		dependencies.Files = append(dependencies.Files, &pluginv1.FileDependency{Path: seen.path, Aspect: seen.aspect, State: seen.state})
	}
	if r.uncacheable || slices.ContainsFunc(admitted, func(path string) bool { return !recorded[path] }) {
		return nil
	}
	return dependencies
}

func compare(a, b observation) int {
	return cmp.Or(strings.Compare(a.path, b.path), strings.Compare(a.aspect, b.aspect), strings.Compare(a.state, b.state))
}

func record(add func(*Recording)) {
	active.Lock()
	defer active.Unlock()
	for _, r := range active.recordings {
		add(r)
	}
}

// Uncacheable says that the reply depends on something that cannot be recorded, or that the call changed something.
func Uncacheable() {
	record(func(r *Recording) { r.uncacheable = true })
}

// OnVariable records that the reply depends on a variable.
func OnVariable(name string) {
	record(func(r *Recording) {
		r.variables[name] = true
		r.uncacheable = r.uncacheable || !utf8.ValidString(name)
	})
}

// OnReply records that the result depends on all that a plugin's reply depends on.
func OnReply(dependencies *pluginv1.Dependencies) {
	for _, name := range dependencies.GetVariables() {
		OnVariable(name)
	}
	for _, file := range dependencies.GetFiles() {
		observe(observation{path: file.GetPath(), aspect: file.GetAspect(), state: file.GetState()})
	}
}

// onFile works out the state only for a record that can be kept, as it may hash a large file.
func onFile(path, aspect string, state func() string) {
	var wanted bool
	record(func(r *Recording) { wanted = wanted || !r.uncacheable })
	if !wanted {
		return
	}
	if !filepath.IsAbs(path) {
		var err error
		path, err = filepath.Abs(path)
		if err != nil {
			Uncacheable()
		}
	}
	observe(observation{path: path, aspect: aspect, state: state()})
}

func observe(seen observation) {
	record(func(r *Recording) {
		r.files[seen] = true
		// The protocol carries UTF-8 only.
		r.uncacheable = r.uncacheable || !utf8.ValidString(seen.path+seen.state)
	})
}
