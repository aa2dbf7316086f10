package emit

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpipe/mcpipe/core/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// prepared is a server with what every target needs to know of it.
type prepared struct {
	*merge.Server
	hasSecret bool
}

// Emit fills in the targets, side by side. It returns what concerns them all.
func (r *Run) Emit(ctx context.Context, targets []*Target) sdk.Diagnostics {
	servers := r.prepare()
	var running sync.WaitGroup
	for _, target := range targets {
		if target.run = r; !target.Failed() {
			running.Go(func() { target.emit(ctx, servers) })
		}
	}
	running.Wait()
	reconcile(ctx, targets)
	for _, target := range targets {
		target.finish()
	}
	return r.inputNotes(targets)
}

func (r *Run) prepare() []prepared {
	sources := map[string][]string{}
	for _, server := range r.Servers {
		for _, input := range server.Inputs {
			if !slices.Contains(sources[input.ID], server.Source) {
				sources[input.ID] = append(sources[input.ID], server.Source)
			}
		}
	}
	r.inputSources = sources
	servers := make([]prepared, len(r.Servers))
	for i := range r.Servers {
		servers[i] = prepared{Server: &r.Servers[i], hasSecret: len(secret.Find(r.Servers[i].Server)) > 0}
	}
	return servers
}

// promptID lengthens an input's id where another source uses it too, or one answer would go to both.
func (r *Run) promptID(server, id string) string {
	if len(r.inputSources[id]) > 1 {
		return server + "-" + id
	}
	return id
}

// inputNotes says which variables stand in for prompted inputs.
func (r *Run) inputNotes(targets []*Target) sdk.Diagnostics {
	var notes sdk.Diagnostics
	for _, server := range r.Servers {
		cannotPrompt := func(t *Target) bool {
			return !t.Failed() && !t.Plugin.Description.PromptsInputs && server.GoesTo(t.Target)
		}
		if server.Disabled || len(server.Inputs) == 0 || !slices.ContainsFunc(targets, cannotPrompt) {
			continue
		}
		for _, input := range server.Inputs {
			notes = append(notes, sdk.Diagnostic{Severity: sdk.Note, Summary: fmt.Sprintf(
				"where a client cannot prompt, the input %q of server %q is the variable %s",
				input.ID, server.Name, resolve.InputVariable(server.Server, input.ID).Text)})
		}
	}
	return notes
}
