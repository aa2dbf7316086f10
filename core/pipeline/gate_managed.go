package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/approval"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file holds the server behind a bridge or the gateway to the clients' managed lists, which see only mcpipe.

// managedClient is a client with its managed files on this machine.
type managedClient struct {
	managed.Client
	lists    *managed.Lists
	approved map[string]approval.Server
	// unreadable is set in place of the two.
	unreadable error
}

// readManaged returns the clients that have managed files. Without any, it costs a few failed calls to stat.
func (env Env) readManaged(root string) (clients []managedClient) {
	for _, client := range env.Managed {
		found := managedClient{Client: client}
		found.lists, found.unreadable = client.Read(env.Dirs.Home, root)
		if found.lists == nil && found.unreadable == nil {
			continue
		}
		if found.unreadable == nil {
			found.approved, found.unreadable = approval.Read(found.lists.Folder)
		}
		clients = append(clients, found)
	}
	return clients
}

// Access says how clients reach the servers.
type Access struct {
	// Gateway is false for a bridge. Target is the one that a gateway names, if any.
	Gateway bool
	Target  string
	// HTTP says that the gateway listens, so that any client may come.
	HTTP bool
}

// ManagedGate refuses the servers that a managed list forbids.
type ManagedGate struct {
	loaded  *Loaded
	clients []managedClient
	access  Access
}

func (env Env) managedGate(loaded *Loaded, access Access) ManagedGate {
	return ManagedGate{loaded: loaded, clients: env.readManaged(loaded.Config.Root), access: access}
}

// Guard reads this machine's managed files, and has them judge each start of the pipeline's servers after the policy.
func (env Env) Guard(loaded *Loaded, access Access) ManagedGate {
	gate := env.managedGate(loaded, access)
	policy := loaded.Resolver.Admit
	loaded.Resolver.Admit = func(declared, resolved sdk.Server) error {
		return cmp.Or(policy(declared, resolved), gate.admit(declared, resolved))
	}
	return gate
}

// Check refuses a server by today's variables. What a secret command decides is judged at the start.
func (g ManagedGate) Check(ctx context.Context, server sdk.Server) error {
	if len(g.clients) == 0 {
		return nil
	}
	resolved, complete := g.loaded.preview(ctx, server)
	if !complete && server.Builtin == "" { // a built-in has no later check
		return nil
	}
	return g.admit(server, resolved)
}

func (g ManagedGate) admit(declared, resolved sdk.Server) error {
	for _, client := range g.clients {
		if !g.binds(client, declared.Name) {
			continue
		}
		if client.unreadable != nil {
			failure := sdk.Failure(client.unreadable)
			failure.Code = codeManaged
			failure.Server = declared.Name
			failure.Summary = fmt.Sprintf("server %q is not started while a managed file of %s cannot be read: %s", declared.Name, client.Title, failure.Summary)
			failure.Remedy = cmp.Or(failure.Remedy, "Ask your administrator to correct the file.")
			return failure
		}
		runs := approval.Folders{Root: g.loaded.Resolver.Root, Home: g.loaded.Resolver.Home}.Of(declared)
		if verdict := client.judgeBridged(runs, asCompared(declared.Name, resolved)); verdict.Outcome != managed.Allowed {
			return client.refusal(declared.Name, verdict)
		}
	}
	return nil
}

// binds reports whether a client may be the one that asks. A bridge cannot tell who started it, and the
// pipeline is the user's to edit. So a client that gets no such server still counts, unless its lists keep this command out.
func (g ManagedGate) binds(client managedClient, name string) bool {
	targets := g.loaded.Config.Targets
	if g.access.HTTP || len(targets) == 0 {
		return true
	}
	if g.access.Target != "" {
		targets, _ = findTargets(g.loaded.Config, g.access.Target) // the gateway reports an unknown one
	}
	server, found := g.loaded.find(name)
	if slices.ContainsFunc(targets, func(t config.Target) bool { return t.Type == client.Name && (!found || server.GoesTo(t)) }) {
		return true
	}
	switch {
	case client.unreadable != nil:
		return false
	case g.access.Gateway:
		return client.lists.MayRun(programName, programName, "serve")
	}
	return client.lists.MayRun(name, programName, name)
}

