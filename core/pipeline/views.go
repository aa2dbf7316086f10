package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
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

// rememberedProfile is the one that a bridge finds when its entry names none.
func (l layers) rememberedProfile() string {
	if _, exists := l.profiles(true)[l.personal.Profile]; !exists {
		return ""
	}
	return l.personal.Profile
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

// Layers returns the files of the project that loaded, weakest first.
func (l *Loaded) Layers() []*config.Pipeline { return l.layers.configs() }

// Profiles returns the profiles of all layers, by name.
func (l *Loaded) Profiles() map[string]config.Profile { return l.layers.profiles(true) }

// hasChoices reports whether a person has a layer of their own, or has chosen a profile.
func (l *Loaded) hasChoices() bool { return l.layers.local != nil || l.Profile.Name != "" }

// Includes names the includes of all layers, nested ones as "outer/inner".
func (l *Loaded) Includes() (names []string) {
	for _, file := range l.layers.all() {
		if file.Name != "" {
			names = append(names, file.Name)
		}
	}
	return names
}

// FailedIncludes names those that did not load. What their files hold is unknown.
func (l *Loaded) FailedIncludes() (names []string) {
	for _, file := range l.layers.all() {
		if file.Config == nil {
			names = append(names, file.Name)
		}
	}
	return names
}

// RewrittenIncludes returns the unpinned ones whose new commits do not descend from their old pins.
func (l *Loaded) RewrittenIncludes() []*include.File {
	return slices.DeleteFunc(l.layers.all(), func(file *include.File) bool { return !file.Rewritten || file.Config == nil })
}

// AnySourceFailed reports whether some servers may be missing.
func (l *Loaded) AnySourceFailed() bool { return len(l.sources.Failed) > 0 }

// SourceFailed reports whether the source with this ID has failed, or the include that it is in.
func (l *Loaded) SourceFailed(id string) bool {
	return slices.Contains(l.sources.Failed, id) || len(l.sources.Failed) > 0 && !slices.Contains(l.sources.IDs, id)
}

// Unusable returns a [*Stopped] if the pipeline has a mistake that keeps a run from writing anything.
func (l *Loaded) Unusable() error {
	if l.configInvalid {
		return &Stopped{Diagnostics: l.Diagnostics}
	}
	return nil
}
