package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// A flaw is something that mcpipe reads in a JSON file, and keeps there, but that some clients choke on.
type flaw string

const (
	comments       flaw = "comments"
	trailingCommas flaw = "trailing commas"
	byteOrderMark  flaw = "a byte order mark"
	utf16          flaw = "UTF-16"
)

func flawsOf(data []byte) []flaw {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return []flaw{utf16}
	}
	var flaws []flaw
	data, marked := bytes.CutPrefix(data, []byte("\ufeff"))
	if marked {
		flaws = append(flaws, byteOrderMark)
	}
	if json.Valid(data) {
		return flaws
	}
	bare := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`).ReplaceAllFunc(data, func(match []byte) []byte { return match[:1] })
	if bytes.ContainsRune(bare, '/') {
		flaws = append(flaws, comments)
	}
	if regexp.MustCompile(`,[\s/]*[\]}]`).Match(bare) {
		flaws = append(flaws, trailingCommas)
	}
	return flaws
}

// unreadable warns if the client rejects the file as it stands. None is known to read UTF-16.
func unreadable(config dialect.Config, title string, rejected ...flaw) sdk.Diagnostics {
	data, err := track.ReadFile(config.Path)
	if err != nil || config.Top == nil {
		return nil
	}
	var found []string
	for _, flaw := range flawsOf(data) {
		if flaw == utf16 || slices.Contains(rejected, flaw) {
			found = append(found, string(flaw))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Warning, File: config.Path, Obstacle: sdk.ObstacleFile,
		Summary: fmt.Sprintf("%s cannot read a file with %s, so it will load none of these servers", title, strings.Join(found, " and ")),
		Remedy:  "Save the file as plain JSON in UTF-8. mcpipe changes only its own entries.",
	}}
}

// rejects is a Check hook for a client whose only trouble is a strict parser.
func rejects(title string, rejected ...flaw) func(dialect.Config, []sdk.Entry) sdk.Diagnostics {
	return func(config dialect.Config, _ []sdk.Entry) sdk.Diagnostics {
		return unreadable(config, title, rejected...)
	}
}

// peek reads a part of another of the client's files. One that is missing or broken says nothing.
func peek(path string, at ...string) *document.Node {
	format := sdk.JSON
	if filepath.Ext(path) == ".toml" {
		format = sdk.TOML
	}
	node, _ := document.Read(path, format, at...)
	return node
}

// userFolder is the folder that a variable names, or else one in the home folder.
func userFolder(config dialect.Config, variable, inHome string) string {
	return cmp.Or(config.Settings.Getenv(variable), filepath.Join(config.Settings.Home, inHome))
}

// covers reports whether the workspace is the folder, or lies inside it.
func covers(folder string, config dialect.Config) bool {
	resolved, _ := track.EvalSymlinks(config.Workspace)
	return slices.ContainsFunc([]string{config.Workspace, resolved}, func(workspace string) bool {
		way, err := filepath.Rel(folder, workspace)
		return err == nil && filepath.IsAbs(folder) && filepath.IsLocal(way)
	})
}

func inProject(config dialect.Config) bool { return config.Settings.Scope == sdk.ScopeProject }

func untrusted(config dialect.Config, title, command string) sdk.Diagnostic {
	return sdk.Diagnostic{
		Severity: sdk.Note, File: config.Path, Obstacle: sdk.ObstacleTrust,
		Summary: title + " loads these servers only once you trust this folder",
		Remedy:  "Start `" + command + "` here and answer its question.",
	}
}
