package dialect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Emitter returns the plugin that writes the client's file.
func (d Dialect) Emitter() sdk.Emitter { return emitter{d} }

type emitter struct{ dialect Dialect }

func (e emitter) Describe() sdk.Description {
	return e.dialect.describe(sdk.KindEmitter, "Writes the MCP servers of "+cmp.Or(e.dialect.Title, e.dialect.Name))
}

func (e emitter) Emit(_ context.Context, request sdk.EmitRequest) (sdk.EmitResult, error) {
	if request.Scope == sdk.ScopeManaged && e.dialect.Managed != nil {
		return e.dialect.emitManaged(request)
	}
	path := e.dialect.target(request.Settings)
	if path == "" {
		return sdk.EmitResult{}, sdk.Diagnostic{
			Severity: sdk.Error, Remedy: "Give the target a path.",
			Summary: fmt.Sprintf("%s has no known file in %s scope on %s", e.dialect.Name, e.dialect.scopeOf(request.Settings), runtime.GOOS),
		}
	}
	config, _ := e.dialect.open(request.Settings, path) // mcpipe reports a target that does not parse
	config.Targets = request.Targets
	c, err := e.dialect.codecFor(config)
	if err != nil {
		return sdk.EmitResult{}, err
	}
	return c.emit(request.Servers)
}

func (c *codec) emit(servers []sdk.Server) (sdk.EmitResult, error) {
	var result sdk.EmitResult
	var entries, auxiliary []sdk.Entry
	names, collisions := c.names(servers)
	existing := lastByName(c.entries(c.config.Top.Get(c.Root...)))
	for i, server := range servers {
		w := c.write(server, names[i], auxiliary)
		if w.err != nil {
			return result, fmt.Errorf("server %q: %w", server.Name, w.err)
		}
		result.Gaps = append(result.Gaps, w.gaps...)
		if w.skipped {
			continue
		}
		auxiliary = w.auxiliary
		entry := sdk.Entry{Server: server.Name, Key: sdk.Key{Parent: c.Root, Name: w.name}, Value: w.entry.JSON()}
		if c.List {
			entry.Key.NameField = c.Keys.Name
		}
		if found, exists := existing[w.name]; exists {
			entry.SameAs = c.sameAs(found, w, entry.Value)
			entry.SwitchedOffBy = c.offSwitch(found.Value)
		}
		entries = append(entries, entry)
		result.Caveats = append(result.Caveats, w.caveats...)
	}
	result.Diagnostics = collisions
	if c.Hooks.Check != nil && len(entries) > 0 {
		result.Diagnostics = append(result.Diagnostics, c.Hooks.Check(c.config, entries)...)
	}
	if c.Hooks.DisabledList != nil && c.config.Settings.Scope == sdk.ScopeProject {
		result.DisabledList = new(c.Hooks.DisabledList(c.config))
	}
	result.SkillFolders = c.skillFolders()
	if c.Hooks.Installed != nil && len(result.SkillFolders) > 0 {
		result.InstalledPackages = c.Hooks.Installed(c.config)
	}
	result.Documents = []sdk.Document{{
		Path: c.config.Path, Format: c.formatOf(c.config.Path), Seed: c.Seed,
		Entries: append(entries, auxiliary...), ConnectionFields: c.connectionFields(),
	}}
	return result, nil
}

// offSwitch returns the field that switches an entry off, or "".
func (c *codec) offSwitch(entry *document.Node) string {
	if enabled := get(entry, c.Keys.Enabled); enabled != nil && enabled.Kind == document.Bool && !enabled.Bool() {
		return c.Keys.Enabled
	}
	if get(entry, c.Keys.Disabled).Bool() {
		return c.Keys.Disabled
	}
	return ""
}

// sameAs returns the entry found in the file if it differs from the wanted one only in
// spelling: reading it and writing it again gives the wanted one. Otherwise it returns nil.
func (c *codec) sameAs(found document.Member, wanted *Writing, value json.RawMessage) json.RawMessage {
	current := found.Value.JSON()
	if jsonobject.Equal(current, value) {
		return nil
	}
	reading := c.read(found)
	if reading.skipped || len(reading.diagnostics) > 0 {
		return nil
	}
	if reading.Server.Transport == "" {
		reading.Server.Transport = wanted.Server.Transport
	}
	reading.Server.Description = wanted.Server.Description
	rewritten := c.write(reading.Server, found.Key, nil)
	if rewritten.err != nil || rewritten.skipped || len(rewritten.gaps) > 0 {
		return nil
	}
	// Fields that only the file has would stay, unless they are part of the connection.
	compared := shallowCopy(&rewritten.entry)
	connection := c.connectionFields()
	for _, member := range rewritten.entry.Members {
		isForeign := reading.entry.Get(member.Key) != nil && wanted.entry.Get(member.Key) == nil
		if isForeign && !slices.Contains(connection, member.Key) {
			putMember(compared, member.Key, nil)
		}
	}
	if !jsonobject.Equal(compared.JSON(), value) {
		return nil
	}
	return current
}

// names returns each server's key in the file. Clients build the names of tools
// from it, and replace its special characters. A name that would then collide
// with another gets a hash of itself as a suffix.
func (c *codec) names(servers []sdk.Server) (names []string, collisions sdk.Diagnostics) {
	names = make([]string, len(servers))
	alike := map[string][]string{}
	for i, server := range servers {
		names[i] = c.legal(server.Name)
		flat := flatten(names[i])
		alike[flat] = append(alike[flat], server.Name)
	}
	for i, server := range servers {
		name := server.Name
		if names[i] == name && !strings.ContainsFunc(name, isSpecial) {
			continue
		}
		flat := flatten(names[i])
		at := slices.IndexFunc(alike[flat], func(other string) bool { return other != name })
		if at < 0 {
			continue
		}
		sum := sha256.Sum256([]byte(name))
		names[i] = strings.TrimPrefix(fmt.Sprintf("%s-%x", flat, sum[:3]), "-")
		collision := c.diagnostic(sdk.Warning, 0,
			fmt.Sprintf("the names %q and %q would collide in %s, so the first is written as %q", name, alike[flat][at], c.Title, names[i]),
			"Rename one of the servers.")
		collision.Server = name
		collisions = append(collisions, collision)
	}
	return names, collisions
}

func (c *codec) legal(name string) string {
	if c.illegal != nil && c.illegal.MatchString(name) {
		name = c.illegal.ReplaceAllString(name, "_")
	}
	if slices.Contains(c.ReservedNames, name) {
		return name + "-server"
	}
	return name
}

func flatten(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return isSpecial(r) || r == '_' || r == '-' }), "_")
}

func isSpecial(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
