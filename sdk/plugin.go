package sdk

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcpipe/mcpipe/internal/depend"
)

// Plugin is what a [Loader] and an [Emitter] have in common.
type Plugin interface {
	Describe() Description
}

// Kind tells loaders from emitters.
type Kind string

// The kinds of plugin.
const (
	KindLoader  Kind = "loader"
	KindEmitter Kind = "emitter"
)

// The scopes that every client may have. A plugin may describe others.
const (
	ScopeProject = "project"
	ScopeUser    = "user"
)

// Description is what mcpipe learns about a plugin before it uses it.
type Description struct {
	// Kind is filled in by [Serve], unless the plugin is both a Loader and an Emitter.
	Kind    Kind
	Name    string
	Version string
	Summary string
	// Options are the attributes that its block takes, beside those of every source or target.
	Options []Option
	// Env names the environment variables that it needs. "*" asks for all.
	Env []string
	// Scopes lists the scopes that it knows, the default first. Empty means [ScopeProject] alone.
	Scopes []string
	// PromptsInputs marks an emitter whose client can ask the user for an
	// [Input]. Other emitters get variables in place of inputs.
	PromptsInputs bool
	// ForwardsUnset marks an emitter whose client accepts an unset variable in [Server.Forward].
	ForwardsUnset bool
	// ListsToolsOnce marks an emitter whose client keeps a server's first list of tools. A gateway then waits longer for slow servers.
	ListsToolsOnce bool
	// Timeouts says which timeouts an emitter writes with no [Gap]. If it is nil, mcpipe finds out by further calls.
	Timeouts *Timeouts
	// SharesFileWith names the emitters that may write the same file. While one
	// does, its fields are in [Server.Extra] too, so that both can write the same entry.
	SharesFileWith []string
	// PersonalScope, if set, is the scope in which an emitter's client keeps one person's servers for a project.
	// They must beat those of the project's file. mcpipe writes there what a person has added or changed.
	PersonalScope string
	// PassesEnv marks an emitter whose client hands its whole environment to a stdio server.
	PassesEnv bool
	// Launch says how an emitter's client starts a server.
	Launch Launch
	// Cacheable lets mcpipe reuse the plugin's replies, without starting it, while all that they depend on is
	// unchanged. The plugin must then read files through package track or document, and variables with [Settings.Getenv].
	Cacheable bool
	// Program is the file that a Cacheable plugin runs from. [Serve] fills it in.
	Program string
}

// Timeouts is the range of [Server.Timeout] that a client honours.
type Timeouts struct {
	// Supported is false for a client that has no such setting.
	Supported bool
	// A timeout lies between Min and Max, and is a multiple of Step. Zero sets no limit.
	Min, Max, Step time.Duration
}

// Allows reports whether the client honours exactly this timeout.
func (t Timeouts) Allows(timeout time.Duration) bool {
	return t.Supported && timeout >= t.Min && (t.Max == 0 || timeout <= t.Max) && (t.Step == 0 || timeout%t.Step == 0)
}

// OptionType is the type that mcpipe checks an option against.
type OptionType string

// The types of option, with the Go types that they decode into.
const (
	OptionString OptionType = "string" // string
	OptionBool   OptionType = "bool"   // bool
	OptionNumber OptionType = "number" // float64 or int
	OptionList   OptionType = "list"   // []string
	OptionMap    OptionType = "map"    // map[string]string
	OptionValue  OptionType = "value"  // [Value]: the only type that may hold references
	OptionAny    OptionType = "any"    // whatever fits its JSON
)

// Option describes one attribute of a plugin's block.
type Option struct {
	Name        string
	Type        OptionType
	Required    bool
	Description string
}

// Settings is what a plugin learns about its block and this machine.
type Settings struct {
	ProjectRoot string
	Home        string
	// Env holds the variables that the plugin asked for and that are set.
	// [Serve] puts them in the process's environment too.
	Env map[string]string
	// Label is the block's second label, if it has one.
	Label string
	// Scope is one of the described scopes.
	Scope string
	// Path is the block's path, made absolute, if it has one.
	Path string
	// Options is a JSON object of the options that the block sets.
	Options json.RawMessage
}

// Getenv returns a variable of Env, and tells mcpipe that the reply depends on it.
func (s Settings) Getenv(name string) string {
	depend.OnVariable(name)
	return s.Env[name]
}

// DecodeOptions fills a struct from the block's options, as [json.Unmarshal] does.
func (s Settings) DecodeOptions(into any) error {
	if len(s.Options) == 0 {
		return nil
	}
	if err := json.Unmarshal(s.Options, into); err != nil {
		return fmt.Errorf("reading the options: %w", err)
	}
	return nil
}
