package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Notes says which servers are bridged in these targets, and which inputs became variables.
// A bridge needs no action, so it is named only if the run changes that server's entries.
func (r *Run) Notes(targets []*Target, changed func(server string) bool) sdk.Diagnostics {
	return slices.Concat(r.bridgeNotes(targets, changed), r.inputNotes(targets), r.lossWarnings(targets))
}

// bridgeNotes gives one note for the servers that are bridged alike, with each target's first reason.
func (r *Run) bridgeNotes(targets []*Target, changed func(server string) bool) sdk.Diagnostics {
	type how struct{ targets, reasons string }
	var order []how
	servers := map[how][]string{}
	for _, server := range r.Servers {
		var ids, reasons []string
		for _, t := range targets {
			why := t.Bridged[server.Name]
			if why == nil || t.Failed() {
				continue
			}
			ids = append(ids, t.ID)
			if !slices.Contains(reasons, why[0]) {
				reasons = append(reasons, why[0])
			}
		}
		if ids == nil || !changed(server.Name) {
			continue
		}
		key := how{strings.Join(ids, ", "), strings.Join(reasons, "; ")}
		if servers[key] == nil {
			order = append(order, key)
		}
		servers[key] = append(servers[key], server.Name)
	}
	notes := make(sdk.Diagnostics, len(order))
	for i, key := range order {
		notes[i] = sdk.Diagnostic{Severity: sdk.Note, Server: only(servers[key]), Summary: fmt.Sprintf("%s bridged in %s: %s", Subject(servers[key]), key.targets, key.reasons)}
	}
	return notes
}

// inputNotes says which variables stand in for prompted inputs.
func (r *Run) inputNotes(targets []*Target) sdk.Diagnostics {
	var notes sdk.Diagnostics
	users := map[string]string{}
	for _, server := range r.Servers {
		cannotPrompt := func(t *Target) bool {
			return !t.Failed() && !t.Description.PromptsInputs && server.GoesTo(t.Target)
		}
		if server.Disabled || len(server.Inputs) == 0 || !slices.ContainsFunc(targets, cannotPrompt) {
			continue
		}
		for _, input := range server.Inputs {
			user := fmt.Sprintf("the input %q of server %q", input.ID, server.Name)
			variable := resolve.InputVariable(server.Server, input.ID).Text
			note := sdk.Diagnostic{Severity: sdk.Note, Server: server.Name, Summary: "where a client cannot prompt, " + user + " is the variable " + variable}
			if other, taken := users[variable]; taken {
				note.Severity = sdk.Warning
				note.Summary += ", and so is " + other
				note.Remedy = "Both get the same value. Rename one of the servers or inputs."
			}
			users[variable] = user
			notes = append(notes, note)
		}
	}
	return notes
}

// only returns the name if there is just one. A diagnostic about several servers carries none.
func only(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return ""
}

// Subject begins a sentence about some servers: `server "a" is`, or `servers "a", "b" are`.
func Subject(names []string) string {
	const most = 8
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%q", names[i])
	}
	switch {
	case len(names) == 1:
		return "server " + quoted[0] + " is"
	case len(names) > most:
		return fmt.Sprintf("servers %s and %d more are", strings.Join(quoted, ", "), len(names)-most)
	}
	return "servers " + strings.Join(quoted, ", ") + " are"
}
