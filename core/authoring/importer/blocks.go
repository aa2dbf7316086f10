package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/authoring/hcltext"
	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/normalize"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// block is a server block, made of the equal definitions of one or more clients.
type block struct {
	server      sdk.Server
	definitions []*definition
	// renamed says that another block has the name, so this one goes to its own clients alone.
	renamed bool
	// envFile, from the project root, gets envText: the secrets taken out of server.
	envFile string
	envText []byte
	// secrets name those that go to the keyring instead.
	secrets []string
}

func (b *block) holders() []string {
	names := make([]string, len(b.definitions))
	for i, d := range b.definitions {
		names[i] = d.client.name
	}
	return names
}

func (b *block) heldBy(c *client) bool {
	return slices.ContainsFunc(b.definitions, func(d *definition) bool { return d.client == c })
}

func (im *importer) makeBlocks() {
	byName := map[string][]*block{}
	for _, c := range im.clients {
		for _, d := range c.definitions {
			if reason := im.whyNoBlock(d); reason != "" {
				im.keep(d, reason)
				continue
			}
			at := slices.IndexFunc(byName[d.Name], func(b *block) bool { return len(differences(b.server, d.Server)) == 0 })
			if at < 0 {
				at = len(byName[d.Name])
				byName[d.Name] = append(byName[d.Name], &block{server: d.Server})
			}
			byName[d.Name][at].add(d)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sameName := byName[name]
		slices.SortStableFunc(sameName, func(a, b *block) int { return len(b.definitions) - len(a.definitions) })
		for _, b := range sameName[1:] {
			b.server.Name = unique(name+"-"+b.holders()[0], func(name string) bool { return byName[name] != nil || im.existing != nil && im.existing.Knows(name) })
			im.rename(b, sameName[0])
		}
		im.blocks = append(im.blocks, sameName...)
	}
	im.excludeDuplicates()
	for _, b := range im.blocks {
		im.gatherExtra(b)
	}
}

// makePortable takes out of the blocks what belongs to this person alone: their secrets, and the path of their home folder.
func (im *importer) makePortable(ctx context.Context) error {
	if err := im.moveSecrets(ctx); err != nil {
		return err
	}
	for _, b := range im.blocks {
		if b.definitions[0].client.settings.Scope == sdk.ScopeUser {
			b.server = withHomeReference(b.server, im.Dirs.Home)
		} else if namesFolder(b.server, im.root) {
			// Writing project_root in its place would bridge the server in most clients, which is the user's to choose.
			im.reportAt(sdk.Warning, b.server, fmt.Sprintf("server %q has this project's full path, which a teammate's clone will not have", b.server.Name),
				`In its block, begin that path with "${project_root}".`)
		}
	}
	return nil
}

// whyNoBlock says why a definition cannot become a block, if it cannot.
func (im *importer) whyNoBlock(d *definition) string {
	switch {
	case d.keepReason != "":
		return d.keepReason
	case !slices.ContainsFunc(d.entries, func(entry sdk.Entry) bool { return entry.Key.Name == d.Name }):
		return "mcpipe would not write it to the same place, under the same name"
	case slices.ContainsFunc(d.Inputs, func(input sdk.Input) bool { return d.client.inputUsers[input.ID] > 1 }):
		return "it shares a prompt with another server, and each block would ask by itself"
	}
	server, _, ok := extractSecrets(d.Server)
	place := "an env_file"
	if im.Keyring {
		server, ok = withStoredSecrets(d.Server, func(name, _ string) string { return name })
		place = "the keyring"
	}
	if !ok {
		return "it has a secret that cannot move to " + place
	}
	if !im.readsBack(server) {
		return "a block cannot say exactly the same"
	}
	return ""
}

func (im *importer) readsBack(server sdk.Server) bool {
	pipeline, _ := config.Parse(im.Pipeline, []byte(hcltext.Server(server, nil, "")))
	if pipeline == nil {
		return false
	}
	read, _, err := normalize.Server(pipeline.Servers[0].Server)
	return err == nil && read.Name == server.Name && len(differences(read, server)) == 0
}

func (b *block) add(d *definition) {
	b.definitions = append(b.definitions, d)
	b.server.Description = cmp.Or(b.server.Description, d.Description)
	b.server.Transport = cmp.Or(b.server.Transport, d.Transport)
}

// gatherExtra collects each client's own fields, less those that the client writes by itself.
func (im *importer) gatherExtra(b *block) {
	b.server.Extra = map[string]json.RawMessage{}
	for _, d := range b.definitions {
		for target, raw := range d.Extra {
			var fields map[string]json.RawMessage
			_ = json.Unmarshal(raw, &fields) // a loader's extra is an object
			maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool { return !b.renamed && im.isApproval(name, value) })
			if len(fields) > 0 {
				b.server.Extra[target], _ = json.Marshal(fields)
			}
		}
	}
}

