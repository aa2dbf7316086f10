// Package config reads the pipeline file. It is not part of the Go API that mcpipe offers.
package config

import (
	"cmp"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/mcpipe/mcpipe/sdk"
)

// Pipeline is a pipeline file, checked as far as it can be without its plugins.
type Pipeline struct {
	// Path is absolute. Root is the project's folder, which is Path's unless the file is included.
	Path  string
	Root  string
	Layer Layer
	// Text is the file's content.
	Text      []byte
	Includes  []Include
	Profiles  []Profile
	Sources   []Source
	Servers   []Server
	Overrides []Override
	Targets   []Target
	Plugins   map[string]Plugin
	// Probe and Builtins are nil when the file has no such block.
	Probe    *Probe
	Builtins *Builtins
	// Ignore is the list of the audit block.
	Ignore []Ignore
	// Bridge is the command of the bridge block, if there is one.
	Bridge []string
	// Systems are those of the team block.
	Systems []string
	// Skills is nil when the file has no such block.
	Skills *Skills
	// Policy is nil when the file has no such block.
	Policy *Policy
}

// Block is what source and target blocks have in common.
type Block struct {
	Type  string
	Label string
	// ID is the label, else the type, made unique among the blocks of its kind.
	ID    string
	Scope string
	// Path is absolute, or empty.
	Path    string
	Include []string
	Exclude []string
	// Layer is that of the block's file.
	Layer Layer

	// root is the folder that the plugin takes for the project.
	root     string
	position hcl.Range
	options  hcl.Attributes
}

// Name is what messages call the block.
func (b Block) Name() string { return cmp.Or(b.Label, b.Type) }

// Is reports whether a name that the user gave means this block.
func (b Block) Is(name string) bool { return name == b.Type || name == b.Name() || name == b.ID }

// Admits reports whether a server's name passes the block's include and exclude patterns.
func (b Block) Admits(server string) bool {
	return (b.Include == nil || MatchesAny(b.Include, server)) && !MatchesAny(b.Exclude, server)
}

// Diagnostic is a message about the block, at its line.
func (b Block) Diagnostic(severity sdk.Severity, summary, remedy string) sdk.Diagnostic {
	return sdk.Diagnostic{Severity: severity, Summary: summary, Remedy: remedy, File: b.position.Filename, Line: b.position.Start.Line}
}

// Source is a source block.
type Source struct {
	Block
	Prefix string
}

// The values of a target's three policies.
const (
	UnsupportedBridge = "bridge"
	UnsupportedWarn   = "warn"
	UnsupportedError  = "error"
	PathsPortable     = "portable"
	PathsAbsolute     = "absolute"
	SecretsReference  = "reference"
	SecretsInline     = "inline"
)

// Target is a target block.
type Target struct {
	Block
	Unsupported string
	Paths       string
	Secrets     string
	// Gateway asks for one `mcpipe serve` entry in place of many.
	Gateway bool
	// Profile, if set, is the target's profile, whichever one a person has chosen.
	Profile string
}

// Server is a server block, or a loaded server that an override is applied to.
type Server struct {
	sdk.Server
	Lifecycle
	// Targets names the targets that get the server: all of them when nil.
	Targets []string
}

// What a failed probe does to a run.
const (
	OnFailureWarn = "warn"
	OnFailureSkip = "skip"
	OnFailureFail = "fail"
)

// Probe is the probe block.
type Probe struct {
	// Timeout is zero when the block sets none.
	Timeout   time.Duration
	OnFailure string
}

// Builtins is the builtins block.
type Builtins struct {
	Enabled  []string
	Disabled []string
	Line     int
}

// Plugin is a plugin block.
type Plugin struct {
	Command []string
	SHA256  string
	// Env is nil when the block sets no limit.
	Env []string
}
