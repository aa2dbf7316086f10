package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/inspect/audit"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// pipelineChoice is a pipeline with the profile that a bridge names, if it names one.
type pipelineChoice struct{ path, profile string }

// addProject adds the servers of the project's own pipeline.
func (a *auditing) addProject(ctx context.Context) {
	a.project = a.load(ctx, pipelineChoice{path: a.options.Path})
	if a.project == nil {
		return
	}
	a.input.Ignore = a.project.Config.Ignore
	a.addServers(a.project, a.project.Servers)
	// A block has its secrets in the file even if an override replaces them, and one that the gate refuses has all of its faults.
	for _, block := range a.project.Config.Servers {
		_, refusal := a.project.Server(block.Name)
		block.Disabled = block.Disabled || refusal == nil
		a.input.Entries = append(a.input.Entries, audit.Entry{Server: block.Server, Root: a.project.Config.Root})
	}
}

// load returns nil for a pipeline that does not load. It reports each pipeline's faults once.
func (a *auditing) load(ctx context.Context, choice pipelineChoice) *pipeline.Loaded {
	if loaded, tried := a.loaded[choice]; tried {
		return loaded
	}
	options := a.env.Pipeline(choice.path)
	if choice.profile != "" {
		options.Profile = pipeline.Profile{Name: choice.profile, By: pipeline.ByFlag}
	}
	options.Offline = options.Offline || !a.options.Live
	options.BuiltinsOnly = !a.options.Live
	options.NoCache = true // an audit writes nothing
	loaded, err := pipeline.Load(ctx, options)
	a.loaded[choice] = loaded
	for _, path := range []string{choice.path, config.LocalPath(choice.path)} {
		if _, err := os.Stat(path); err == nil {
			a.addFiles([]string{path}, true)
		}
	}
	if err != nil {
		for _, d := range DiagnosticsOf(err) {
			if d.Severity == sdk.Error {
				d.File = cmp.Or(d.File, choice.path)
				a.input.Unreadable = append(a.input.Unreadable, d)
			}
		}
		return nil
	}
	for _, d := range loaded.Errors() {
		a.addPipelineError(d, choice.path)
	}
	return loaded
}

func (a *auditing) addPipelineError(d sdk.Diagnostic, path string) {
	d.File = cmp.Or(d.File, path)
	switch {
	case policy.IsViolation(d):
		a.input.Violations = append(a.input.Violations, d)
	case d.Server == "" && isUnreadable(d.File, path):
		a.input.Unreadable = append(a.input.Unreadable, d)
	case a.options.Live:
		a.input.Skipped = append(a.input.Skipped, d)
	default:
		// A fresh checkout has nothing cached, which is no fault of its files.
		d.Severity = sdk.Note
		d.Summary = "a part of the pipeline was not audited: " + d.Summary
		d.Remedy = "`mcpipe audit --live` also fetches sources and runs the pipeline's plugins."
		a.notes = append(a.notes, d)
	}
}

// isUnreadable tells whether an error is about a file that a source or an include read, and not about its block.
func isUnreadable(file, pipeline string) bool {
	if file == pipeline || filepath.Ext(file) != ".hcl" {
		return file != pipeline
	}
	parsed, _ := config.Read(file)
	return parsed == nil
}

func (a *auditing) addServers(loaded *pipeline.Loaded, servers []merge.Server) {
	for _, server := range servers {
		entry := audit.Entry{Server: loaded.Offer(server).Server, Root: loaded.Config.Root}
		if entry.Origin.File == "" || a.env.InCache(entry.Origin.File) {
			entry.Origin = sourceOrigin(loaded, server)
		}
		for _, override := range slices.Backward(server.Overrides) {
			entry.Overrides = append(entry.Overrides, audit.Place{File: override.File, Line: override.Line})
		}
		if !server.Disabled {
			a.toAsk = append(a.toAsk, startable{index: len(a.input.Entries), pipeline: loaded})
		}
		a.input.Entries = append(a.input.Entries, entry)
	}
}

// sourceOrigin is the block that brings in a server whose own file the user cannot edit.
func sourceOrigin(loaded *pipeline.Loaded, server merge.Server) sdk.Origin {
	for _, source := range loaded.Config.Sources {
		if source.ID == server.Source && source.Layer.Checkout == "" {
			block := source.Diagnostic(sdk.Note, "", "")
			return sdk.Origin{File: block.File, Line: block.Line}
		}
	}
	return sdk.Origin{File: loaded.Config.Path}
}

