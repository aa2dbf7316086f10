package app

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// ServerView is a server as people read it: paths are absolute, and other references are spelled as in a pipeline.
type ServerView struct {
	Name          string            `json:"name"`
	Transport     sdk.Transport     `json:"transport"`
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args,omitempty"`
	Cwd           string            `json:"cwd,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	EnvFile       string            `json:"env_file,omitempty"`
	URL           string            `json:"url,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	HeadersHelper string            `json:"headers_helper,omitempty"`
	Builtin       string            `json:"builtin,omitempty"`
	Enabled       bool              `json:"enabled"`
	Description   string            `json:"description,omitempty"`
	Tools         []string          `json:"tools,omitzero"`
	ExcludeTools  []string          `json:"exclude_tools,omitempty"`
	Timeout       string            `json:"timeout,omitempty"`
	Start         string            `json:"start,omitempty"`
	IdleTimeout   string            `json:"idle_timeout,omitempty"`
	Shared        bool              `json:"shared,omitempty"`
	Targets       []string          `json:"targets,omitzero"`
	Source        SourceView        `json:"source"`
	Overrides     []OverrideView    `json:"overrides,omitempty"`
}

// Endpoint is what a server runs or reaches, in one line.
func (s ServerView) Endpoint() string {
	words := []string{s.Command + s.URL + s.Builtin}
	for _, arg := range s.Args {
		if arg == "" || strings.ContainsAny(arg, " \t\n") && !strings.Contains(arg, "${") {
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// SourceView says where a server was defined.
type SourceView struct {
	Name string `json:"name"`
	// Layer is "pipeline", "include:NAME" or "local".
	Layer string `json:"layer"`
	// File starts at the top of its repository if it came from git.
	File    string            `json:"file,omitempty"`
	Line    int               `json:"line,omitempty"`
	Details map[string]string `json:"details,omitempty"`
}

// Place is the file, with the line if it is known.
func (s SourceView) Place() string {
	if s.Line == 0 {
		return s.File
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

func maskedView(loaded *pipeline.Loaded, server merge.Server) ServerView {
	return serverView(loaded, server.Masked())
}

func serverView(loaded *pipeline.Loaded, server merge.Server) ServerView {
	text := func(value sdk.Value) string {
		var shown strings.Builder
		for _, part := range value {
			switch part.Kind {
			case sdk.PartProjectRoot:
				shown.WriteString(loaded.Resolver.Root)
			case sdk.PartHome:
				shown.WriteString(loaded.Resolver.Home)
			default:
				shown.WriteString(part.String())
			}
		}
		return shown.String()
	}
	texts := func(values map[string]sdk.Value) map[string]string {
		shown := make(map[string]string, len(values))
		for key, value := range values {
			shown[key] = text(value)
		}
		return shown
	}
	view := ServerView{
		Name: server.Name, Transport: server.Transport, Command: text(server.Command), Cwd: text(server.Cwd), Env: texts(server.Env),
		EnvFile: text(server.EnvFile), URL: text(server.URL), Headers: texts(server.Headers), Builtin: server.Builtin,
		Enabled: !server.Disabled, Description: server.Description, Tools: server.Tools, ExcludeTools: server.ExcludeTools, Targets: server.Targets,
		Source: sourceView(loaded, server), Overrides: overrideViews(loaded, server),
	}
	for _, arg := range server.Args {
		view.Args = append(view.Args, text(arg))
	}
	if server.HeadersHelper != nil {
		view.HeadersHelper = text(server.HeadersHelper.Command)
	}
	if server.Lazy {
		view.Start = "lazy"
	}
	if server.IdleTimeout > 0 {
		view.IdleTimeout = server.IdleTimeout.String()
	}
	view.Shared = server.Shared
	if server.Timeout > 0 {
		view.Timeout = server.Timeout.String()
	}
	return view
}

// OverrideView says which override decides one field of a server.
type OverrideView struct {
	// Field is an attribute, or one key of it: "timeout", "env.DB_URL".
	Field string `json:"field"`
	Layer string `json:"layer"`
	File  string `json:"file"`
	Line  int    `json:"line"`
}

// Place is the file with the line.
func (o OverrideView) Place() string { return SourceView{File: o.File, Line: o.Line}.Place() }

func sourceView(loaded *pipeline.Loaded, server merge.Server) SourceView {
	name, _, _ := strings.Cut(strings.TrimPrefix(server.Source, server.Layer.Qualify("")), "#")
	return SourceView{Name: name, Layer: server.Layer.Name(), File: shownFile(loaded, server.Origin.File), Line: server.Origin.Line, Details: server.Origin.Details}
}

// overrideViews gives the last override of each field, weakest first.
func overrideViews(loaded *pipeline.Loaded, server merge.Server) (views []OverrideView) {
	for _, override := range server.Overrides {
		for _, field := range override.Fields {
			views = slices.DeleteFunc(views, func(earlier OverrideView) bool { return earlier.Field == field.Name })
			views = append(views, OverrideView{Field: field.Name, Layer: override.Layer, File: shownFile(loaded, override.File), Line: field.Line})
		}
	}
	return views
}

// shownFile spells a file that came from git from its repository's top, and one in or beside a layer from the project's root.
func shownFile(loaded *pipeline.Loaded, path string) string {
	for _, layer := range loaded.Layers() {
		if relative, inside := relpath.From(layer.Layer.Checkout, path); inside {
			return relative
		}
	}
	for _, layer := range loaded.Layers() {
		beside := relpath.Within(filepath.Dir(layer.Path), path)
		if relative, _ := relpath.From(loaded.Config.Root, path); beside && relative != "" {
			return relative
		}
	}
	return path
}
