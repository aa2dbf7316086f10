package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/gitrepo"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// leak is a secret in a file.
type leak struct {
	Place
	server, summary string
	// inEnvFile says that it is where a secret belongs, if the file is private.
	inEnvFile bool
}

// secretSearch finds the secrets in definitions, in their env files, and in the rest of a project's files.
type secretSearch struct {
	*auditor
	leaks []leak
	// plain holds the texts that a pipeline marks as not sensitive, which it then writes to the clients' files.
	plain []string
	found []string
	lines map[string][]string
}

func (a *auditor) checkSecrets(ctx context.Context) {
	s := &secretSearch{auditor: a, lines: map[string][]string{}}
	for _, entry := range a.Entries {
		a.Secrets.Publish(entry.Name)
		s.plain = append(s.plain, plainTexts(entry.Server)...)
	}
	for _, entry := range a.Entries {
		s.searchEntry(entry)
		s.searchEnvFile(entry)
	}
	for _, file := range a.Files {
		if file.InProject {
			s.searchRest(file.Path)
		}
	}
	byFile := map[string][]leak{}
	for _, leak := range s.leaks {
		byFile[leak.File] = append(byFile[leak.File], leak)
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		a.addLeaks(ctx, path, byFile[path])
	}
}

func plainTexts(server sdk.Server) (texts []string) {
	server.VisitValues(func(_ sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			if part.Kind == sdk.PartText && part.Sensitive != nil && !*part.Sensitive {
				texts = append(texts, part.Text)
			}
		}
	})
	return texts
}

func (s *secretSearch) searchEntry(entry Entry) {
	literals := secret.Find(entry.Server)
	for _, raw := range entry.Extra {
		var fields any
		_ = json.Unmarshal(raw, &fields) // a loader's extra is an object
		literals = append(literals, literalsIn("", fields)...)
	}
	for _, literal := range literals {
		if slices.ContainsFunc(s.plain, func(plain string) bool { return strings.Contains(plain, literal.Text) }) {
			continue
		}
		s.Secrets.Add(literal.Text)
		s.found = append(s.found, literal.Text)
		s.leaks = append(s.leaks, leak{
			Place: s.placeOf(entry, literal.Text), server: entry.Name, summary: serverNamed(entry.Name) + " has a secret in " + holderOf(entry, literal),
		})
	}
}

// holderOf names the variable, header or flag that holds a secret.
func holderOf(entry Entry, literal secret.Literal) string {
	switch literal.Field {
	case sdk.FieldURL:
		return "its URL"
	case sdk.FieldArgs:
		for _, s := range settingsOf(nil, commandWords(entry.Server)) {
			if s.value == literal.Text && len(s.name) > len("-e") { // a single letter says nothing
				return s.name
			}
		}
		return "its arguments"
	}
	return literal.Name
}

// literalsIn finds the secrets in the fields of an entry that only its client knows.
func literalsIn(name string, value any) (literals []secret.Literal) {
	switch value := value.(type) {
	case string:
		literals = secret.Find(sdk.Server{Env: map[string]sdk.Value{name: sdk.Text(value)}})
	case []any:
		for _, item := range value {
			literals = append(literals, literalsIn(name, item)...)
		}
	case map[string]any:
		for key, item := range value {
			literals = append(literals, literalsIn(key, item)...)
		}
	}
	return literals
}

// placeOf finds the line that holds a secret. It may be in another file than the entry's, if an override has set it.
func (s *secretSearch) placeOf(entry Entry, text string) Place {
	origin := Place{entry.Origin.File, entry.Origin.Line}
	escaped, _ := json.Marshal(text) // a string always marshals
	firstLine, _, _ := strings.Cut(text, "\n")
	holds := func(line string) bool {
		return strings.Contains(line, firstLine) || strings.Contains(line, string(escaped[1:len(escaped)-1]))
	}
	for _, start := range append(slices.Clone(entry.Overrides), origin) {
		lines := s.linesOf(start.File)
		skipped := min(max(start.Line-1, 0), len(lines))
		if at := slices.IndexFunc(lines[skipped:], holds); at >= 0 {
			return Place{start.File, skipped + at + 1}
		}
	}
	return origin
}

