package doctor

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/sdk"
)

// learnSecrets covers the variables that no definition refers to. A server that fails may print all that it has.
func (d *Doctor) learnSecrets(variables resolve.Variables) {
	for name, value := range variables {
		d.Env.Secrets.AddNamed(name, value)
	}
}

// Redact makes a diagnostic fit for a bug report: it masks secrets, and shows paths from the project or from ~.
func (d *Doctor) Redact(diagnostic sdk.Diagnostic) sdk.Diagnostic {
	diagnostic.File = d.shortPath(diagnostic.File)
	diagnostic.Summary = d.redact(diagnostic.Summary)
	diagnostic.Remedy = d.redact(diagnostic.Remedy)
	return diagnostic
}

func (d *Doctor) redactFinding(finding Finding) Finding {
	finding.Diagnostic = d.Redact(finding.Diagnostic)
	finding.Details = slices.Clone(finding.Details)
	for i, line := range finding.Details {
		finding.Details[i] = d.redact(line)
	}
	return finding
}

func (d *Doctor) redact(text string) string {
	text = d.Env.Secrets.Hide(text)
	home := d.Env.Dirs.Home
	if filepath.Dir(home) == home {
		return text
	}
	// /home/ann is not the start of /home/anna.
	return regexp.MustCompile(regexp.QuoteMeta(home)+`($|[^\pL\pN_-])`).ReplaceAllString(text, "~$1")
}

func (d *Doctor) shortPath(path string) string {
	if d.Planned != nil && relpath.Below(d.Planned.Config.Root, path) {
		path, _ = filepath.Rel(d.Planned.Config.Root, path) // Inside has just done so
	}
	path = d.redact(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.ToSlash(path)
}
