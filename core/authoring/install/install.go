// Package install edits a pipeline: it adds and removes blocks, sets attributes, updates pins and formats.
// It is not part of the Go API that mcpipe offers.
package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// Added holds the servers that are now in the pipeline.
type Added struct {
	File    string
	Loaded  *pipeline.Loaded
	Servers []merge.Server
	// Diagnostics come from preparing the blocks and from loading them.
	Diagnostics sdk.Diagnostics
}

// Add appends blocks. It loads the changed pipeline first, and saves it only if every new server loads.
// mayReplace allows a server to replace one of the same name from a source or a weaker layer.
func (f *File) Add(ctx context.Context, additions []Addition, mayReplace bool) (added *Added, err error) {
	after := f.Before
	for _, addition := range additions {
		after, err = withBlock(after, addition)
		if err != nil {
			return nil, err
		}
	}
	source := after.Layer.Qualify(config.OwnSource)
	if len(after.Sources) > len(f.Before.Sources) {
		source = after.Sources[len(f.Before.Sources)].ID
	}
	// The lock file may still have the pin of an earlier block of this name.
	f.options.Unpin = func(s config.Source) bool { return s.ID == source }
	loaded, err := f.Load(ctx, after)
	if err != nil {
		return nil, err
	}
	added = &Added{File: after.Path, Loaded: loaded}
	for _, addition := range additions {
		servers, err := newServers(loaded, addition, source, mayReplace)
		if err != nil {
			return nil, err
		}
		added.Servers = append(added.Servers, servers...)
		added.Diagnostics = append(added.Diagnostics, addition.Diagnostics...)
	}
	for _, diagnostic := range loaded.Diagnostics {
		// What is said of a plugin points into its own files, or nowhere.
		isNew := additions[0].IsPlugin || diagnostic.File == after.Path && diagnostic.Line >= added.Servers[0].Origin.Line
		if isNew && diagnostic.Severity != sdk.Error {
			added.Diagnostics = append(added.Diagnostics, diagnostic)
		}
	}
	if !after.Layer.Personal {
		return added, save(f.Before, after, func(lock *state.Lock) { setPins(lock, source, loaded.Lock.Sources[source].Pins) })
	}
	if err := loaded.Store.SavePersonal(loaded.Personal); err != nil {
		return nil, err
	}
	return added, f.Save(ctx, after)
}

// newServers returns the servers that a new block gave.
func newServers(loaded *pipeline.Loaded, addition Addition, source string, mayReplace bool) ([]merge.Server, error) {
	name := addition.Name
	if err := refusedByPolicy(loaded, addition, source); err != nil {
		return nil, err
	}
	if addition.IsPlugin {
		return pluginServers(loaded, name, source, mayReplace)
	}
	server, err := loaded.Server(name)
	if err != nil || server.Source != source {
		return nil, notLoaded(loaded, name)
	}
	if len(server.Replaced) > 0 && !mayReplace {
		origin := server.Replaced[0].Origin
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: origin.File, Line: origin.Line, Summary: fmt.Sprintf("a source already gives a server %q", name),
			Remedy: "Choose a name with --name. Given this same name, the new server replaces that one.",
		}
	}
	return []merge.Server{server}, nil
}

// refusedByPolicy returns the violations of a new block's servers, less their places in a file that is not saved.
func refusedByPolicy(loaded *pipeline.Loaded, addition Addition, source string) error {
	var violations sdk.Diagnostics
	for _, refusal := range loaded.Refusals() {
		if server := refusal.Forbidden; server != nil && server.Source == source && (addition.IsPlugin || server.Name == addition.Name) {
			violations = append(violations, asRefusal(refusal.Cause, "Nothing was added."))
		}
	}
	if violations == nil {
		return nil
	}
	return &pipeline.Stopped{Diagnostics: violations}
}

// AdmitPackage fails if the pipeline's policies refuse every version of a server's package.
func AdmitPackage(ctx context.Context, options pipeline.Options, local bool, server sdk.Server) error {
	options.NoProfile = true
	options.TeamOnly = !local
	loaded, err := pipeline.Load(ctx, options)
	if err != nil {
		return err
	}
	if violation := loaded.PackageViolation(server); violation != nil {
		return &pipeline.Stopped{Diagnostics: sdk.Diagnostics{asRefusal(*violation, "Nothing was added.")}}
	}
	return nil
}

// asRefusal words a violation for an edit that is not made.
func asRefusal(violation sdk.Diagnostic, outcome string) sdk.Diagnostic {
	violation.File = ""
	violation.Line = 0
	if violation.Code == policy.Denied || violation.Code == policy.NotAllowed {
		violation.Remedy = "Ask the policy's owner to allow it."
	}
	violation.Remedy = outcome + " " + violation.Remedy
	return violation
}

func notLoaded(loaded *pipeline.Loaded, name string) error {
	return &pipeline.Stopped{Diagnostics: append(loaded.Diagnostics, sdk.Diagnostic{
		Severity: sdk.Error, Summary: fmt.Sprintf("%q does not load, so the pipeline is left as it was", name),
	})}
}

// Remove takes out the server or source block of that name, with its pins, and notes what it leaves behind.
// The lock file keeps the entries that were written for the block, so that the next run can remove them.
func (f *File) Remove(ctx context.Context, name string) (notes sdk.Diagnostics, err error) {
	before := f.Before
	after, gone, err := withoutBlock(before, name)
	if err != nil {
		return nil, err
	}
	kept := before.Sources
	if gone >= 0 {
		name = cmp.Or(kept[gone].Label, name) // a registry's server is named by its block's label
		kept = slices.Delete(slices.Clone(kept), gone, gone+1)
	}
	if at := slices.IndexFunc(after.Overrides, func(o config.Override) bool { return o.Name == name }); at >= 0 {
		notes = append(notes, sdk.Diagnostic{
			Severity: sdk.Note, File: after.Path, Line: after.Overrides[at].Line,
			Summary: fmt.Sprintf("the override of %q is still here", name), Remedy: "Delete it, unless a source gives a server of that name.",
		})
	}
	if after.Layer.Personal {
		return notes, f.Save(ctx, after) // the next run drops its pins
	}
	return notes, save(before, after, func(lock *state.Lock) {
		delete(lock.Tools, name)
		delete(lock.Transports, name)
		// Sources without a label are numbered, so those that stay may get other IDs.
		records := maps.Clone(lock.Sources)
		for _, source := range before.Sources {
			delete(records, source.ID)
		}
		for i, source := range kept {
			if record, ok := lock.Sources[source.ID]; ok {
				records[after.Sources[i].ID] = record
			}
		}
		lock.Sources = records
	})
}

// setPins records a source's pins, and leaves the rest of its record.
func setPins(lock *state.Lock, source string, pins map[string]string) {
	record := lock.Sources[source]
	if maps.Equal(record.Pins, pins) {
		return
	}
	if lock.Sources == nil {
		lock.Sources = map[string]state.Source{}
	}
	record.Pins = pins
	lock.Sources[source] = record
}
