package importer

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/authoring/install"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// Import appends a block for each entry that was added by hand to a target's file, and makes the entry the pipeline's.
// With names it takes only those, and fails unless it can take them all. It changes no client's file.
// Of the options it needs only Clients, Dirs and Keyring.
func Import(ctx context.Context, options Options, from pipeline.Options, names []string) (Report, sdk.Diagnostics, error) {
	file, err := install.Open(ctx, from, false)
	if err != nil {
		return Report{}, nil, err
	}
	defer file.Close()
	result, err := pipeline.Plan(ctx, from.Env, pipeline.RunOptions{Path: from.Path})
	if err != nil {
		return Report{}, nil, err
	}
	// The servers of a source that failed would seem to be added by hand.
	if failures := loadFailures(result.Loaded, result); len(failures) > 0 {
		return Report{}, failures, nil
	}
	options.Pipeline = from.Path
	options.Host = pipeline.NewHost(from.Env, result.Config)
	im := &importer{Options: options, root: filepath.Dir(from.Path), existing: result}
	im.findHandAdded(ctx, importable(ctx, result, from.Env), names)
	if err := ctx.Err(); err != nil || im.diagnostics.HasErrors() {
		return Report{}, im.diagnostics, err
	}
	im.makeBlocks()
	im.requireAll(names)
	if len(im.blocks) == 0 {
		im.mentionOtherClients()
	}
	if len(im.blocks) == 0 || im.diagnostics.HasErrors() {
		return im.report(), im.diagnostics, nil
	}
	if err := im.makePortable(ctx); err != nil {
		return Report{}, nil, err
	}
	blocks := make([]string, len(im.blocks))
	for i, b := range im.blocks {
		blocks[i] = hcltext.Server(b.server, im.targetsOf(b), "")
	}
	after, err := file.Append(blocks)
	if err != nil {
		return Report{}, nil, err
	}
	loaded, err := file.Load(ctx, after)
	if err != nil {
		return Report{}, nil, err
	}
	if failures := loadFailures(loaded, result); len(failures) > 0 {
		return Report{}, failures, nil
	}
	if err := im.saveSecrets(ctx); err != nil {
		return Report{}, nil, err
	}
	// Ownership comes last: the next run would remove an entry that is ours and has no block.
	if err := file.Save(ctx, after); err != nil {
		return Report{}, nil, err
	}
	if err := im.addOwnership(result.Store, after.Text); err != nil {
		return Report{}, nil, fmt.Errorf("cannot record the imported entries: %w", err)
	}
	return im.report(), im.diagnostics, nil
}

// loadFailures returns a load's errors, less the existing servers' violations of a policy, which hide no entry.
func loadFailures(loaded *pipeline.Loaded, existing *pipeline.Result) sdk.Diagnostics {
	return slices.DeleteFunc(loaded.Errors(), func(d sdk.Diagnostic) bool { return policy.IsViolation(d) && existing.Knows(d.Server) })
}

// Mention has a note for each file with entries that [Import] would try to take.
func Mention(ctx context.Context, result *pipeline.Result, env pipeline.Env) (notes sdk.Diagnostics) {
	if len(loadFailures(result.Loaded, result)) > 0 {
		return nil
	}
	for _, file := range importable(ctx, result, env) {
		servers := slices.DeleteFunc(file.Servers, func(server sdk.Server) bool {
			return isBridge(server) || whyNotImported(result, file.Target, server.Name) != "" || needsName(result, file.Target) || result.Violation(server) != nil
		})
		if len(servers) == 0 {
			continue
		}
		names := make([]string, len(servers))
		for i, server := range servers {
			names[i] = server.Name
		}
		notes = append(notes, sdk.Diagnostic{
			Severity: sdk.Note, File: servers[0].Origin.File, Line: servers[0].Origin.Line,
			Summary: emit.Subject(names) + " in this file, but not in the pipeline", Remedy: "`mcpipe import` takes hand-added entries into the pipeline.",
		})
	}
	return notes
}

// importable leaves out managed files, whose other servers are an administrator's.
func importable(ctx context.Context, result *pipeline.Result, env pipeline.Env) []pipeline.Unmanaged {
	return slices.DeleteFunc(result.Unmanaged(ctx, env), func(file pipeline.Unmanaged) bool { return file.Target.IsManaged() })
}

// whyNotImported says what in the pipeline speaks against taking a target's entry, if anything does.
func whyNotImported(existing *pipeline.Result, target *emit.Target, name string) string {
	// A person's own server of that name does not keep the team's entry out of the team's pipeline.
	isTeams := target.Settings.Scope == sdk.ScopeProject && !target.Personal
	if existing.TeamKnows(name) || existing.Knows(name) && !isTeams {
		return "the pipeline already has a server of that name"
	}
	if !target.Admits(name) {
		return "its target's include or exclude leaves that name out"
	}
	return ""
}

