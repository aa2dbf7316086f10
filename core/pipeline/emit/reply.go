package emit

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// checkReply makes the plugin's paths absolute, and refuses what no emitter may ask for.
func (j *job) checkReply() {
	refuse := func(what string) {
		j.report(sdk.Error, "", fmt.Sprintf("the plugin %q returned %s", j.Type, what), "Nothing of this target was written. Report it to the plugin's author.")
	}
	place := func(path *string) {
		if !filepath.IsAbs(*path) {
			*path = filepath.Join(j.Settings.ProjectRoot, *path)
		}
		*path = filepath.Clean(*path)
		if !j.mayWrite(*path) {
			refuse("a path outside its target: " + *path)
		}
		if pipeline := j.run.Pipeline.Path; *path == pipeline || *path == state.LockPath(pipeline) {
			j.report(sdk.Error, "", "its file is the pipeline or its lock file", "Give the target another path.")
		}
	}
	for i := range j.Files {
		place(&j.Files[i].Path)
	}
	for i, folder := range j.SkillFolders {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(j.Settings.ProjectRoot, folder)
		}
		j.SkillFolders[i] = filepath.Clean(folder)
		if !j.mayWriteInScope(j.SkillFolders[i]) {
			refuse("a folder for skills outside its scope: " + folder)
		}
	}
	if list := j.DisabledList; list != nil {
		if !filepath.IsAbs(list.Path) {
			list.Path = filepath.Join(j.Settings.ProjectRoot, list.Path)
		}
		if len(list.Keys) == 0 || !j.mayWriteForUser(filepath.Clean(list.Path)) {
			refuse("a list of disabled servers with no keys, or outside the project and the home folder")
		}
	}
	for i := range j.Documents {
		doc := &j.Documents[i]
		place(&doc.Path)
		if !slices.Contains([]sdk.Format{sdk.JSON, sdk.TOML, sdk.YAML}, doc.Format) {
			refuse(fmt.Sprintf("the unknown format %q", doc.Format))
		}
		valid := true
		for at := range doc.Entries {
			entry := &doc.Entries[at]
			_, known := j.Given[entry.Server]
			entry.Value = j.compactValue(entry.Value)
			if entry.Key.NameField == sdk.ItemIsValue {
				item, _ := document.Parse("", []byte(entry.Key.Name), sdk.JSON) // an item that is no JSON has no name then
				entry.Key.Name = string(item.JSON())
			}
			valid = valid && (known || entry.Auxiliary && j.IsManaged()) && entry.Key.Name != "" && entry.Value != nil
		}
		if !valid {
			refuse("an entry with no name, no known server, or a value that is no JSON object")
		}
	}
}

// compactValue returns an entry's value as compact JSON with each key once, or nil if it is no JSON object.
func (j *job) compactValue(value json.RawMessage) json.RawMessage {
	if j.builtin {
		return value // a built-in encodes its own values
	}
	node, err := document.Parse("", value, sdk.JSON)
	if err != nil || !json.Valid(value) || node.Kind != document.Object {
		return nil
	}
	return node.JSON()
}

// mayWrite holds a plugin to the block's path, else to its scope's folder.
func (j *job) mayWrite(path string) bool {
	if j.Path != "" {
		return path == j.Path || relpath.Below(j.Path, path)
	}
	return j.mayWriteInScope(path)
}

func (j *job) mayWriteInScope(path string) bool {
	if j.Settings.Scope == sdk.ScopeProject {
		gitDir := filepath.Join(j.Settings.ProjectRoot, ".git")
		return j.within(j.Settings.ProjectRoot, path) && !relpath.Below(strings.ToLower(gitDir), strings.ToLower(path))
	}
	return j.mayWriteForUser(path)
}

func (j *job) mayWriteForUser(path string) bool {
	return j.builtin || j.within(j.Settings.Home, path) || j.within(j.Settings.ProjectRoot, path) ||
		slices.ContainsFunc(j.Description.Env, func(name string) bool { return depend.Getenv(name) == path || j.within(depend.Getenv(name), path) })
}

// within follows links, except for a built-in. Its paths are fixed, so a link on the way is the user's own doing.
func (j *job) within(dir, path string) bool {
	return filepath.IsAbs(dir) && relpath.Below(dir, path) && (j.builtin || relpath.Below(safefile.Real(dir), safefile.Real(path)))
}

// checkCaveats warns of each caveat that applies to its variable's present value.
func (j *job) checkCaveats(caveats []sdk.Caveat) {
	for _, caveat := range caveats {
		value, set := depend.LookupEnv(caveat.Variable)
		if !set {
			continue
		}
		if hit, err := regexp.MatchString(caveat.Pattern, value); hit || err != nil {
			summary := fmt.Sprintf("server %q, variable %s: %s", caveat.Server, caveat.Variable, caveat.Warning)
			j.replyDiagnostics = append(j.replyDiagnostics, j.diagnostic(sdk.Warning, caveat.Server, summary, ""))
		}
	}
}