const programName = "mcpipe"

// codeManaged marks what a managed file keeps from running.
const codeManaged = "managed-refused"

// judgeBridged allows what the client would start itself, and what the approvals beside its lists name.
func (c managedClient) judgeBridged(runs approval.Server, server managed.Server) managed.Verdict {
	verdict := c.lists.Judge(server)
	if approved, known := c.approved[server.Name]; known && approved.Equal(runs) && verdict.Outcome != managed.Denied {
		return managed.Verdict{}
	}
	// An administrator's own bridge entry, with no approvals beside it, does not say what runs. Only the lists do.
	leadsHere := func(d managed.Definition) bool {
		return managed.Runs(d.Command, programName, server.Name) || managed.Runs(d.Command, programName, "serve")
	}
	if c.approved == nil && verdict.Outcome != managed.Allowed && slices.ContainsFunc(c.lists.Defined, leadsHere) {
		listsAlone := *c.lists
		listsAlone.Exclusive = ""
		listsAlone.Defined = slices.DeleteFunc(slices.Clone(c.lists.Defined), leadsHere)
		return listsAlone.Judge(server)
	}
	return verdict
}

func (c managedClient) refusal(name string, verdict managed.Verdict) sdk.Diagnostic {
	refusal := sdk.Diagnostic{
		Severity: sdk.Error, Code: codeManaged, Server: name, File: verdict.File, Line: verdict.Line,
		Summary: fmt.Sprintf("mcpipe does not start server %q, as the managed files of %s do not allow what it runs", name, c.Title),
		Remedy:  fmt.Sprintf(`Ask your administrator to approve it in %s, which a target with scope = "managed" writes.`, approval.FileName),
	}
	if _, known := c.approved[name]; known {
		refusal.File = filepath.Join(c.lists.Folder, approval.FileName)
		refusal.Line = 0
		refusal.Summary = fmt.Sprintf("mcpipe does not start server %q, as it is not the one that the managed files of %s approve", name, c.Title)
		refusal.Remedy = "Go back to the approved command or URL, or have your administrator deploy the files again."
	}
	if verdict.Outcome == managed.Denied {
		refusal.File = verdict.File
		refusal.Line = verdict.Line
		refusal.Summary = fmt.Sprintf("mcpipe does not start server %q, as it is on the managed deny-list of %s", name, c.Title)
		refusal.Remedy = deniedRemedy
	}
	return refusal
}

const deniedRemedy = "Disable the server, or ask your administrator to remove that rule."

// preview fills in a server's command line or URL, and runs nothing. It is not complete if that takes a secret command.
func (l *Loaded) preview(ctx context.Context, server sdk.Server) (_ sdk.Server, complete bool) {
	complete = true
	target := sdk.Server{Name: server.Name, Command: server.Command, Args: server.Args, URL: server.URL, EnvFile: server.EnvFile, Inputs: server.Inputs}
	target = target.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		return value.MapParts(func(part sdk.Part) sdk.Value {
			if part.Kind != sdk.PartSecretCommand {
				return sdk.Value{part}
			}
			complete = false
			return sdk.Text(secret.Mask)
		})
	})
	resolved, err := l.Resolver.Server(ctx, target)
	return resolved, complete && err == nil
}

func asCompared(name string, resolved sdk.Server) managed.Server {
	server := managed.Server{Name: name, URL: resolved.URL.String()}
	if len(resolved.Command) > 0 {
		for _, word := range slices.Concat([]sdk.Value{resolved.Command}, resolved.Args) {
			server.Command = append(server.Command, word.String())
		}
	}
	return server
}
