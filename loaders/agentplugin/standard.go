package agentplugin

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// These names are from the Agent Plugins specification, https://agent-plugins.org.
const (
	standardSchemas      = "https://agent-plugins.org/schemas/"
	manifestSchema       = standardSchemas + "1.0.0/plugin.schema.json"
	serversSchema        = standardSchemas + "1.0.0/mcp.schema.json"
	standardServers      = "mcp.json"
	standardRootVariable = "PLUGIN_ROOT"
	standardDataVariable = sdk.StandardDataFolderVariable
	standardRemedy       = "Correct it as Agent Plugins 1.0.0 says, or tell the plugin's author."
)

func standardLayout() layout {
	return layout{rootVariables: []string{standardRootVariable}, clientVariables: []string{standardDataVariable}, fixed: true}
}

// isStandard reports whether a file claims to follow any version of the standard.
func isStandard(file *document.Node) bool {
	return strings.HasPrefix(file.Get("$schema").String(), standardSchemas)
}

// checkStandardManifest warns of unknown fields. Any other departure from the schema rejects the plugin.
func (l *load) checkStandardManifest(p *plugin) error {
	failure := sdk.Diagnostic{File: p.manifestFile, Line: p.manifest.Line, Remedy: standardRemedy}
	name := p.manifest.Get("name").String()
	switch schema := p.manifest.Get("$schema").String(); {
	case !staysInside(p.root, p.manifestFile):
		failure.Summary = "the manifest is a link that leaves the plugin"
	case schema != manifestSchema:
		failure.Summary = fmt.Sprintf("the manifest's $schema is %q, and mcpipe reads only %s", schema, manifestSchema)
	case !isStandardName(name):
		failure.Summary = fmt.Sprintf("the plugin's name %q is not 1 to 64 lowercase letters and digits, with single hyphens or periods between them", name)
	}
	if failure.Summary != "" {
		return failure
	}
	for _, member := range p.manifest.Members {
		var wanted string
		switch member.Key {
		case "$schema", "name", "version", "description", "homepage", "repository", "license":
			if !isText(member.Value) {
				wanted = "a string"
			}
		case "keywords":
			if !isTextList(member.Value) {
				wanted = "a list of strings"
			}
		case "author":
			if !isTextMap(member.Value) || unknownKey(member.Value, "name", "email", "url") != "" {
				wanted = "an object of the strings name, email and url"
			}
		default:
			if member.Key != "extensions" || member.Value.Kind != document.Object {
				l.report(sdk.Warning, sdk.Diagnostic{
					File: p.manifestFile, Line: member.Line, Remedy: standardRemedy,
					Summary: fmt.Sprintf("%q is ignored, because the standard's manifest has no such field", member.Key),
				})
			}
		}
		if wanted != "" {
			failure.Line = member.Line
			failure.Summary = fmt.Sprintf("the manifest's %q must be %s", member.Key, wanted)
			return failure
		}
	}
	return nil
}

func isStandardName(name string) bool {
	return regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,62}[a-z0-9])?$`).MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// standardPluginServers reads mcp.json, the only place for the servers of a standard plugin.
func (l *load) standardPluginServers(p *plugin) ([]sdk.Server, error) {
	path := filepath.Join(p.root, standardServers)
	if isDir(path) || !staysInside(p.root, path) {
		l.report(sdk.Warning, sdk.Diagnostic{File: path, Summary: "no server is loaded, because this is not a file inside the plugin", Remedy: standardRemedy})
		return nil, nil
	}
	top, err := l.read(path)
	if top == nil || err != nil {
		return nil, err
	}
	servers := l.readStandardFile(p, path, top)
	l.forwardCodexVariables(p, servers)
	return servers, nil
}

// readStandardFile skips each invalid server with a warning that names it, so that its entries in the clients stay.
func (l *load) readStandardFile(p *plugin, file string, top *document.Node) []sdk.Server {
	entries := top.Get("mcpServers")
	if entries == nil || entries.Kind != document.Object {
		l.report(sdk.Warning, sdk.Diagnostic{File: file, Line: top.Line, Summary: "no server is loaded, because mcpServers is missing or is not an object", Remedy: standardRemedy})
		return nil
	}
	var fileProblem error
	if top.Get("$schema").String() != serversSchema {
		fileProblem = fmt.Errorf("the file's $schema is not %s", serversSchema)
	} else if key := unknownKey(top, "$schema", "mcpServers"); key != "" {
		fileProblem = fmt.Errorf("the file has the unknown field %q", key)
	}
	folders := standardFolders{root: p.root, home: l.settings.Home, data: ".agents/plugins/data/" + p.dataID()}
	var servers []sdk.Server
	for _, entry := range entries.Members {
		server, problem := folders.server(entry)
		if fileProblem != nil {
			problem = fileProblem
		}
		if last := entries.Get(entry.Key); last != entry.Value {
			problem = fmt.Errorf("the one of that name on line %d wins", last.Line)
		}
		if problem != nil {
			l.report(sdk.Warning, sdk.Diagnostic{
				File: file, Line: entry.Line, Server: entry.Key, Remedy: standardRemedy,
				Summary: fmt.Sprintf("server %q: skipped, because %v", entry.Key, problem),
			})
			continue
		}
		server.Name = entry.Key
		server.Origin = sdk.Origin{File: file, Line: entry.Line}
		servers = append(servers, server)
	}
	return servers
}

// staysInside reports whether a path is in a folder once links are followed. Neither need exist.
func staysInside(folder, path string) bool {
	relative, err := filepath.Rel(followLinks(folder), followLinks(path))
	return err == nil && filepath.IsLocal(relative)
}

// followLinks resolves the part of a path that exists. A broken link gives "".
func followLinks(path string) string {
	parent := filepath.Dir(path)
	if _, err := track.Lstat(path); err != nil && parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	resolved, _ := track.EvalSymlinks(path)
	return resolved
}

func isText(node *document.Node) bool { return node != nil && node.Kind == document.String }

func isTextList(node *document.Node) bool {
	return node.Kind == document.Array && !slices.ContainsFunc(node.Items, func(item *document.Node) bool { return !isText(item) })
}

func isTextMap(node *document.Node) bool {
	return node.Kind == document.Object && !slices.ContainsFunc(node.Members, func(member document.Member) bool { return !isText(member.Value) })
}

// unknownKey returns the first key of an object that is not among those given.
func unknownKey(object *document.Node, known ...string) string {
	for _, member := range object.Members {
		if !slices.Contains(known, member.Key) {
			return member.Key
		}
	}
	return ""
}

// membersOf accepts a missing object.
func membersOf(object *document.Node) []document.Member {
	if object == nil {
		return nil
	}
	return object.Members
}
