package pipeline

import (
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/include"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/sdk"
)

// Loaded is a pipeline after merge. No plugin is running any more.
type Loaded struct {
	// Config is the pipeline file, with the sources of every layer and the targets that count.
	Config *config.Pipeline
	// Servers are sorted by name, the disabled ones among them and the refused ones not. Each has a transport.
	// They are this person's: the personal layer and the chosen Profile count.
	Servers []merge.Server
	Profile Profile
	// Diagnostics hold an error for each source that failed.
	Diagnostics sdk.Diagnostics
	// Files are those whose change could change the result, the pipeline first.
	Files []string
	// Lock is the lock file, with the pins of this load. To save it, call
	// Store.Hold before [Load], and then Lock.Save.
	Lock *state.Lock
	// Personal is to the personal layer what Lock is to the others.
	Personal state.Personal
	Store    state.Store
	Resolver resolve.Resolver

	layers layers
	views  map[view]gated
	// machine is this machine's state, with the source files of this load.
	machine  state.Machine
	owned    plan.Owned
	sources  plan.Sources
	packages []skills.Package
	refused  map[string]Refusal
	// configInvalid says that the pipeline file itself is wrong, so that nothing may be written.
	configInvalid bool
}

// Errors returns the diagnostics that are errors.
func (l *Loaded) Errors() sdk.Diagnostics {
	return slices.DeleteFunc(slices.Clone(l.Diagnostics), func(d sdk.Diagnostic) bool { return d.Severity != sdk.Error })
}

// Unusable returns a [*Stopped] if the pipeline has a mistake that keeps a run from writing anything.
func (l *Loaded) Unusable() error {
	if l.configInvalid {
		return &Stopped{Diagnostics: l.Diagnostics}
	}
	return nil
}

// Layers returns the files of the project that loaded, weakest first.
func (l *Loaded) Layers() []*config.Pipeline { return l.layers.configs() }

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
