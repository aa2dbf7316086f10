package emit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// job is a target while it is being emitted.
type job struct {
	*Target
	emitter       Emitter
	builtin       bool
	run           *Run
	bridgeProfile string

	// wanted holds the servers that the target gets. adapted has each of them as its policies left it.
	wanted  []*merge.Server
	adapted map[string]*sdk.Server
	// ownExtra holds each server's extra fields for this client.
	ownExtra map[string]json.RawMessage
	// untimed holds the bridges that were tried with a timeout, and are better without.
	untimed map[string]bool
	// gaps holds those that `unsupported` has not been applied to yet.
	gaps []sdk.Gap
	// stale says that the request has changed since the last call.
	stale bool

	// Each call replaces these.
	replyGaps        []sdk.Gap
	replyDiagnostics sdk.Diagnostics
}

func (j *job) failed() bool { return j.Failed() || j.replyDiagnostics.HasErrors() }

func (j *job) absolutePaths() bool {
	return j.Paths == config.PathsAbsolute || !j.isPortable()
}

// diagnostic points at the target's block. server may be empty.
func (j *job) diagnostic(severity sdk.Severity, server, summary, remedy string) sdk.Diagnostic {
	d := j.Diagnostic(severity, j.ID+": "+summary, remedy)
	d.Server = server
	return d
}

func (j *job) report(severity sdk.Severity, server, summary, remedy string) {
	j.Diagnostics = append(j.Diagnostics, j.diagnostic(severity, server, summary, remedy))
}

// chooseServers adapts the target's servers, and bridges those that need it whatever the client can do.
func (j *job) chooseServers(ctx context.Context) {
	j.Bridged = map[string][]string{}
	j.AlsoReadBy = map[string][]string{}
	j.Lost = map[string][]string{}
	j.adapted = map[string]*sdk.Server{}
	j.ownExtra = map[string]json.RawMessage{}
	for i := range j.run.Servers {
		server := &j.run.Servers[i]
		skipped := j.run.Skips != nil && j.run.Skips(j.Target.Target, *server)
		if skipped || !server.GoesTo(j.Target.Target) || j.Gateway && server.Disabled {
			continue
		}
		if j.IsManaged() && !j.approves(server) {
			continue
		}
		if j.run.Native && server.Transport == sdk.Builtin {
			if !server.Disabled {
				j.Lost[server.Name] = []string{"it runs inside mcpipe"}
			}
			continue
		}
		j.wanted = append(j.wanted, server)
		if j.Gateway {
			continue
		}
		gaps := j.adapt(ctx, server)
		if len(gaps) > 0 && !server.Disabled && j.mayBridge(server) {
			j.Bridged[server.Name] = gapReasons(server, gaps)
		} else {
			j.gaps = append(j.gaps, gaps...)
		}
	}
}

// firstCall learns the target's files and gaps, and decides what to do about them.
func (j *job) firstCall(ctx context.Context) {
	j.call(ctx)
	if j.failed() || j.Gateway {
		return
	}
	j.dropServersFromOwnFile()
	if j.run.Native {
		j.approximate(ctx)
	}
	j.applyUnsupported(append(j.gaps, j.replyGaps...))
}

// lastCall asks again if the request has changed, and warns of gaps in the bridges themselves.
func (j *job) lastCall(ctx context.Context) {
	if j.stale {
		j.call(ctx)
	}
	if j.Description.Timeouts == nil {
		j.tryWithoutTimeouts(ctx)
	}
	if j.IsManaged() && !j.failed() {
		j.finishManaged()
	}
	for _, gap := range j.replyGaps {
		if j.Gateway || j.Bridged[gap.Server] != nil {
			summary := fmt.Sprintf("no entry for server %q can be exact: %s", gap.Server, gap.Reason)
			j.replyDiagnostics = append(j.replyDiagnostics, j.diagnostic(sdk.Warning, gap.Server, summary,
				`Give the server an env_file, which the bridge reads itself, or set secrets = "inline" on the target.`))
		}
	}
}

// tryWithoutTimeouts is for an emitter that does not describe its timeouts.
// A bridge goes without one where that leaves it with fewer gaps.
func (j *job) tryWithoutTimeouts(ctx context.Context) {
	before := gapsByServer(j.replyGaps)
	j.untimed = map[string]bool{}
	for _, server := range j.wanted {
		if j.Bridged[server.Name] != nil && server.Timeout > 0 && before[server.Name] != nil {
			j.untimed[server.Name] = true
		}
	}
	tried := len(j.untimed)
	if tried == 0 {
		return
	}
	j.call(ctx)
	after := gapsByServer(j.replyGaps)
	maps.DeleteFunc(j.untimed, func(name string, _ bool) bool { return len(after[name]) == len(before[name]) })
	if len(j.untimed) < tried {
		j.call(ctx)
	}
}