// needsName keeps the servers in one person's own files from entering a team's pipeline unasked.
func needsName(existing *pipeline.Result, target *emit.Target) bool {
	inProject := func(t *emit.Target) bool { return t.Settings.Scope == sdk.ScopeProject && !t.Layer.Personal }
	return !inProject(target) && slices.ContainsFunc(existing.Targets, inProject)
}

func (im *importer) findHandAdded(ctx context.Context, files []pipeline.Unmanaged, names []string) {
	found := map[string]bool{}
	for _, file := range files {
		c := &client{name: file.Target.Type, id: file.Target.ID, settings: file.Target.Settings}
		var wanted []sdk.Server
		for _, server := range file.Servers {
			found[server.Name] = true
			reason := whyNotImported(im.existing, file.Target, server.Name)
			violation := im.existing.Violation(server)
			switch {
			case len(names) > 0 && !slices.Contains(names, server.Name):
			case reason != "":
				im.reportAt(sdk.Note, server, fmt.Sprintf("server %q is not imported, because %s", server.Name, reason), "")
			case violation != nil && !isBridge(server):
				im.reportAt(sdk.Warning, server, violation.Summary+"; it is not imported", violation.Remedy)
			case len(names) == 0 && needsName(im.existing, file.Target):
				c.excluded = append(c.excluded, server.Name)
				im.reportAt(sdk.Note, server, fmt.Sprintf("server %q is in a file of your own, so it is imported only if you name it", server.Name), "")
			default:
				wanted = append(wanted, server)
			}
		}
		// What is wrong with other entries does not matter here.
		diagnostics := slices.DeleteFunc(file.Diagnostics, func(d sdk.Diagnostic) bool {
			return d.Severity != sdk.Error && (len(names) > 0 && !slices.Contains(names, d.Server) || whyNotImported(im.existing, file.Target, d.Server) != "")
		})
		im.define(ctx, c, sdk.LoadResult{Servers: wanted, Diagnostics: diagnostics})
		im.clients = append(im.clients, c)
		im.diagnostics = append(im.diagnostics, c.diagnostics...)
	}
	for _, name := range names {
		if !found[name] {
			im.diagnostics = append(im.diagnostics, sdk.Diagnostic{
				Severity: sdk.Error, Summary: fmt.Sprintf("no target's file has a hand-added entry %q", name),
				Remedy: suggest.Remedy(name, slices.Sorted(maps.Keys(found))),
			})
		}
	}
}

func (im *importer) requireAll(names []string) {
	for _, name := range names {
		if !slices.ContainsFunc(im.blocks, func(b *block) bool { return b.server.Name == name }) {
			im.diagnostics = append(im.diagnostics, sdk.Diagnostic{Severity: sdk.Error, Summary: fmt.Sprintf("server %q cannot be imported, so nothing was", name)})
		}
	}
}

// targetsOf keeps a block from the clients that have another entry in its place. It is nil if all may get it.
// Init says the same by the targets' exclude, but an import only appends.
func (im *importer) targetsOf(b *block) []string {
	var ids []string
	targets := slices.DeleteFunc(slices.Clone(im.existing.Config.Targets), func(t config.Target) bool { return t.Layer.Personal })
	for _, target := range targets {
		at := slices.IndexFunc(im.clients, func(c *client) bool { return im.writesFileOf(target.ID, c) })
		held := at >= 0 && b.heldBy(im.clients[at])
		excluded := at >= 0 && slices.Contains(im.clients[at].excluded, b.server.Name)
		if held || !b.renamed && !excluded {
			ids = append(ids, target.ID)
		}
	}
	if len(ids) == len(targets) {
		return nil
	}
	return ids
}

// writesFileOf reports whether a target is the client, or shares its file.
func (im *importer) writesFileOf(targetID string, c *client) bool {
	for _, file := range im.existing.Plan.Files {
		if !file.IsSkill() && slices.Contains(file.Targets, targetID) && slices.Contains(file.Targets, c.id) {
			return true
		}
	}
	return targetID == c.id
}

// mentionOtherClients explains why the files of clients that are neither targets nor sources were not read.
func (im *importer) mentionOtherClients() {
	seen := slices.Clone(im.existing.Files)
	for _, file := range im.existing.Plan.Files {
		seen = append(seen, file.Path)
	}
	for _, d := range im.Clients {
		for _, path := range d.Paths(im.settings()) {
			if exists(path) && !slices.Contains(seen, path) {
				seen = append(seen, path)
				im.diagnostics = append(im.diagnostics, sdk.Diagnostic{
					Severity: sdk.Note, File: path, Summary: "this file was not read, as no target writes it",
					Remedy: fmt.Sprintf("To import its servers, first add target %q {} to the pipeline.", d.Name),
				})
			}
		}
	}
}
