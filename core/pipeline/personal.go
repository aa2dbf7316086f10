package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file takes personal choices to the clients, and never through a file that git tracks or would add.

// committedTarget is a target whose files keep the team's servers, with the choices that its entries do not carry.
type committedTarget struct {
	*emit.Target
	choices map[string]choice
}

// emitPersonal emits again each target whose files are this person's own. For the
// others it uses the client's personal settings for the project, where it has any.
func (e emitting) emitPersonal(ctx context.Context, inputs []emit.Input, team []*emit.Target) emitted {
	e.run.Servers = e.servers(e.layers.personalView(config.Target{}, e.Profile.Name))
	out := emitted{run: e.run, team: team, missed: map[*emit.Target][]Miss{}}
	var committed []committedTarget
	var personal []emit.Input
	for i, in := range inputs {
		if in.Block.IsManaged() {
			out.targets = append(out.targets, team[i]) // its files go to other people, even if git ignores them
			continue
		}
		in.Personal = true
		in.Servers = e.servers(e.layers.personalView(in.Block, e.Profile.Name))
		in.BridgeProfile = in.Block.Profile
		if in.Block.Profile == "" && e.Profile.By != ByUse {
			in.BridgeProfile = e.Profile.Name // a bridge finds only a remembered profile by itself
		}
		if in.Block.Layer.Personal || e.committableFile(ctx, team[i]) == "" {
			personal = append(personal, in)
			continue
		}
		target := committedTarget{team[i], e.choicesBeyondEntries(team[i])}
		committed = append(committed, target)
		out.targets = append(out.targets, target.Target)
		if overlay, needed := inPersonalScope(in, target); needed {
			personal = append(personal, overlay)
		}
	}
	for _, target := range e.run.Emit(ctx, personal) {
		e.refuseCommittable(ctx, target)
		out.targets = append(out.targets, target)
	}
	for _, target := range committed {
		if list := e.disabledList(ctx, target); list != nil {
			out.targets = append(out.targets, list)
			out.toIgnore = append(out.toIgnore, target.DisabledList.Path)
		}
		out.missed[target.Target] = e.misses(target, out.targets)
	}
	slices.SortStableFunc(out.targets, func(a, b *emit.Target) int {
		ids := targetIDs(e.Config.Targets)
		return slices.Index(ids, a.ID) - slices.Index(ids, b.ID)
	})
	return out
}

// committableFile returns a file of the target that git tracks or would add, or "" if it has none.
func (e emitting) committableFile(ctx context.Context, target *emit.Target) string {
	isUserFile := target.Path == "" && (target.Settings.Scope == sdk.ScopeUser || target.Settings.Scope == target.Description.PersonalScope)
	for _, path := range filesOf(target, nil) {
		if e.mayBeCommitted(ctx, path, isUserFile) {
			return path
		}
	}
	return ""
}

// mayBeCommitted is also true where git cannot tell. A home folder may be a repository of which
// few files are ever added, so a user's file counts only if the project's own repository tracks it.
func (e emitting) mayBeCommitted(ctx context.Context, path string, isUserFile bool) bool {
	ask := gitrepo.Committable
	if isUserFile {
		if gitrepo.Top(filepath.Dir(safefile.Real(path))) != gitrepo.Top(e.Config.Root) {
			return false
		}
		ask = gitrepo.Tracked
	}
	committable, err := ask(ctx, path)
	return committable || err != nil
}

// refuseCommittable fails a personal target whose file may be committed.
func (e emitting) refuseCommittable(ctx context.Context, target *emit.Target) {
	if target.Failed() {
		return
	}
	if path := e.committableFile(ctx, target); path != "" {
		target.Diagnostics = append(target.Diagnostics, target.Diagnostic(sdk.Error,
			fmt.Sprintf("%s: your own target would write %s, which git tracks or would add", target.ID, fromRoot(e.Loaded, path)),
			`Have git ignore that file, in .git/info/exclude, or give the target scope = "user".`))
	}
}

// inPersonalScope returns the input that writes a committed target's new and changed servers to its client's personal scope.
func inPersonalScope(in emit.Input, target committedTarget) (overlay emit.Input, needed bool) {
	if !slices.Contains(in.Description.Scopes, in.Description.PersonalScope) || in.Block.Path != "" || in.Settings.Scope != sdk.ScopeProject || len(target.choices) == 0 {
		return in, false
	}
	in.Settings.Scope = in.Description.PersonalScope
	if in.Block.Gateway {
		return in, true // its one entry replaces the project's
	}
	in.Servers = slices.DeleteFunc(in.Servers, func(server merge.Server) bool {
		change := target.choices[server.Name].Change
		return change != Added && change != Changed
	})
	return in, len(in.Servers) > 0
}

// disabledList returns the target that names a committed target's switched-off servers in its client's list, or nil.
func (e emitting) disabledList(ctx context.Context, target committedTarget) *emit.Target {
	list := target.DisabledList
	if list == nil || target.Path != "" || target.Gateway {
		return nil
	}
	document := sdk.Document{Path: filepath.Clean(list.Path), Format: sdk.JSON}
	given := map[string]string{}
	names := target.EntryNames()
	for server, choice := range target.choices {
		if choice.Change == SwitchedOff {
			key := sdk.Key{Parent: list.Keys, Name: cmp.Or(names[server], server), NameField: edit.ItemIsName}
			// As an auxiliary entry, a name that the user has put there stays theirs.
			document.Entries = append(document.Entries, sdk.Entry{Server: server, Key: key, Value: json.RawMessage("{}"), Auxiliary: true})
			given[server] = choice.source
		}
	}
	if len(given) == 0 || !e.mayList(ctx, document.Path) {
		return nil
	}
	return &emit.Target{
		Target: target.Target.Target, Description: target.Description, Settings: target.Settings, Personal: true,
		Documents: []sdk.Document{document}, Servers: target.Servers, Given: given,
	}
}

// mayList also accepts a new file that git would add, since the run first has git ignore it.
func (e emitting) mayList(ctx context.Context, path string) bool {
	if _, err := depend.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		tracked, err := gitrepo.Tracked(ctx, path)
		return err == nil && !tracked
	}
	return !e.mayBeCommitted(ctx, path, !e.inRepository(path))
}

// inRepository reports whether a file is in the project's checkout, unless that is the home folder.
func (l *Loaded) inRepository(path string) bool {
	top := gitrepo.Top(l.Config.Root)
	return top != "" && relpath.Below(top, path) && top != l.Resolver.Home && !relpath.Below(top, l.Resolver.Home)
}

// savePersonal saves the personal layer's pins, and has git ignore the personal files that the run is about to make.
func (r *Result) savePersonal(ctx context.Context) error {
	for _, path := range r.toIgnore {
		if !r.inRepository(path) {
			continue
		}
		if err := gitrepo.Exclude(ctx, path); err != nil {
			return sdk.Diagnostic{Summary: "cannot keep your choices out of git: " + err.Error(), Remedy: "No file was changed. Have git ignore that file."}
		}
	}
	return r.Store.SavePersonal(r.personal)
}

// localFileAdvice warns of a personal layer that may be committed.
func (r *Result) localFileAdvice(ctx context.Context) sdk.Diagnostics {
	local := r.layers.local
	if local == nil {
		return nil
	}
	if committable, _ := gitrepo.Committable(ctx, local.Path); !committable { // without git's answer there is nothing to advise
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Warning, File: local.Path, Summary: "this file holds your own choices, and git tracks it or would add it",
		Remedy: "Add *.local.hcl to .gitignore or to .git/info/exclude.",
	}}
}
