package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/edit"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/skills"
	"github.com/mcpipe/mcpipe/sdk"
)

// Explanation says where a server came from, and what each target gets.
type Explanation struct {
	Envelope
	Server ServerView `json:"server"`
	// Replaced holds the definitions that lost, earliest first.
	Replaced []ServerView `json:"replaced,omitempty"`
	// OverrideLines are those of the override blocks in the pipeline file itself.
	OverrideLines []int        `json:"override_lines,omitempty"`
	Targets       []TargetView `json:"targets"`
	// Plugin says what else the server's plugin holds, if anything.
	Plugin *skills.Summary `json:"plugin,omitempty"`
}

// TargetView is what one target gets of a server.
type TargetView struct {
	Name string `json:"name"`
	// Gets is "native", "bridge", "gateway" or "nothing".
	Gets    string          `json:"gets"`
	Reasons []string        `json:"reasons,omitempty"`
	File    string          `json:"file,omitempty"`
	Entry   json.RawMessage `json:"entry,omitempty"`
	// Personal says that the file holds what this person has chosen. Missed says what the client has in place of their choice.
	Personal bool   `json:"personal,omitempty"`
	Missed   string `json:"missed,omitempty"`
	// Rendered is the entry in its file's format.
	Rendered string `json:"rendered,omitempty"`

	// entry is not masked yet.
	entry  *sdk.Entry
	format sdk.Format
}

// Explain plans a run of the pipeline at path, and returns what concerns the named server.
func Explain(ctx context.Context, env Env, path, name string) (Explanation, error) {
	result, err := pipeline.Plan(ctx, env, pipeline.RunOptions{Path: path})
	if err != nil {
		return Explanation{}, runFailure(result, err)
	}
	return explain(env, result, name)
}

func explain(env Env, result *pipeline.Result, name string) (Explanation, error) {
	// Every error stays, as the server's own source may be the one that failed.
	relevant := slices.DeleteFunc(slices.Clone(result.Diagnostics), func(d sdk.Diagnostic) bool {
		return d.Severity != sdk.Error && d.Server != name
	})
	server, err := result.Server(name)
	if err != nil {
		return Explanation{}, failAfter(relevant, err)
	}
	relevant = slices.DeleteFunc(relevant, func(d sdk.Diagnostic) bool { return d.Severity == sdk.Note })
	explanation := Explanation{Envelope: NewEnvelope(relevant), Server: maskedView(result.Loaded, server), Targets: []TargetView{}}
	for _, summary := range result.Skills.Summaries {
		// One source may hold several plugins.
		if summary.Source == server.Source && cmp.Or(server.Origin.Details["plugin"], summary.Name) == summary.Name {
			explanation.Plugin = &summary
		}
	}
	for _, replaced := range server.Replaced {
		explanation.Replaced = append(explanation.Replaced, maskedView(result.Loaded, replaced))
	}
	for _, override := range server.Overrides {
		if override.File == result.Config.Path && override.Name != "" {
			explanation.OverrideLines = append(explanation.OverrideLines, override.Line)
		}
	}
	for _, view := range targetViews(result, result.Targets, name) {
		if view.entry != nil {
			view.Entry, _ = env.Secrets.HideJSON(view.entry.Value)
			view.Rendered = edit.Render(view.format, view.entry.Key, view.Entry)
		}
		explanation.Targets = append(explanation.Targets, view)
	}
	return explanation, nil
}

// targetViews says what some of a result's targets get of a server. It does not spell their entries.
func targetViews(result *pipeline.Result, targets []*emit.Target, name string) (views []TargetView) {
	for _, target := range targets {
		_, written := target.Given[name]
		// A client's personal settings hold only what differs from the project's file.
		isAddition := slices.ContainsFunc(targets, func(other *emit.Target) bool { return other.ID == target.ID && !other.Personal })
		if target.Personal && isAddition && !written && !target.Gateway {
			continue
		}
		view := explainTarget(target, target.Server(name))
		view.Personal = target.Personal
		for _, miss := range result.Missed[target] {
			if miss.Server == name {
				view.Missed = miss.Outcome()
			}
		}
		views = append(views, view)
	}
	return views
}

func explainTarget(target *emit.Target, server merge.Server) TargetView {
	out := TargetView{Name: target.ID, Gets: "native", Reasons: target.Bridged[server.Name]}
	for _, document := range target.Documents {
		for i := range document.Entries {
			entry := &document.Entries[i]
			if entry.Server == server.Name && entry.Key.NameField == edit.ItemIsName {
				return TargetView{Name: target.ID, Gets: "nothing", File: document.Path, Reasons: []string{"it is in the client's list of disabled servers"}}
			}
			// A managed target names a server in several files, of which the first says most.
			if entry.Server != server.Name || entry.Auxiliary && !target.IsManaged() || out.File != "" && target.IsManaged() {
				continue
			}
			out.File = document.Path
			if !target.Inline() {
				out.entry = entry
				out.format = document.Format
			}
		}
	}
	_, given := target.Given[server.Name]
	if given && !server.Disabled && len(target.Files) > 0 {
		out.File = target.Files[0].Path
	}
	nothing := func(why string) TargetView {
		return TargetView{Name: target.ID, Gets: "nothing", Reasons: []string{why}}
	}
	switch {
	case target.Failed():
		return nothing("the target has failed")
	case server.Name == "":
		return nothing("its file is the team's, and the server is yours")
	case !server.GoesTo(target.Target):
		return nothing(whyLeftOut(server, target))
	case out.File == "" && server.Disabled:
		return nothing("it is disabled")
	case target.Gateway:
		out.Gets = "gateway"
	case out.File == "":
		return nothing("the file has an entry of its own for it")
	case out.Reasons != nil:
		out.Gets = "bridge"
	}
	for _, other := range target.AlsoReadBy[server.Name] {
		out.Reasons = append(slices.Clone(out.Reasons), other+" reads the file too, and so has the server")
	}
	return out
}

// whyLeftOut names the attribute that keeps a server from a target.
func whyLeftOut(server merge.Server, target *emit.Target) string {
	if target.Admits(server.Name) {
		return "the server's targets do not name this one"
	}
	return "the target's include or exclude leaves it out"
}