// judge takes an entry of a client's file through the gate, and reports whether the entry itself may be started.
// For a bridge or a gateway, the servers behind it are.
func (a *auditing) judge(ctx context.Context, entry audit.Entry) bool {
	name, isBridge := emit.BridgedPipeline(entry.Server)
	if !isBridge {
		return a.admits(entry)
	}
	words := emit.CommandWords(entry.Server)
	// A live audit would run the other pipeline's plugins.
	if a.isProjectsBridge(name, words) || a.admits(entry) || !a.options.Live {
		a.followBridge(ctx, entry, name, words)
	}
	return false
}

// judgeUnstarted holds an entry that no audit starts to the policy.
func (a *auditing) judgeUnstarted(entry sdk.Server) {
	if name, isBridge := emit.BridgedPipeline(entry); !isBridge || !a.isProjectsBridge(name, emit.CommandWords(entry)) {
		a.breaksPolicy(entry)
	}
}

// isProjectsBridge knows the command of a bridge block, which the policy need not allow.
func (a *auditing) isProjectsBridge(name string, words []string) bool {
	if a.project == nil || name != a.project.Lock.ID {
		return false
	}
	verb := slices.IndexFunc(words, func(word string) bool { return word == "connect" || word == "serve" })
	return slices.Equal(words[:verb], a.project.Config.BridgeCommand())
}

// followBridge adds the servers behind a bridge or a gateway that names a pipeline.
func (a *auditing) followBridge(ctx context.Context, entry audit.Entry, name string, args []string) {
	choice := pipelineChoice{path: a.findPipeline(name, slices.Contains(args, "--pipeline"), entry.Root)}
	if choice.path == "" {
		a.skip(entry, "runs through a pipeline that was not found", "Run `mcpipe run` in the project that it belongs to, or remove the entry.")
		return
	}
	if at := slices.Index(args, "--profile"); at >= 0 && at+1 < len(args) {
		choice.profile = args[at+1]
	}
	loaded := a.load(ctx, choice)
	if loaded == nil || loaded == a.project {
		return
	}
	isGateway := !slices.Contains(args, "connect")
	a.addServers(loaded, slices.DeleteFunc(slices.Clone(loaded.Servers), func(server merge.Server) bool {
		return !isGateway && !slices.Contains(args, server.Name)
	}))
}

// findPipeline returns "" if a bridge's pipeline is not on this machine, or could be one of several.
func (a *auditing) findPipeline(name string, isID bool, folder string) string {
	if !isID {
		if !filepath.IsAbs(name) {
			name = filepath.Join(folder, name)
		}
		path, _ := config.Place(name) // it is absolute already
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return path
	}
	found, _ := state.CheckoutsAt(a.env.Dirs.State, name, folder) // a pipeline whose ID cannot be told is not this one
	if len(found) == 0 {
		found = state.Checkouts(a.env.Dirs.State, name)
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// admits holds an entry of a client's file to the gate of the project's pipeline.
func (a *auditing) admits(entry audit.Entry) bool {
	if a.options.Path == "" {
		return true
	}
	refuse := func(reason string) bool {
		if a.options.Live {
			a.skip(entry, "was not started, as "+reason, "")
		}
		return false
	}
	if a.project == nil {
		return refuse("the pipeline that may refuse it cannot be read")
	}
	if a.breaksPolicy(entry.Server) {
		return false
	}
	if len(a.project.FailedIncludes()) > 0 {
		return refuse("an include that may refuse it failed")
	}
	own, err := a.project.Server(entry.Name)
	if err != nil && a.project.Knows(entry.Name) {
		return refuse("the pipeline refuses the server of that name")
	}
	// One person's choice to switch a server off leaves its entry in the team's file.
	return !own.Disabled || !runSame(own.Server, entry.Server)
}

// breaksPolicy also records the violation.
func (a *auditing) breaksPolicy(entry sdk.Server) bool {
	if a.project == nil {
		return false
	}
	violation := a.project.EntryViolation(entry)
	if violation != nil {
		a.input.Violations = append(a.input.Violations, *violation)
	}
	return violation != nil
}

func runSame(a, b sdk.Server) bool {
	return fmt.Sprint(a.Command, a.Args, a.URL) == fmt.Sprint(b.Command, b.Args, b.URL)
}