// isApproval knows the fields in which clients save what the user has allowed.
// They stay the client's, or each run would take back the latest approvals.
// Users copy entries between clients, so every client's fields count in every file.
func (im *importer) isApproval(field string, value json.RawMessage) bool {
	return slices.ContainsFunc(im.Clients, func(d dialect.Dialect) bool {
		return slices.Contains(d.Import.Approvals, field) || slices.Contains(d.Import.ApprovalTables, field) && value[0] == '{'
	})
}

func (im *importer) rename(b, winner *block) {
	b.renamed = true
	for _, d := range b.definitions {
		d.client.excluded = append(d.client.excluded, d.Name)
	}
	im.reportAt(sdk.Warning, b.server,
		fmt.Sprintf("server %q differs in %s from that of %s, so %s will get it as %q", winner.server.Name,
			strings.Join(differences(winner.server, b.server), ", "), strings.Join(winner.holders(), ", "), strings.Join(b.holders(), ", "), b.server.Name),
		"If one definition will do, delete the other block, and the exclude or targets that keeps the two apart, before you run.")
}

// excludeDuplicates keeps a client from getting a server again that it has under another name.
func (im *importer) excludeDuplicates() {
	byBehaviour := map[string][]*block{}
	for _, b := range im.blocks {
		key, _ := json.Marshal(attributes(b.server))
		byBehaviour[string(key)] = append(byBehaviour[string(key)], b)
	}
	for _, same := range byBehaviour {
		for _, c := range im.clients {
			if !slices.ContainsFunc(same, func(b *block) bool { return b.heldBy(c) }) {
				continue
			}
			for _, b := range same {
				if !b.heldBy(c) && !b.renamed {
					c.excluded = append(c.excluded, b.server.Name)
				}
			}
		}
	}
}

// attributes spells out what makes a server behave as it does.
func attributes(s sdk.Server) map[string]string {
	headers := map[string]sdk.Value{}
	for name, value := range s.Headers {
		headers[strings.ToLower(name)] = value
	}
	spelled := map[string]string{}
	for name, value := range map[string]any{
		"command": s.Command, "args": s.Args, "env": s.Env, "cwd": s.Cwd, "env_file": s.EnvFile, "forwarded variables": s.Forward,
		"url": s.URL, "headers": headers, "headers_helper": s.HeadersHelper, "oauth": s.OAuth, "inputs": s.Inputs,
		"enabled": !s.Disabled, "timeout": s.Timeout, "exclude_tools": slices.Sorted(slices.Values(s.ExcludeTools)),
		"tools": []any{s.Tools == nil, slices.Sorted(slices.Values(s.Tools))}, "transport": s.Transport == sdk.SSE,
	} {
		if text, _ := json.Marshal(value); !slices.Contains([]string{"null", "[]", "{}"}, string(text)) {
			spelled[name] = string(text)
		}
	}
	return spelled
}

// differences names the attributes in which two servers differ. An undeclared transport fits either.
func differences(a, b sdk.Server) []string {
	a.Transport, b.Transport = cmp.Or(a.Transport, b.Transport), cmp.Or(b.Transport, a.Transport)
	first, second := attributes(a), attributes(b)
	all := maps.Clone(first)
	maps.Copy(all, second)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return first[name] == second[name] })
}
