package app

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/internal/plugincheck"
	"github.com/mcpipe/mcpipe/sdk"
)

// PluginList holds the loaders by name, and then the emitters.
type PluginList struct {
	Envelope
	Plugins []PluginView `json:"plugins"`
}

// PluginView describes a plugin.
type PluginView struct {
	Kind    sdk.Kind     `json:"kind"`
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Summary string       `json:"summary"`
	Origin  host.Origin  `json:"origin"`
	Command []string     `json:"command,omitempty"`
	Scopes  []string     `json:"scopes"`
	Env     []string     `json:"env,omitempty"`
	Options []OptionView `json:"options,omitempty"`
}

// OptionView describes one option of a plugin.
type OptionView struct {
	Name        string         `json:"name"`
	Type        sdk.OptionType `json:"type"`
	Required    bool           `json:"required"`
	Description string         `json:"description"`
}

// ListPlugins describes every plugin, or only those with the given names. path is empty outside a pipeline.
func ListPlugins(ctx context.Context, env Env, path string, names ...string) (PluginList, error) {
	plugins, err := pluginHost(env, path)
	if err != nil {
		return PluginList{}, err
	}
	programs := slices.DeleteFunc(plugins.Programs(), func(p host.Program) bool { return len(names) > 0 && !slices.Contains(names, p.Name) })
	if len(programs) == 0 {
		return PluginList{}, sdk.Diagnostic{Severity: sdk.Error, Summary: fmt.Sprintf("no plugin is named %q", cmp.Or(names...)), Remedy: "Run `mcpipe plugin list` to see them all."}
	}
	descriptions := make([]sdk.Description, len(programs))
	failures := make([]error, len(programs))
	var group errgroup.Group
	group.SetLimit(4 * runtime.NumCPU())
	for i, program := range programs {
		group.Go(func() error {
			descriptions[i], failures[i] = plugins.Describe(ctx, program)
			return nil
		})
	}
	_ = group.Wait() // One broken plugin must not hide the others.

	list := PluginList{NewEnvelope(nil), []PluginView{}}
	for i, program := range programs {
		if failures[i] != nil {
			list.Diagnostics = append(list.Diagnostics, sdk.Failure(failures[i]))
		} else {
			list.Plugins = append(list.Plugins, pluginView(env, program, descriptions[i]))
		}
	}
	slices.SortFunc(list.Plugins, func(a, b PluginView) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name)) })
	return list, nil
}

func pluginView(env Env, program host.Program, d sdk.Description) PluginView {
	view := PluginView{
		Kind: d.Kind, Name: program.Name, Version: d.Version, Summary: d.Summary,
		Origin: program.Origin, Command: program.Command, Scopes: plugincheck.Scopes(d), Env: d.Env,
	}
	if program.Origin == host.OriginBuiltin {
		view.Version = env.Version
	}
	for _, option := range d.Options {
		view.Options = append(view.Options, OptionView(option))
	}
	return view
}

// pluginHost returns a host that also knows the plugins of the pipeline at path, if there is one.
func pluginHost(env Env, path string) (*host.Host, error) {
	if path == "" {
		return pipeline.NewHost(env, nil), nil
	}
	parsed, diagnostics := config.Read(path)
	if parsed == nil {
		return nil, &pipeline.Stopped{Diagnostics: diagnostics}
	}
	return pipeline.NewHost(env, parsed), nil
}
