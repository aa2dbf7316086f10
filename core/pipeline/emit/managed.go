package emit

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/approval"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/identity"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file is for targets in managed scope, whose files go to other people's machines and hold in every folder there.

// isPortable reports whether the target's files must be the same whoever writes them.
func (j *job) isPortable() bool { return j.Settings.Scope == sdk.ScopeProject || j.IsManaged() }

func (j *job) folders() approval.Folders {
	return approval.Folders{Root: j.Settings.ProjectRoot, Home: j.Settings.Home}
}

// approves reports whether a managed target may have a server, and says why if it may not.
func (j *job) approves(server *merge.Server) bool {
	switch {
	case server.Disabled:
	case server.CheckedAtStart || j.isOpen(server.Server):
		j.report(sdk.Warning, server.Name, fmt.Sprintf("server %q is not approved: a reference or a secret decides what it runs, so a user could run anything", server.Name),
			"Write its program, package or host as plain text.")
	case !j.Gateway && !j.mayBridge(server) && j.needsProject(server.Server):
		severity := sdk.Warning
		if j.Unsupported == config.UnsupportedError {
			severity = sdk.Error
		}
		j.report(severity, server.Name, fmt.Sprintf("server %q is left out: %s", server.Name, pathGap),
			"Only a bridge can start it. Allow one, or give the server a path that holds on every machine.")
	default:
		return true
	}
	return false
}

// isOpen reports whether a reference decides what a server runs. A literal secret counts, as the files cannot hold it.
func (j *job) isOpen(server sdk.Server) bool {
	server = secret.Replace(server, func(literal secret.Literal) sdk.Value { return sdk.Variable(literal.Name) })
	return identity.Of(server, identity.Folders(j.folders())).Open
}

const pathGap = "a managed file cannot name a path in the project or on this machine"

// bridgesForManaged reports whether a server needs a bridge because of a managed file.
// A project's entry follows, as the client drops one that is not as its lists say.
func (j *job) bridgesForManaged(server *merge.Server) bool {
	isManagedBy := func(t config.Target) bool { return t.IsManaged() && t.Type == j.Type && server.GoesTo(t) }
	return j.isPortable() && slices.ContainsFunc(j.run.Pipeline.Targets, isManagedBy) && j.mayBridge(server) && j.needsProject(server.Server)
}

// needsProject goes by the text alone, so that a build's output does not change the answer.
// In a managed file, ./server would approve a file of that name in any folder.
func (j *job) needsProject(server sdk.Server) (needs bool) {
	server.VisitValues(func(field sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			needs = needs || part.Kind == sdk.PartProjectRoot || part.Kind == sdk.PartLocalPath || part.Kind == sdk.PartText && j.folders().In(part.Text)
		}
		if field == sdk.FieldCommand || field == sdk.FieldArgs {
			needs = needs || value[0].Kind == sdk.PartText && isRelativePath(value[0].Text, field == sdk.FieldCommand)
		}
	})
	// A script need not look like a path, as in `node tools/server`.
	hasScriptInProject := func(a identity.Artifact) bool {
		return a.Script != "" && relpath.Below(j.Settings.ProjectRoot, a.Script)
	}
	return needs || slices.ContainsFunc(identity.Of(server, identity.Folders(j.folders())).Runs, hasScriptInProject)
}

func isRelativePath(word string, isProgram bool) bool {
	if _, assigned, found := strings.Cut(word, "="); found && strings.HasPrefix(word, "-") {
		word = assigned
	}
	word = strings.ReplaceAll(word, `\`, "/")
	if strings.HasPrefix(word, "/") || strings.HasPrefix(word, "@") || strings.Contains(word, ":") {
		return false
	}
	if isProgram {
		return strings.Contains(word, "/")
	}
	scripts := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".php", ".sh", ".ps1", ".jar", ".dll", ".go", ".csproj"}
	return strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") || slices.Contains(scripts, path.Ext(word))
}

// isTeamsProject reports whether a target writes a project's file that is the same for everyone.
func isTeamsProject(target config.Target) bool {
	return !target.Layer.Personal && target.Paths != config.PathsAbsolute && (target.Scope == "" || target.Scope == sdk.ScopeProject)
}

func (j *job) withProfile(profile string) *job {
	other := *j
	other.bridgeProfile = profile
	return &other
}

// managedGateway is the project's own, if the client has one there: its lists may hold only one command for the name.
func (j *job) managedGateway() sdk.Server {
	for _, target := range j.run.Pipeline.Targets {
		if isTeamsProject(target) && target.Type == j.Type && target.Gateway {
			return j.withProfile(target.Profile).gatewayOf(target.ID)
		}
	}
	return j.gatewayOf(j.ID)
}

// projectEntries returns the bridges and gateways that the client may find in the project's files in place of this target's entries.
func (j *job) projectEntries(ctx context.Context) (entries []sdk.Server) {
	if j.run.Native {
		return nil
	}
	for _, target := range j.run.Pipeline.Targets {
		shares := slices.Contains(j.Description.SharesFileWith, target.Type)
		if !isTeamsProject(target) || target.Type != j.Type && !shares {
			continue
		}
		project := j.withProfile(target.Profile)
		if target.Gateway {
			entries = append(entries, project.gatewayOf(target.ID))
			continue
		}
		// Clients that share a file need a bridge if either does.
		for _, server := range j.wanted {
			if server.GoesTo(target) && !j.Gateway && (shares || j.Bridged[server.Name] != nil) {
				entries = append(entries, project.bridge(ctx, server))
			}
		}
	}
	return entries
}

// finishManaged adds the file by which a bridge knows what is approved.
func (j *job) finishManaged() {
	if j.run.Native {
		return
	}
	servers := make([]sdk.Server, len(j.wanted))
	for i, server := range j.wanted {
		servers[i] = server.Server
	}
	j.Documents = append(j.Documents, j.folders().Document(j.Path, servers))
	if len(j.Bridged) == 0 && !j.Gateway {
		return
	}
	if !strings.HasSuffix(j.run.Pipeline.Path, ".hcl") {
		j.report(sdk.Error, "", "its bridges could find the pipeline only by its path on this machine", "Give the pipeline a name that ends in .hcl.")
		return
	}
	j.report(sdk.Note, "", "its bridges need mcpipe and a checkout of this pipeline on each machine", "Deploy "+approval.FileName+" with the other files.")
}
