// Package normalize brings every server to one checked form. It is not part of the Go API that mcpipe offers.
package normalize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// Server returns the normal form of a server, and warnings about what it had to
// drop. The error is an [sdk.Diagnostic] that says why the server cannot be used.
// A remote server's transport stays empty if it was not declared.
func Server(server sdk.Server) (sdk.Server, sdk.Diagnostics, error) {
	n := normalizer{Server: server.MapValues(func(field sdk.Field, _ string, value sdk.Value) sdk.Value {
		if field == sdk.FieldCwd || field == sdk.FieldEnvFile {
			return Anchor(value, sdk.ProjectRoot())
		}
		if field == sdk.FieldCommand {
			return withSlashes(value)
		}
		if field == sdk.FieldHeadersHelper {
			return value
		}
		return slashesAfterFolders(value)
	})}
	n.chooseTransport()
	n.dropStrayFields()
	n.foldHeaders()
	n.declareInputs()
	if slices.Contains(n.Tools, "*") {
		n.Tools = nil
	}
	if summary, remedy := n.fault(); summary != "" {
		return server, nil, n.diagnostic(sdk.Error, summary, remedy)
	}
	return n.Server, n.warnings, nil
}

type normalizer struct {
	sdk.Server
	warnings sdk.Diagnostics
}

func (n *normalizer) diagnostic(severity sdk.Severity, summary, remedy string) sdk.Diagnostic {
	return sdk.Diagnostic{
		Severity: severity, Summary: fmt.Sprintf("server %q %s", n.Name, summary), Remedy: remedy,
		File: n.Origin.File, Line: n.Origin.Line, Server: n.Name,
	}
}

func (n *normalizer) chooseTransport() {
	switch strings.ToLower(string(n.Transport)) {
	case "stdio", "local":
		n.Transport = sdk.Stdio
	case "http", "streamablehttp", "streamable-http", "streamable_http", "remote":
		n.Transport = sdk.HTTP
	case "sse":
		n.Transport = sdk.SSE
	}
	switch {
	case n.Builtin != "":
		n.Transport = sdk.Builtin
	case len(n.Command) > 0 && (n.Transport == "" || len(n.URL) > 0):
		n.Transport = sdk.Stdio
	}
}

// dropStrayFields removes what means nothing for the transport, and is fatal in some clients.
func (n *normalizer) dropStrayFields() {
	var dropped []string
	note := func(name string, present bool) {
		if present {
			dropped = append(dropped, name)
		}
	}
	if n.Transport == sdk.Stdio || n.Transport == sdk.Builtin {
		note("url", len(n.URL) > 0)
		note("headers", len(n.Headers) > 0 || n.HeadersHelper != nil)
		note("oauth", n.OAuth != nil && n.Transport == sdk.Stdio)
		n.URL, n.Headers, n.HeadersHelper = nil, nil, nil
	}
	if n.Transport == sdk.Stdio {
		n.OAuth = nil
	} else {
		note("args", len(n.Args) > 0)
		note("env", len(n.Env) > 0)
		note("cwd", len(n.Cwd) > 0)
		n.Command, n.Args, n.Env, n.Cwd = nil, nil, nil, nil
	}
	if len(dropped) > 0 {
		n.warnings = append(n.warnings, n.diagnostic(sdk.Warning,
			"has fields that its transport does not use: "+strings.Join(dropped, ", "), "They are ignored. Remove them."))
	}
}

// foldHeaders keeps one of the headers whose names differ only in case.
func (n *normalizer) foldHeaders() {
	spellings := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(n.Headers)) {
		first, seen := spellings[strings.ToLower(name)]
		if !seen {
			spellings[strings.ToLower(name)] = name
			continue
		}
		delete(n.Headers, name)
		n.warnings = append(n.warnings, n.diagnostic(sdk.Warning,
			fmt.Sprintf("has one header as both %q and %q; the first is used", first, name), "Header names have no case. Keep one."))
	}
}

// declareInputs leaves exactly the inputs that the server refers to.
func (n *normalizer) declareInputs() {
	var used []sdk.Input
	for _, part := range n.References() {
		sameID := func(input sdk.Input) bool { return input.ID == part.Text }
		if part.Kind != sdk.PartInput || slices.ContainsFunc(used, sameID) {
			continue
		}
		if at := slices.IndexFunc(n.Inputs, sameID); at >= 0 {
			used = append(used, n.Inputs[at])
		} else {
			used = append(used, sdk.Input{ID: part.Text, Secret: true})
		}
	}
	n.Inputs = used
}

// Project says which of a loader's paths hold on every machine.
type Project struct {
	Root string
	// InCache, if set, picks those that do not, though they lie below Root.
	InCache func(path string) bool
}

// anchorLocalPaths turns a loader's path inside the project into one that holds on every machine.
func (p Project) anchorLocalPaths(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
	pieces := make([]sdk.Value, len(value))
	for i, part := range value {
		pieces[i] = value[i : i+1]
		if part.Kind != sdk.PartLocalPath || p.InCache != nil && p.InCache(part.Text) {
			continue
		}
		if relative, inProject := relpath.From(p.Root, part.Text); inProject {
			pieces[i] = under(sdk.ProjectRoot(), sdk.Text(relative))
		}
	}
	return sdk.Join(pieces...)
}

// Anchor starts a relative path at a folder, and "~" at the home folder.
func Anchor(path, folder sdk.Value) sdk.Value {
	path = withSlashes(path)
	if len(path) == 0 || path[0].Kind != sdk.PartText {
		return path
	}
	first := path[0].Text
	switch {
	case IsRooted(first):
		return path
	case first == "~" || strings.HasPrefix(first, "~/"):
		return sdk.Join(sdk.Home(), trimPrefix(path, "~"))
	}
	return under(folder, trimPrefix(path, "./"))
}

// trimPrefix shortens the text that a value begins with, which stays as sensitive as it was.
func trimPrefix(value sdk.Value, prefix string) sdk.Value {
	value = slices.Clone(value)
	value[0].Text = strings.TrimPrefix(value[0].Text, prefix)
	return sdk.Join(value)
}

func under(folder, relative sdk.Value) sdk.Value {
	if text, ok := relative.Literal(); ok && (text == "." || text == "") {
		return folder
	}
	return sdk.Join(folder, sdk.Text("/"), relative)
}
