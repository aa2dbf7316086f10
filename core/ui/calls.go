package ui

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/app"
	"github.com/mcpipe/mcpipe/core/authoring/snippet"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file has the calls that read and edit files. Those that start servers are in calls_live.go.

func (p *Page) calls() map[string]http.Handler {
	return map[string]http.Handler{
		"watch":  handle(p, p.watch),
		"server": handle(p, p.server),
		"switch": handle(p, p.switchServer),
		"tools":  handle(p, p.switchTool),
		"use":    handle(p, p.use),
		"import": handle(p, p.importServer),
		"init":   handle(p, p.initPipeline),
		"search": handle(p, p.search),
		"add":    handle(p, p.add),
		"plan":   handle(p, p.plan),
		"apply":  handle(p, p.apply),
		"undo":   handle(p, p.undo),
		"probe":  handle(p, p.probe),
		"call":   handle(p, p.callTool),
		"login":  handle(p, p.logIn),
		"doctor": handle(p, p.doctor),
		"audit":  handle(p, p.audit),
	}
}

// snapshot is the project as it is on disk. It has one of Missing, Overview and Error.
type snapshot struct {
	Pipeline string          `json:"pipeline"`
	Root     string          `json:"root"`
	Home     string          `json:"home"`
	Global   bool            `json:"global"`
	Command  string          `json:"command"`
	Missing  bool            `json:"missing,omitempty"`
	Overview *app.Overview   `json:"overview,omitempty"`
	Error    sdk.Diagnostics `json:"error,omitempty"`
}

// watch sends a snapshot now and after each change, for as long as the browser listens.
func (p *Page) watch(ctx context.Context, r *reply, _ struct{}) (app.Envelope, error) {
	r.command = command("status")
	path := p.options.Path
	err := app.WatchStatus(ctx, p.env, path, p.options.Clients, func(overview app.Overview, err error) {
		now := snapshot{Pipeline: path, Root: filepath.Dir(path), Home: p.env.Dirs.Home, Global: p.options.Global, Command: p.spell(r.command)}
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, app.ErrNoPipeline):
			now.Missing = true
		case err != nil:
			now.Error = app.DiagnosticsOf(err)
		default:
			now.Overview = &overview
		}
		r.progress(now)
	})
	if err == nil {
		err = sdk.Diagnostic{Summary: "mcpipe has stopped", Remedy: "Run `mcpipe ui` again, and open the address that it prints."}
	}
	return app.Envelope{}, err
}

type nameRequest struct{ Name string }

func (p *Page) server(ctx context.Context, r *reply, request nameRequest) (app.ServerDetails, error) {
	r.command = command("explain", request.Name)
	return app.Details(ctx, p.env, p.options.Path, request.Name)
}

type switchRequest struct {
	Name, Tool     string
	Enabled, Local bool
}

func (s switchRequest) command() commandLine {
	name := "disable"
	if s.Enabled {
		name = "enable"
	}
	return command(name, s.Name).with(s.Tool != "", "--tool", s.Tool).with(s.Local, "--local").with(true, "--no-run")
}

func (p *Page) switchServer(ctx context.Context, r *reply, request switchRequest) (app.Edited, error) {
	r.command = request.command()
	return app.Switch(ctx, p.env, app.SwitchOptions{Path: p.options.Path, Names: []string{request.Name}, Enabled: request.Enabled, Local: request.Local})
}

func (p *Page) switchTool(ctx context.Context, r *reply, request switchRequest) (app.Edited, error) {
	r.command = request.command()
	return app.SetToolFilter(ctx, p.env, app.ToolFilterOptions{
		Path: p.options.Path, Name: request.Name, Tools: []string{request.Tool}, Enabled: request.Enabled, Local: request.Local,
	})
}

func (p *Page) use(ctx context.Context, r *reply, request nameRequest) (app.Envelope, error) {
	r.command = command("use", request.Name).with(true, "--no-run")
	if request.Name == "" {
		r.command = command("use").with(true, "--none", "--no-run")
	}
	return app.ChooseProfile(ctx, p.env, p.options.Path, request.Name)
}

func (p *Page) importServer(ctx context.Context, r *reply, request nameRequest) (app.Imported, error) {
	r.command = command("import", request.Name)
	return app.Import(ctx, p.env, app.ImportOptions{Path: p.options.Path, Clients: p.options.Clients}, []string{request.Name})
}

type initRequest struct {
	User   bool
	DryRun bool `json:"dry_run"`
}

func (p *Page) initPipeline(ctx context.Context, r *reply, request initRequest) (app.Imported, error) {
	r.command = command("init").with(request.User, "--user").with(request.DryRun, "--dry-run")
	return app.Init(ctx, p.env, app.ImportOptions{Path: p.options.Path, Clients: p.options.Clients, DryRun: request.DryRun}, request.User)
}

func (p *Page) search(ctx context.Context, r *reply, request struct{ Word string }) (app.Found, error) {
	const most = 50
	r.command = command("search", request.Word)
	found, err := app.Search(ctx, p.env, app.RegistryOptions{}, request.Word, most)
	if len(found.Servers) == most {
		found.Diagnostics = append(found.Diagnostics, sdk.Diagnostic{Severity: sdk.Note, Summary: "there may be more", Remedy: "Search for a longer word."})
	}
	return found, err
}

// addRequest has a registry's name with values for its settings, or else a snippet.
type addRequest struct {
	Ref           string
	Values        map[string]string
	Snippet, Name string
	Local         bool
}

func (p *Page) add(ctx context.Context, r *reply, request addRequest) (app.Added, error) {
	options := app.AddOptions{Path: p.options.Path, Local: request.Local}
	options.Ref = request.Ref
	options.Name = request.Name
	options.Choices.Values = request.Values
	if request.Ref == "" {
		options.Ref = "-"
		options.Snippet = &snippet.Snippet{Name: "snippet", Text: []byte(request.Snippet), Clients: p.options.Clients}
	}
	r.command = command("add", options.Ref).with(request.Name != "", "--name", request.Name).with(request.Local, "--local")
	for _, id := range slices.Sorted(maps.Keys(request.Values)) {
		r.command = r.command.with(true, "--set", id+"="+request.Values[id])
	}
	return app.Add(ctx, p.env, options)
}

type runRequest struct {
	// Digest is that of the plan that was shown.
	Digest string
	Force  bool
}

func (p *Page) plan(ctx context.Context, r *reply, request runRequest) (app.Reviewed, error) {
	r.command = command("plan").with(request.Force, "--force")
	return app.Review(ctx, p.env, pipeline.RunOptions{Path: p.options.Path, Force: request.Force})
}

func (p *Page) apply(ctx context.Context, r *reply, request runRequest) (app.Changes, error) {
	r.command = command("run").with(request.Force, "--force")
	if request.Digest == "" {
		return app.Changes{}, pipeline.ErrStale
	}
	return app.Run(ctx, p.env, pipeline.RunOptions{Path: p.options.Path, Force: request.Force, Expect: request.Digest})
}

func (p *Page) undo(ctx context.Context, r *reply, _ struct{}) (app.Undone, error) {
	r.command = command("undo")
	return app.Undo(ctx, p.env, p.options.Path)
}
