package emit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file is for a run with [Run.Native], whose entries must work without mcpipe.

// secretsAsVariables puts a variable in place of each reference that only mcpipe can fill in, and returns what that changes.
func secretsAsVariables(server sdk.Server, commandsToo bool) (_ sdk.Server, changes []string) {
	server = server.MapValues(func(field sdk.Field, key string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			name, stored := part.StoredSecret()
			if !stored && (!commandsToo || part.Kind != sdk.PartSecretCommand) {
				continue
			}
			variable := resolve.VariableName(name)
			switch {
			case field == sdk.FieldEnv && len(value) == 1 && key == resolve.VariableName(key):
				variable = key // some clients pass a variable on only under its own name
			case !stored:
				variable = resolve.VariableName(server.Name, cmp.Or(key, string(field)))
			}
			value[i] = sdk.Variable(variable)[0]
			changes = append(changes, fmt.Sprintf("the entry reads the variable %s in place of %s", variable, part))
		}
		return value
	})
	return server, changes
}

// approximate tries other ways to say what the client cannot take as it is.
func (j *job) approximate(ctx context.Context) {
	j.tryInstead(ctx, func(server sdk.Server) (sdk.Server, []string) { return secretsAsVariables(server, true) })
	j.tryInstead(ctx, j.envFileAsVariables)
	j.tryInstead(ctx, j.withAbsolutePaths)
}

// tryInstead changes the servers that have gaps, and keeps each change that closes one of them.
func (j *job) tryInstead(ctx context.Context, change func(sdk.Server) (sdk.Server, []string)) {
	before := gapsByServer(j.replyGaps)
	originals := map[string]*sdk.Server{}
	costs := map[string][]string{}
	for name, server := range j.adapted {
		if before[name] == nil || server.Disabled {
			continue
		}
		if changed, cost := change(*server); cost != nil {
			originals[name] = server
			costs[name] = cost
			j.adapted[name] = &changed
		}
	}
	if len(originals) == 0 {
		return
	}
	j.call(ctx)
	after := gapsByServer(j.replyGaps)
	for name, original := range originals {
		closed := func(gap sdk.Gap) bool { return !slices.Contains(after[name], gap) }
		if !slices.ContainsFunc(before[name], closed) {
			j.adapted[name] = original
			j.stale = true
			continue
		}
		for _, cost := range costs[name] {
			j.gaps = append(j.gaps, sdk.Gap{Server: name, Reason: cost})
		}
	}
	if j.stale {
		j.call(ctx)
	}
}

func (j *job) envFileAsVariables(server sdk.Server) (sdk.Server, []string) {
	values, _ := j.run.Resolver.EnvFile(server) // the gap stays for one that cannot be read
	if len(values) == 0 {
		return server, nil
	}
	names := slices.Sorted(maps.Keys(values))
	server.EnvFile = nil
	if server.Transport == sdk.Stdio {
		env := map[string]sdk.Value{}
		for _, name := range names {
			env[name] = sdk.Variable(name)
		}
		maps.Copy(env, server.Env)
		server.Env = env
	}
	return server, []string{"its env_file is not read, so the client's environment must have " + strings.Join(names, ", ")}
}

func (j *job) withAbsolutePaths(server sdk.Server) (sdk.Server, []string) {
	if j.IsManaged() || !slices.ContainsFunc(server.References(), isPath) {
		return server, nil
	}
	return j.spellPaths(server, true), []string{"the entry holds a path of this machine"}
}

// recordLoss notes how a native entry differs from its server.
func (j *job) recordLoss(server *merge.Server, gaps []sdk.Gap) {
	for _, gap := range gaps {
		reason := gap.Reason
		if gap.LosesToolFilter {
			reason += ", so every tool is offered"
		}
		if !slices.Contains(j.Lost[server.Name], reason) {
			j.Lost[server.Name] = append(j.Lost[server.Name], reason)
		}
	}
}

// finishNative gives the targets of a shared file one entry for each server, since no bridge can settle their differences.
// It is that of the target that loses least. It also notes the servers that got no entry.
func finishNative(jobs []*job) {
	for _, group := range sharedFiles(jobs) {
		for _, w := range group {
			for _, document := range w.Documents {
				for i, entry := range document.Entries {
					if !entry.Auxiliary {
						document.Entries[i] = bestEntry(group, entry)
					}
				}
			}
		}
	}
	for _, j := range jobs {
		for name := range j.Lost {
			if j.leftOut(name) {
				j.Lost[name] = append(j.Lost[name], "it is left out")
			}
		}
	}
}

func bestEntry(group []writer, own sdk.Entry) sdk.Entry {
	best := own
	fewest := math.MaxInt
	for _, w := range group {
		entry, has := w.entries[own.Server]
		if has && slices.Equal(entry.Key.Parent, own.Key.Parent) && len(w.Lost[own.Server]) < fewest {
			best = entry
			fewest = len(w.Lost[own.Server])
		}
	}
	return best
}

// lossWarnings names what each target's servers lose.
func (r *Run) lossWarnings(targets []*Target) (warnings sdk.Diagnostics) {
	for _, server := range r.Servers {
		for _, t := range targets {
			if reasons := t.Lost[server.Name]; reasons != nil {
				warnings = append(warnings, sdk.Diagnostic{
					Severity: sdk.Warning, Server: server.Name,
					Summary: fmt.Sprintf("without mcpipe, server %q differs in %s: %s", server.Name, t.ID, strings.Join(reasons, "; ")),
				})
			}
		}
	}
	return warnings
}
