package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/sdk"
)

// view names one list of merged servers. The zero value is the team's, which decides what is committed.
type view struct {
	// local says that the personal layer counts.
	local   bool
	profile string
}

// teamView is what a target gets when nobody has chosen anything.
func teamView(target config.Target) view { return view{profile: target.Profile} }

// personalView is what a target gets for a person who has chosen that profile.
func (l layers) personalView(target config.Target, chosen string) view {
	return view{local: l.local != nil, profile: cmp.Or(target.Profile, chosen)}
}

// gated is a view's servers after the gate.
type gated struct {
	servers []merge.Server
	refused map[string]Refusal
}

// ungated is the merge of some layers, with what the gate needs to know of them.
type ungated struct {
	servers  []merge.Server
	sources  normalized
	refusals []Refusal
}

// views merges the layers, and returns every list of servers that a command may need.
func (m *merger) views() map[view]gated {
	bases := map[bool]ungated{}
	team := m.merge(m.layers.team, nil)
	bases[false] = ungated{team, m.sources, m.refusals}
	if m.layers.local != nil {
		personal := m.merge(m.layers.local, team)
		bases[true] = ungated{personal, m.sources, m.refusals}
	}

	wanted := []view{{}, m.layers.personalView(config.Target{}, m.profile.Name)}
	for _, target := range m.config.Targets {
		wanted = append(wanted, m.layers.personalView(target, m.profile.Name), m.layers.personalView(target, m.layers.rememberedProfile()))
		if !target.Layer.Personal {
			wanted = append(wanted, teamView(target))
		}
	}
	views := map[view]gated{}
	for _, v := range wanted {
		if _, done := views[v]; !done {
			views[v] = m.finish(bases[v.local], v)
		}
	}
	return views
}

// finish applies a view's profile, and passes its servers through the gate.
func (m *merger) finish(base ungated, v view) gated {
	servers := base.servers
	var aboutProfile sdk.Diagnostics
	if v.profile != "" {
		servers, aboutProfile = merge.WithProfile(servers, m.layers.profiles(v.local)[v.profile], len(base.sources.Failed) > 0)
	}
	transports := map[string]state.Transport{}
	maps.Copy(transports, m.last.lock.Transports)
	if v.local {
		maps.Copy(transports, m.layers.personal.Transports)
	}
	servers = withGuessedTransports(servers, transports)
	m.maskSecrets(servers)
	aboutNames := m.checkNames(servers)

	gate := &Loaded{Servers: servers, owned: m.last.owned}
	gate.refuse(slices.Concat(base.refusals, refusalsOf(aboutNames, "its definition is invalid"), refusalsOf(aboutProfile, "its override failed"))...)
	gate.refuseLost(base.sources)
	gate.refuse(m.withoutWholeProfile(v, gate.Servers)...)
	m.applyPolicy(gate, v)
	gate.refuse(m.withoutWholePolicy(v, gate.Servers)...)
	m.addOnce(slices.Concat(aboutProfile, aboutNames, gate.Diagnostics))
	return gated{gate.Servers, gate.refused}
}

// addOnce adds the diagnostics that no earlier view gave.
func (m *merger) addOnce(diagnostics sdk.Diagnostics) {
	said := map[sdk.Diagnostic]bool{}
	for _, diagnostic := range m.diagnostics {
		said[diagnostic] = true
	}
	m.diagnostics = append(m.diagnostics, slices.DeleteFunc(diagnostics, func(d sdk.Diagnostic) bool { return said[d] })...)
}

// isTeams reports whether a view decides what is committed.
func (l *Loaded) isTeams(v view) bool {
	return v == view{} || slices.ContainsFunc(l.Config.Targets, func(t config.Target) bool { return !t.Layer.Personal && teamView(t) == v })
}

// teamSources leaves out the failures of the personal layer's sources.
func (l *Loaded) teamSources() plan.Sources {
	sources := l.sources
	sources.Failed = slices.DeleteFunc(slices.Clone(sources.Failed), isPersonalSource)
	return sources
}

// TeamServers returns the servers as they are without the personal layer and without a profile.
func (l *Loaded) TeamServers() []merge.Server { return l.views[view{}].servers }

// ServersFor returns [Loaded.Servers], or for a target that has its own profile, the servers under that one.
func (l *Loaded) ServersFor(target config.Target) []merge.Server {
	return l.views[l.layers.personalView(target, l.Profile.Name)].servers
}

// hasChoices reports whether a person has a layer of their own, or has chosen a profile.
func (l *Loaded) hasChoices() bool { return l.layers.local != nil || l.Profile.Name != "" }
