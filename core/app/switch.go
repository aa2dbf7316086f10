package app

import (
	"context"
	"slices"

	"github.com/mcpipe/mcpipe/core/authoring/install"
)

// SwitchOptions are the options of [Switch].
type SwitchOptions struct {
	Path    string
	Names   []string
	Enabled bool
	// Local edits the personal layer, and has git ignore it.
	Local bool
}

// ToolFilterOptions are the options of [SetToolFilter].
type ToolFilterOptions struct {
	Path, Name string
	// Tools are to be offered if Enabled, and else hidden.
	Tools          []string
	Enabled, Local bool
}

// Edit says which servers were changed in a file, and which already were as wanted.
type Edit struct {
	File      string   `json:"file"`
	Servers   []string `json:"servers"`
	Unchanged []string `json:"unchanged"`
}

// Edited is a change to a pipeline. The clients get it by the next [Run].
type Edited struct {
	Envelope
	Edit
}

// Switch turns servers on or off. If one of them does not exist, it changes nothing.
func Switch(ctx context.Context, env Env, options SwitchOptions) (Edited, error) {
	names := slices.Compact(slices.Sorted(slices.Values(options.Names)))
	settings := make([]install.Setting, len(names))
	for i, name := range names {
		settings[i] = install.Enabled(name, options.Enabled)
	}
	changed, err := install.Set(ctx, env.Pipeline(options.Path), options.Local, settings)
	return editedOf(changed, names), err
}

// SetToolFilter turns tools of a server on or off: in its allow-list if it has one, else in its deny-list.
func SetToolFilter(ctx context.Context, env Env, options ToolFilterOptions) (Edited, error) {
	changed, err := install.SwitchTools(ctx, env.Pipeline(options.Path), options.Local, options.Name, options.Tools, options.Enabled)
	return editedOf(changed, []string{options.Name}), err
}

func editedOf(changed install.Changed, names []string) Edited {
	unchanged := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(changed.Servers, name) })
	return Edited{NewEnvelope(changed.Diagnostics), Edit{changed.File, append([]string{}, changed.Servers...), append([]string{}, unchanged...)}}
}