// linesOf is empty for a file that cannot be read, which its reader has reported.
func (s *secretSearch) linesOf(path string) []string {
	if lines, known := s.lines[path]; known {
		return lines
	}
	s.lines[path] = nil
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > syntax.MaxSize {
		return nil
	}
	data, _ := os.ReadFile(path)
	if source, err := syntax.Decode(path, data); err == nil {
		data = source.Text
	}
	s.lines[path] = strings.Split(string(data), "\n")
	return s.lines[path]
}

func (s *secretSearch) searchEnvFile(entry Entry) {
	resolver := resolve.Resolver{Root: entry.Root, Home: s.Home, Secrets: s.Secrets}
	path := resolver.EnvFilePath(entry.Server)
	if len(s.linesOf(path)) == 0 {
		return // each person makes their own, so a checkout often has none
	}
	variables, err := resolver.EnvFile(entry.Server)
	if err != nil {
		failure := sdk.Failure(err)
		failure.File = cmp.Or(failure.File, path)
		s.addDiagnostics(unreadableFile, sdk.Diagnostics{failure})
	}
	inFile := Entry{Server: sdk.Server{Origin: sdk.Origin{File: path}}}
	for name, value := range variables {
		if secret.HideNamed(name, value) != value {
			summary := serverNamed(entry.Name) + " has a secret in " + name + " of its env file"
			s.leaks = append(s.leaks, leak{Place: s.placeOf(inFile, value), server: entry.Name, summary: summary, inEnvFile: true})
		}
	}
}

// searchRest finds providers' keys where no entry was read: in a comment, in a client's other settings, or in a file that does not parse.
func (s *secretSearch) searchRest(path string) {
	var known []string
	for _, text := range slices.Concat(s.found, s.plain) {
		known = append(known, text, " ")
	}
	withoutKnown := strings.NewReplacer(known...)
	var shapes secret.Masker
	for i, line := range s.linesOf(path) {
		place := Place{path, i + 1}
		line = withoutKnown.Replace(line)
		if shapes.Hide(line) != line && !slices.ContainsFunc(s.leaks, func(l leak) bool { return l.Place == place }) {
			s.leaks = append(s.leaks, leak{Place: place, summary: "a line outside the servers that were read holds a secret"})
		}
	}
}

// addLeaks judges the secrets of one file by who can get at it.
func (a *auditor) addLeaks(ctx context.Context, path string, leaks []leak) {
	tracked, err := gitrepo.Tracked(ctx, path)
	if err != nil {
		a.diagnostics = append(a.diagnostics, sdk.Diagnostic{
			Severity: sdk.Error, File: path, Summary: "this file holds a secret, and git does not say whether it tracks it: " + err.Error(),
			Remedy: "Check that `git status` works here.",
		})
	}
	wouldAdd, _ := gitrepo.Committable(ctx, path) // it fails where Tracked does
	info, err := os.Stat(path)
	// On Windows, a mode says nothing of other users.
	isReadable := err == nil && info.Mode()&0o004 != 0 && runtime.GOOS != "windows"
	for _, leak := range leaks {
		finding := Finding{Server: leak.server, Summary: leak.summary, File: leak.File, Line: leak.Line}
		switch {
		case tracked:
			finding.Rule = committedSecret
		case !leak.inEnvFile:
			finding.Rule = literalSecret
		case wouldAdd:
			finding.Rule = literalSecret
			finding.Remedy = "Have git ignore the env file."
		}
		if finding.Rule != "" {
			a.findings = append(a.findings, finding)
		}
		if isReadable && !tracked {
			summary := "the file is readable by every user of this machine"
			a.findings = append(a.findings, Finding{Rule: readableSecret, Summary: summary, File: path})
		}
	}
}