// dropServersFromOwnFile drops the servers that a source read from this target's own file.
func (j *job) dropServersFromOwnFile() {
	isOwn := map[string]bool{"": false}
	inOwnFile := func(server merge.Server) bool {
		file := server.Origin.File
		if _, known := isOwn[file]; !known {
			isOwn[file] = slices.ContainsFunc(j.Documents, func(d sdk.Document) bool { return safefile.Real(d.Path) == safefile.Real(file) })
		}
		return isOwn[file]
	}
	j.drop(func(server *merge.Server) bool {
		own := inOwnFile(*server)
		if !own && !slices.ContainsFunc(server.Replaced, inOwnFile) {
			return false
		}
		if !own && config.IsOwn(server.Source) && j.fileHasAsWanted(server.Name) {
			return false // it is ours, and a merge left it out of the lock file
		}
		if !own && len(server.Supersedes) == 0 || len(server.Overrides) > 0 {
			j.report(sdk.Warning, server.Name, fmt.Sprintf("the file has its own entry for server %q, which stays as it is", server.Name),
				"This file is a source too. To have the pipeline's definition there, move the entry out of it.")
		}
		return true
	})
}

// fileHasAsWanted reports whether the target's file already has a server's entry as the emitter returned it.
func (j *job) fileHasAsWanted(server string) bool {
	for _, document := range j.Documents {
		at := slices.IndexFunc(document.Entries, func(entry sdk.Entry) bool { return entry.Server == server && !entry.Auxiliary })
		if at < 0 {
			continue
		}
		entry := document.Entries[at]
		data, _ := depend.ReadFile(document.Path) // a source has just read it
		file, err := edit.Open(document.Path, data, document.Format)
		if err != nil {
			return false
		}
		present, _, _ := file.Entry(entry.Key)
		return jsonobject.Equal(present, entry.Value) || jsonobject.Equal(present, entry.SameAs)
	}
	return false
}

func (j *job) drop(unwanted func(*merge.Server) bool) {
	j.wanted = slices.DeleteFunc(j.wanted, func(server *merge.Server) bool {
		if !unwanted(server) {
			return false
		}
		delete(j.adapted, server.Name)
		delete(j.Bridged, server.Name)
		j.stale = true
		return true
	})
}

// call asks the emitter for the wanted servers' entries.
func (j *job) call(ctx context.Context) {
	servers := j.serversToSend(ctx)
	j.Sent = make(map[string]sdk.Server, len(servers))
	for _, server := range servers {
		j.Sent[server.Name] = server
	}
	request := sdk.EmitRequest{Settings: j.Settings, Servers: servers, Targets: j.targetTypes()}
	if j.IsManaged() {
		request.Rules = j.run.Rules
		request.AlsoAllowed = j.projectEntries(ctx)
	}
	result, err := j.emitter.Emit(ctx, request)
	if err != nil {
		result.Diagnostics = sdk.Diagnostics{sdk.Failure(err)}
	}
	j.stale = false
	j.Documents = result.Documents
	j.Files = result.Files
	j.DisabledList = result.DisabledList
	j.SkillFolders = result.SkillFolders
	j.InstalledPackages = result.InstalledPackages
	j.replyGaps = result.Gaps
	j.replyDiagnostics = nil
	block := j.Diagnostic("", "", "")
	for _, d := range result.Diagnostics {
		if d.File == "" {
			d.File, d.Line = block.File, block.Line
		}
		j.replyDiagnostics = append(j.replyDiagnostics, d)
	}
	if !j.failed() {
		j.checkReply()
		j.checkCaveats(result.Caveats)
	}
}

// targetTypes leaves out one person's targets, on which a team's file must not depend, and those in managed scope, which write no project's file.
func (j *job) targetTypes() []string {
	var types []string
	for _, target := range j.run.Pipeline.Targets {
		if !target.IsManaged() && (!target.Layer.Personal || j.Layer.Personal) {
			types = append(types, target.Type)
		}
	}
	return types
}

// serversToSend also records them in Given.
func (j *job) serversToSend(ctx context.Context) []sdk.Server {
	if j.Gateway {
		j.Given = map[string]string{GatewayName: config.OwnSource}
		return []sdk.Server{j.gateway(ctx)}
	}
	j.Given = make(map[string]string, len(j.wanted))
	servers := make([]sdk.Server, len(j.wanted))
	for i, server := range j.wanted {
		j.Given[server.Name] = server.Source
		if j.Bridged[server.Name] != nil {
			servers[i] = j.bridge(ctx, server)
		} else {
			servers[i] = *j.adapted[server.Name]
		}
	}
	return servers
}
