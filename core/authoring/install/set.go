package install

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/sdk"
)

// Setting is a value that one attribute of a server is to have.
type Setting struct {
	server, attribute, expression string
	holds                         func(sdk.Server) bool
}

// Enabled switches a server.
func Enabled(server string, enabled bool) Setting {
	return Setting{server, "enabled", strconv.FormatBool(enabled), func(s sdk.Server) bool { return s.Disabled != enabled }}
}

// Tools limits a server to these tools. Nil allows all.
func Tools(server string, tools []string) Setting {
	if tools == nil || slices.Contains(tools, "*") {
		return Setting{server, "tools", `["*"]`, func(s sdk.Server) bool { return s.Tools == nil }}
	}
	return Setting{server, "tools", hcltext.List(tools), func(s sdk.Server) bool { return s.Tools != nil && slices.Equal(s.Tools, tools) }}
}

// ExcludeTools hides these tools of a server.
func ExcludeTools(server string, tools []string) Setting {
	return Setting{server, "exclude_tools", hcltext.List(tools), func(s sdk.Server) bool { return slices.Equal(s.ExcludeTools, tools) }}
}

// Changed is the outcome of [Set].
type Changed struct {
	File string
	// Servers are those that did not have their settings yet.
	Servers     []string
	Diagnostics sdk.Diagnostics
}

// Set makes the smallest edit that gives servers the settings, in the pipeline or with local in its personal layer.
// So a setting that is taken back leaves the file as it was.
func Set(ctx context.Context, options pipeline.Options, local bool, settings []Setting) (Changed, error) {
	file, err := Open(ctx, options, local)
	if err != nil {
		return Changed{}, err
	}
	defer file.Close()
	return file.set(ctx, settings)
}

func (f *File) set(ctx context.Context, settings []Setting) (Changed, error) {
	pending, err := f.unmet(ctx, f.Before, settings)
	if err != nil {
		return Changed{}, err
	}
	changed := Changed{File: f.Before.Path}
	for _, setting := range pending {
		if !slices.Contains(changed.Servers, setting.server) {
			changed.Servers = append(changed.Servers, setting.server)
		}
	}

	// Only a load tells what sources, includes and wildcards make of an edit, so the edits are tried in turn.
	after := f.Before
	for _, edit := range []func(*draft, Setting){
		func(d *draft, s Setting) { d.removeAttribute(s.server, s.attribute) },
		func(d *draft, s Setting) { d.setAttribute(s.server, s.attribute, s.expression) },
		func(d *draft, s Setting) { d.appendOverride(s.server, s.attribute, s.expression) },
	} {
		tried, err := edited(after, pending, edit)
		if err != nil {
			return Changed{}, err
		}
		if bytes.Equal(tried.Text, after.Text) {
			continue
		}
		unmet, err := f.unmet(ctx, tried, pending)
		if err != nil {
			return Changed{}, err
		}
		met := slices.DeleteFunc(pending, func(s Setting) bool { return slices.ContainsFunc(unmet, s.same) })
		after, err = edited(after, met, edit)
		if err != nil {
			return Changed{}, err
		}
		pending = unmet
	}
	if len(pending) > 0 {
		return Changed{}, sdk.Diagnostic{
			Severity: sdk.Error, File: after.Path, Summary: fmt.Sprintf("no edit of this file sets %q for server %q", pending[0].attribute, pending[0].server),
			Remedy: "`mcpipe explain " + pending[0].server + "` shows what decides it.",
		}
	}
	changed.Diagnostics = f.overruled(ctx, after, settings)
	return changed, f.Save(ctx, after)
}

func (s Setting) same(other Setting) bool {
	return s.server == other.server && s.attribute == other.attribute
}

// edited makes an edit for each setting. Each needs the offsets of a fresh parse.
func edited(text *config.Pipeline, settings []Setting, edit func(*draft, Setting)) (*config.Pipeline, error) {
	for _, setting := range settings {
		d, err := newDraft(text)
		if err != nil {
			return nil, err
		}
		edit(d, setting)
		text, err = d.pipeline()
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

// unmet returns the settings that do not hold with this text in the file's place.
func (f *File) unmet(ctx context.Context, text *config.Pipeline, settings []Setting) (unmet []Setting, err error) {
	loaded, err := f.Load(ctx, text)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		server, err := f.server(loaded, setting.server)
		if err != nil {
			return nil, err
		}
		if violation := loaded.Violation(server); violation != nil && setting.attribute == "enabled" && setting.expression == "true" {
			return nil, asRefusal(*violation, "Nothing was enabled.")
		}
		if !setting.holds(server) {
			unmet = append(unmet, setting)
		}
	}
	return unmet, nil
}

func (f *File) server(loaded *pipeline.Loaded, name string) (sdk.Server, error) {
	server, err := loaded.Definition(name)
	if err != nil {
		return sdk.Server{}, &pipeline.Stopped{Diagnostics: append(loaded.Errors(), f.unknown(name, err))}
	}
	return server.Server, nil
}

// unknown points to the personal layer if that has the server.
func (f *File) unknown(name string, err error) sdk.Diagnostic {
	unknown := sdk.Failure(err)
	local, _ := config.LocalLayer(f.Before.Root).Read(config.LocalPath(f.options.Path)) // if it has a mistake, the usual remedy will do
	if local != nil && !f.Before.Layer.Personal && slices.ContainsFunc(local.Servers, func(s config.Server) bool { return s.Name == name }) {
		unknown.Remedy = "It is in your personal layer, so add --local."
	}
	return unknown
}

// overruled warns of the settings that a stronger layer takes back for this person.
func (f *File) overruled(ctx context.Context, text *config.Pipeline, settings []Setting) (warnings sdk.Diagnostics) {
	loaded, err := pipeline.Load(ctx, f.with(text))
	if err != nil {
		return nil // the next run reports it
	}
	for _, setting := range settings {
		if server, err := loaded.Server(setting.server); err == nil && !setting.holds(server.Server) {
			warnings = append(warnings, sdk.Diagnostic{
				Severity: sdk.Warning, Server: server.Name, Remedy: "`mcpipe explain " + server.Name + "` shows where.",
				Summary: fmt.Sprintf("for you, the personal layer or the profile still overrules %q of server %q", setting.attribute, server.Name),
			})
		}
	}
	return warnings
}
