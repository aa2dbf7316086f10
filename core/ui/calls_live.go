package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpipe/mcpipe/core/app"
)

// This file has the calls that start servers or connect to them, each on a click.

const (
	loginTimeout   = 5 * time.Minute
	patientTimeout = 2 * time.Minute
)

// probeRequest is Patient for a server that may first have to be downloaded.
type probeRequest struct {
	Names   []string
	Patient bool
}

func (p *Page) probe(ctx context.Context, r *reply, request probeRequest) (*app.ProbeReport, error) {
	r.command = command("probe", request.Names...).with(request.Patient, "--timeout", patientTimeout.String())
	options := app.ProbeOptions{Path: p.options.Path, Names: request.Names}
	if request.Patient {
		options.Timeout = patientTimeout
	}
	options.Progress = func(waiting []string, total int) {
		r.progress(map[string]any{"waiting": append([]string{}, waiting...), "total": total})
	}
	return app.Probe(ctx, p.env, options)
}

// called holds a tool's result as text. So large numbers keep their digits, and secrets are masked in its keys too.
type called struct {
	JSON string `json:"json"`
}

func (p *Page) callTool(ctx context.Context, r *reply, request struct{ Name, Tool, Arguments string }) (called, error) {
	r.command = command("call", request.Name, request.Tool, request.Arguments)
	arguments, err := app.ParseToolArguments(request.Arguments)
	if err != nil {
		return called{}, err
	}
	result, err := app.Call(ctx, p.env, app.CallOptions{Path: p.options.Path, Name: request.Name, Tool: request.Tool, Arguments: arguments})
	if err != nil {
		return called{}, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, result, "", "  ")
	return called{p.env.Secrets.HideInJSON(indented.String())}, err
}

type loggedIn struct {
	app.Envelope
	// Needed is false if the server asked for no login.
	Needed bool `json:"needed"`
}

// logIn sends the address of each authorization page as progress, and the browser opens it.
func (p *Page) logIn(ctx context.Context, r *reply, request nameRequest) (loggedIn, error) {
	r.command = command("login", request.Name)
	result := loggedIn{Envelope: app.NewEnvelope(nil)}
	logins, err := app.FindLogins(ctx, p.env, app.LoginQuery{Path: p.options.Path, Name: request.Name})
	if err != nil {
		return result, err
	}
	for _, login := range logins {
		options := app.LoginOptions{Timeout: loginTimeout}
		options.Flow.Visit = func(address string) error {
			r.progress(map[string]string{"title": login.Title(), "address": address})
			return nil
		}
		grant, needed, err := app.LogIn(ctx, p.env, login, options)
		if err != nil {
			return result, err
		}
		result.Needed = result.Needed || needed
		result.Diagnostics = append(result.Diagnostics, grant.Notes...)
	}
	return result, nil
}

// checkRequest starts no server unless it is Live.
type checkRequest struct{ Live bool }

func (p *Page) doctor(ctx context.Context, r *reply, request checkRequest) (app.Diagnosis, error) {
	r.command = command("doctor").with(!request.Live, "--no-start")
	return app.Doctor(ctx, p.env, app.DoctorOptions{Path: p.options.Path, NoStart: !request.Live})
}

func (p *Page) audit(ctx context.Context, r *reply, request checkRequest) (app.AuditReport, error) {
	r.command = command("audit").with(request.Live, "--live").with(p.options.Global, "--user")
	options := app.AuditOptions{Root: filepath.Dir(p.options.Path), Clients: p.options.Clients, User: p.options.Global, Live: request.Live}
	if _, err := os.Stat(p.options.Path); err == nil {
		options.Path = p.options.Path
	}
	return app.Audit(ctx, p.env, options)
}
