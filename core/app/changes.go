package app

import (
	"cmp"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/plan"
	"github.com/mcpipe/mcpipe/sdk"
)

// Changes is what a run changed, or would change.
type Changes struct {
	Envelope
	Changed bool         `json:"changed"`
	Files   []FileChange `json:"files"`
	Bridged []Bridged    `json:"bridged"`
}

// FileChange is what happens to one file. Only a generated file and a skill have a Diff of their own.
type FileChange struct {
	Path    string        `json:"path"`
	Action  plan.Action   `json:"action"`
	Targets []string      `json:"targets,omitempty"`
	Entries []EntryChange `json:"entries,omitempty"`
	Diff    []string      `json:"diff,omitempty"`
	// Skill marks a path that is a skill's whole folder.
	Skill   bool `json:"skill,omitempty"`
	Changed bool `json:"-"`
	IsLock  bool `json:"-"`
}

// EntryChange is what happens to one entry of a file.
type EntryChange struct {
	Name   string      `json:"name"`
	Server string      `json:"server"`
	Action plan.Action `json:"action"`
	Diff   []string    `json:"diff,omitempty"`
}

// Bridged says why a target reaches a server through a bridge.
type Bridged struct {
	Target  string   `json:"target"`
	Server  string   `json:"server"`
	Reasons []string `json:"reasons"`
}

func changesOf(result *pipeline.Result, withDiffs bool) Changes {
	changes := Changes{Envelope: NewEnvelope(result.Diagnostics), Changed: result.Plan.Changed(), Bridged: []Bridged{}}
	for _, file := range result.Plan.Files {
		shown := FileChange{Path: file.Path, Action: file.Action, Targets: file.Targets, Changed: file.Changed(), IsLock: file.IsLock, Skill: file.IsSkill()}
		if withDiffs {
			shown.Diff = file.WholeDiff(result.Resolver.Secrets)
		}
		for _, change := range file.Changes {
			entry := EntryChange{Name: change.Key.Name, Server: change.Server, Action: change.Action}
			switch key := change.Key; {
			case key.NameField == edit.ItemIsName:
				entry.Name = "off:" + entry.Name
			case key.NameField == sdk.ItemIsValue && len(key.Parent) > 0:
				entry.Name = key.Parent[len(key.Parent)-1] + ":" + cmp.Or(change.Server, "rule")
			}
			if withDiffs {
				entry.Diff = file.Diff(change, result.Resolver.Secrets)
			}
			shown.Entries = append(shown.Entries, entry)
		}
		changes.Files = append(changes.Files, shown)
	}
	for _, target := range result.Targets {
		for _, server := range result.Servers {
			if reasons := target.Bridged[server.Name]; reasons != nil {
				changes.Bridged = append(changes.Bridged, Bridged{Target: target.ID, Server: server.Name, Reasons: reasons})
			}
		}
	}
	return changes
}
