package pipeline

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/sdk"
)

// emitted is what the emit stage returns.
type emitted struct {
	run emit.Run
	// targets are those to write. team holds them as they are without personal choices.
	targets, team []*emit.Target
	missed        map[*emit.Target][]Miss
	toIgnore      []string
}

// emitting is the emit stage at work.
type emitting struct {
	*Loaded
	run    emit.Run
	probed Probed
}

// emitStage asks each emitter for what the team gets, and then for what this person's choices change.
func emitStage(ctx context.Context, loaded *Loaded, inputs []emit.Input, selected *selection, probed Probed, native bool) (emitted, error) {
	executable, err := executablePath()
	if err != nil {
		return emitted{}, err
	}
	e := emitting{Loaded: loaded, probed: probed}
	e.run = emit.Run{Pipeline: loaded.Config, ID: loaded.Lock.ID, Executable: executable, Resolver: loaded.Resolver, Servers: e.servers(view{})}
	e.run.Native = native
	e.run.Skips = e.skipping(selected, probed.Skip)
	var notes sdk.Diagnostics
	e.run.Rules, notes = policy.ManagedRules(loaded.layers.policies(false), loaded.layers.outsideCache)
	team := e.emitTeam(ctx, inputs)
	if at := slices.IndexFunc(team, (*emit.Target).IsManaged); at >= 0 {
		team[at].Diagnostics = append(team[at].Diagnostics, notes...)
	}
	out := emitted{run: e.run, targets: team, team: team}
	if loaded.hasChoices() {
		e.run.Skips = e.skipping(selected, slices.Concat(probed.Skip, probed.SkipPersonal))
		out = e.emitPersonal(ctx, inputs, team)
	}
	selected.dropNeighboursGateways(slices.Concat(out.team, out.targets))
	return out, nil
}

// skipping returns the test for the servers that a target is not asked about.
func (e emitting) skipping(selected *selection, failed []string) func(config.Target, merge.Server) bool {
	return func(target config.Target, server merge.Server) bool {
		if selected.skips(target, server) {
			return true
		}
		// A gateway's entry and a generated file are written whole, so a skipped server would vanish from them.
		return slices.Contains(failed, server.Name) && !target.Gateway && !e.owned.Generates(target.ID, server.Name)
	}
}

func (e emitting) servers(v view) []merge.Server {
	return e.withProbedTransports(e.views[v].servers, e.probed.Transports)
}

// emitTeam emits the targets of the team's layers, which come first among the inputs.
func (e emitting) emitTeam(ctx context.Context, inputs []emit.Input) []*emit.Target {
	var team []emit.Input
	for _, in := range inputs {
		if in.Block.Layer.Personal {
			continue
		}
		in.BridgeProfile = in.Block.Profile
		if in.Block.Profile != "" {
			in.Servers = e.servers(teamView(in.Block))
		}
		if in.Block.Secrets == config.SecretsInline && e.hasChoices() {
			in.Servers = withPlaceholders(e.servers(teamView(in.Block)))
		}
		team = append(team, in)
	}
	return e.run.Emit(ctx, team)
}

// withPlaceholders is for a file with secrets, which is never committed. Of the team's version only the
// names of entries and fields are kept, so no secret command runs for a server that this person has off.
func withPlaceholders(servers []merge.Server) []merge.Server {
	for i, server := range servers {
		servers[i].Server = server.MapValues(func(field sdk.Field, _ string, value sdk.Value) sdk.Value {
			return value.MapParts(func(part sdk.Part) sdk.Value {
				isSecret := !slices.Contains([]sdk.PartKind{sdk.PartText, sdk.PartProjectRoot, sdk.PartHome, sdk.PartLocalPath}, part.Kind)
				if isSecret && field != sdk.FieldEnvFile && field != sdk.FieldHeadersHelper {
					return sdk.Text("https://placeholder.invalid")
				}
				return sdk.Value{part}
			})
		})
	}
	return servers
}
