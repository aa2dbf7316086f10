// Package emit asks each target's plugin for its entries, under the target's
// policies, and bridges what the client cannot express. It is not part of the
// Go API that mcpipe offers.
package emit

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Run is what the targets of one run share.
type Run struct {
	Pipeline *config.Pipeline
	// ID is the pipeline's, from the lock file.
	ID string
	// Executable is the absolute path of mcpipe.
	Executable string
	Resolver   resolve.Resolver
	Servers    []merge.Server
	// Skips, if set, reports whether a target is not given a server in this run.
	Skips func(target config.Target, server merge.Server) bool
	// Native asks for entries that work without mcpipe, whatever the targets say of bridges and gateways.
	Native bool
	// Rules is the team's policy, for the targets in managed scope.
	Rules []sdk.PolicyRule

	// inputUsers counts the servers that use each input id.
	inputUsers map[string]int
	// traits holds those of each server, by name.
	traits map[string]traits
}

// Emitter is the one call that this stage makes to a plugin.
type Emitter interface {
	Emit(context.Context, sdk.EmitRequest) (sdk.EmitResult, error)
}

// Input is a target block with its emitter.
type Input struct {
	Block       config.Target
	Emitter     Emitter
	Description sdk.Description
	Builtin     bool
	Settings    sdk.Settings
	// Servers, if not nil, stand in for those of the run.
	Servers []merge.Server
	// BridgeProfile, if set, is the profile that the target's bridges name.
	BridgeProfile string
	// Personal says that the servers are one person's, and not the team's.
	Personal bool
	// Diagnostics with an error say why there is no emitter.
	Diagnostics sdk.Diagnostics
}

// Target is a target block with what its emitter returned.
type Target struct {
	config.Target
	Description sdk.Description
	Settings    sdk.Settings
	// Personal is as in the input. The lock file does not record the files of such a target.
	Personal bool
	// Servers are those that the target chose its own from.
	Servers []merge.Server

	// Documents and Files have absolute paths.
	Documents []sdk.Document
	Files     []sdk.GeneratedFile
	// DisabledList has an absolute path too. It is nil if the client has none.
	DisabledList *sdk.DisabledList
	// SkillFolders are absolute. They and InstalledPackages are as in [sdk.EmitResult].
	SkillFolders      []string
	InstalledPackages []sdk.InstalledPackage
	// Bridged maps the servers that go through `mcpipe connect` to the reasons.
	Bridged map[string][]string
	// Lost maps the servers of a native run to how their entries differ from them.
	Lost map[string][]string
	// AlsoReadBy maps a server to the targets that should not get it, but read the file that it is in.
	AlsoReadBy map[string][]string
	// Given maps the name of each server that the plugin was given to its source.
	Given map[string]string
	// Sent holds those servers as the plugin got them: adapted, or as a bridge or the gateway.
	Sent map[string]sdk.Server
	// Diagnostics with an error mean that the target has failed.
	Diagnostics sdk.Diagnostics
}

// Failed reports whether the target's files are to stay as they are.
func (t *Target) Failed() bool { return t.Diagnostics.HasErrors() }

// Server returns the one of that name among Servers, or else the zero value.
func (t *Target) Server(name string) merge.Server {
	for i := range t.Servers {
		if t.Servers[i].Name == name {
			return t.Servers[i]
		}
	}
	return merge.Server{}
}

// Inline reports whether the target is written with resolved secrets.
func (t *Target) Inline() bool { return t.Secrets == config.SecretsInline }

// Emit returns one target for each input, in the same order. It changes nothing that it is given.
//
// The first call to an emitter shows its files and its gaps. A second call follows only if those change the request.
func (r Run) Emit(ctx context.Context, inputs []Input) []*Target {
	shared := r.with(r.Servers)
	jobs := make([]*job, len(inputs))
	for i, in := range inputs {
		target := &Target{Target: in.Block, Description: in.Description, Settings: in.Settings, Personal: in.Personal, Diagnostics: slices.Clone(in.Diagnostics)}
		target.Gateway = target.Gateway && !r.Native
		jobs[i] = &job{Target: target, emitter: in.Emitter, builtin: in.Builtin, run: shared, bridgeProfile: in.BridgeProfile}
		if in.Servers != nil {
			jobs[i].run = r.with(in.Servers)
		}
		target.Servers = jobs[i].run.Servers
	}
	inParallel(ctx, jobs, (*job).chooseServers)
	guessSharedExtras(jobs)
	inParallel(ctx, jobs, (*job).firstCall)
	reconcile(ctx, jobs)
	inParallel(ctx, jobs, (*job).lastCall)
	if r.Native {
		finishNative(jobs)
	}

	targets := make([]*Target, len(jobs))
	for i, j := range jobs {
		j.Diagnostics = append(j.Diagnostics, j.replyDiagnostics...)
		targets[i] = j.Target
	}
	return targets
}

// with returns a copy of the run for some servers.
func (r Run) with(servers []merge.Server) *Run {
	r.Servers = servers
	r.inputUsers = map[string]int{}
	r.traits = make(map[string]traits, len(servers))
	for _, server := range servers {
		r.traits[server.Name] = traitsOf(server.Server)
		for _, input := range server.Inputs {
			r.inputUsers[input.ID]++
		}
	}
	return &r
}

// inParallel takes one step in every job that has not failed.
func inParallel(ctx context.Context, jobs []*job, step func(*job, context.Context)) {
	var running sync.WaitGroup
	for _, j := range jobs {
		if !j.failed() {
			running.Go(func() { step(j, ctx) })
		}
	}
	running.Wait()
}

// promptID lengthens an input's id where another server uses it too, or one answer would go to both.
func (r *Run) promptID(server, id string) string {
	if r.inputUsers[id] > 1 {
		return server + "-" + id
	}
	return id
}

// EntryNames maps each server to the name under which the target's client knows it.
func (t *Target) EntryNames() map[string]string {
	names := map[string]string{}
	for _, document := range t.Documents {
		for _, entry := range document.Entries {
			if !entry.Auxiliary {
				names[entry.Server] = entry.Key.Name
			}
		}
	}
	return names
}
