package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/sdk"
)

// Dropped says which of a target's servers will not run because of this machine's managed files. Each warning is about one server.
func (r *Result) Dropped(ctx context.Context, env Env, target *emit.Target) (warnings sdk.Diagnostics) {
	gate := env.managedGate(r.Loaded, Access{})
	if len(gate.clients) == 0 || target.Failed() || target.IsManaged() {
		return nil
	}
	own := slices.IndexFunc(gate.clients, func(c managedClient) bool { return c.Name == target.Type })
	if own >= 0 && gate.clients[own].unreadable != nil {
		failure := sdk.Failure(gate.clients[own].unreadable)
		failure.Severity = sdk.Warning
		failure.Summary = fmt.Sprintf("%s: its managed file cannot be read, so no bridge starts: %s", target.ID, failure.Summary)
		return sdk.Diagnostics{failure}
	}
	if target.Gateway {
		gate.access = Access{Gateway: true, Target: target.ID}
	}
	names := target.EntryNames()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		entry := target.Sent[name]
		if entry.Disabled {
			continue
		}
		if own >= 0 {
			if warning, dropped := r.droppedOwn(ctx, gate.clients[own], target, names[name], entry); dropped {
				warnings = append(warnings, warning)
				continue
			}
		}
		for _, server := range target.Servers {
			isBehind := entry.Bridge != nil && (server.Name == name || target.Gateway) && !server.Disabled && server.GoesTo(target.Target)
			if !isBehind {
				continue
			}
			if err := gate.Check(ctx, server.Server); err != nil {
				refusal := sdk.Failure(err)
				refusal.Severity = sdk.Warning
				warnings = append(warnings, refusal)
			}
		}
	}
	return warnings
}

// DroppedForeign is [Result.Dropped] for the entries of each target's file that are not mcpipe's.
func (r *Result) DroppedForeign(ctx context.Context, env Env) map[*emit.Target]sdk.Diagnostics {
	warnings := map[*emit.Target]sdk.Diagnostics{}
	files := sync.OnceValue(func() []Unmanaged { return r.Unmanaged(ctx, env) }) // most machines have no lists
	for _, client := range env.managedGate(r.Loaded, Access{}).clients {
		for _, target := range r.Targets {
			if target.Type != client.Name || target.IsManaged() || client.unreadable != nil {
				continue
			}
			for _, entry := range r.foreignEntries(target, files()) {
				env.Secrets.Learn(entry)
				subject := fmt.Sprintf("the hand-written entry %q", entry.Name)
				if warning, dropped := r.droppedEntry(ctx, client, entry.Name, entry, subject, "remove the entry"); dropped {
					warnings[target] = append(warnings[target], warning)
				}
			}
		}
	}
	return warnings
}

// foreignEntries returns the enabled entries of a target's file that the run does not make mcpipe's.
func (r *Result) foreignEntries(target *emit.Target, files []Unmanaged) (entries []sdk.Server) {
	for _, file := range files {
		path := file.Target.Documents[0].Path
		if len(target.Documents) > 0 && target.Documents[0].Path == path && target.Settings.Scope == file.Target.Settings.Scope {
			written := r.plannedEntries(path)
			entries = slices.DeleteFunc(slices.Concat(file.Servers, file.OfSources), func(s sdk.Server) bool { return s.Disabled || written[s.Name] })
		}
	}
	return entries
}

// droppedOwn is droppedEntry for an entry that mcpipe writes.
func (r *Result) droppedOwn(ctx context.Context, client managedClient, target *emit.Target, name string, entry sdk.Server) (_ sdk.Diagnostic, dropped bool) {
	subject := fmt.Sprintf("server %q", entry.Name)
	switch {
	case target.Gateway:
		subject = "the gateway"
	case entry.Bridge != nil:
		subject = "the bridge of " + subject
	}
	warning, dropped := r.droppedEntry(ctx, client, name, entry, subject, "exclude it from this target")
	if target.Gateway {
		warning.Server = ""
	}
	if reasons := target.Bridged[entry.Name]; len(reasons) > 0 && strings.HasPrefix(warning.Remedy, askToAdd) {
		warning.Remedy += "\nA target with scope = \"managed\" writes that. The server is bridged because " + reasons[0] + "."
	}
	return warning, dropped
}

const askToAdd = "Ask your administrator to add: "

// droppedEntry says why a client will not start an entry, if it will not. orElse is the way to do without the entry.
func (r *Result) droppedEntry(ctx context.Context, client managedClient, name string, entry sdk.Server, subject, orElse string) (_ sdk.Diagnostic, dropped bool) {
	resolved, _ := r.preview(ctx, entry) // the run warns of a variable that is not set
	verdict := client.lists.Judge(asCompared(name, resolved))
	warning := sdk.Diagnostic{Severity: sdk.Warning, Code: codeManaged, Server: entry.Name, File: verdict.File, Line: verdict.Line}
	switch verdict.Outcome {
	case managed.Allowed:
		return warning, false
	case managed.Denied:
		warning.Summary = fmt.Sprintf("%s will drop %s, which is on its managed deny-list", client.Title, subject)
		warning.Remedy = deniedRemedy
	case managed.NotDefined:
		warning.Summary = fmt.Sprintf("%s will drop %s, as it loads only the administrator's servers", client.Title, subject)
		warning.Remedy = "Ask your administrator to add it, or " + orElse + "."
	case managed.Replaced:
		warning.Summary = fmt.Sprintf("%s will run the administrator's definition in place of %s", client.Title, subject)
		warning.Remedy = "Define it in the same way, or " + orElse + "."
	case managed.NotListed:
		warning.Summary = fmt.Sprintf("%s will drop %s, which is not on its managed allow-list", client.Title, subject)
		warning.Remedy = askToAdd + r.Resolver.Secrets.Hide(client.Item(asCompared(name, withPlainVariables(entry))))
	}
	return warning, true
}

// withPlainVariables spells each variable as ${NAME}, so that a remedy shows no value.
func withPlainVariables(server sdk.Server) sdk.Server {
	return server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		return value.MapParts(func(part sdk.Part) sdk.Value {
			if part.Kind != sdk.PartVariable {
				return sdk.Value{part}
			}
			if fallback := *cmp.Or(part.Default, new("")); fallback != "" {
				return sdk.Text("${" + part.Text + ":-" + fallback + "}")
			}
			return sdk.Text("${" + part.Text + "}")
		})
	})
}

// managedAdvice says each thing once, although several targets may have the same bridge.
func (r *Result) managedAdvice(ctx context.Context, env Env) (warnings sdk.Diagnostics) {
	foreign := r.DroppedForeign(ctx, env)
	for _, target := range r.Targets {
		for _, warning := range append(r.Dropped(ctx, env, target), foreign[target]...) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}
