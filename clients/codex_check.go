package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func checkCodex(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	otherFile := filepath.Join(userFolder(config, "CODEX_HOME", ".codex"), "config.toml")
	if !inProject(config) {
		otherFile = filepath.Join(config.Workspace, ".codex", "config.toml")
	}
	if otherFile == config.Path {
		return nil // the project is the home folder
	}
	var diagnostics sdk.Diagnostics
	other := peek(otherFile)
	for _, entry := range entries {
		theirs := other.Get("mcp_servers", entry.Key.Name)
		if theirs == nil {
			continue
		}
		ours, _ := document.Parse("", entry.Value, sdk.JSON) // the emitter has just encoded it
		inUser, project := theirs, ours
		if !inProject(config) {
			inUser, project = ours, theirs
		}
		if effect := mergeEffect(inUser, project); effect != "" {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Warning, File: otherFile, Line: theirs.Line,
				Summary: fmt.Sprintf("Codex merges the user's and the project's server %q field by field, so %s", entry.Key.Name, effect),
				Remedy:  "Rename or remove one of the two.",
			})
		}
	}
	isTrusted := func(project document.Member) bool {
		return covers(project.Key, config) && project.Value.Get("trust_level").String() == "trusted"
	}
	if projects := other.Get("projects"); inProject(config) && (projects == nil || !slices.ContainsFunc(projects.Members, isTrusted)) {
		diagnostics = append(diagnostics, untrusted(config, "Codex", "codex"))
	}
	return diagnostics
}

// mergeEffect says what goes wrong when a project's entry is laid over the user's, if anything does.
func mergeEffect(inUser, project *document.Node) string {
	has := func(key string) bool { return inUser.Get(key) != nil || project.Get(key) != nil }
	if has("command") && has("url") {
		return "it finds a command beside a url, and refuses to start at all"
	}
	if project.Get("command") == nil && project.Get("url") == nil {
		return "" // the project only adjusts the user's server
	}
	isApproval := func(key string) bool { return key == "tools" || strings.HasPrefix(key, "tools.") }
	if inherited := slices.DeleteFunc(missingKeys(inUser, project, ""), isApproval); len(inherited) > 0 {
		return "the project's inherits " + strings.Join(inherited, ", ")
	}
	return ""
}

func missingKeys(from, in *document.Node, prefix string) []string {
	var keys []string
	for _, member := range from.Members {
		if found := in.Get(member.Key); found == nil {
			keys = append(keys, prefix+member.Key)
		} else {
			keys = append(keys, missingKeys(member.Value, found, prefix+member.Key+".")...)
		}
	}
	return keys
}
