package clients

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// This file writes the managed lists. managed_read*.go read those of this machine.

const (
	managedSettings   = "managed-settings.json"
	claudeManagedMCP  = "managed-mcp.json"
	codexRequirements = "requirements.toml"
	geminiSettings    = "settings.json"

	allowedServers = "allowedMcpServers"
	deniedServers  = "deniedMcpServers"
	claudeListLock = "allowManagedMcpServersOnly"
)

// An allow-list that would be empty holds this server, which cannot exist. No list at all would allow everything.
const (
	noServerName = "none-approved"
	noServerURL  = "https://none-approved.invalid/"
)

func claudeManaged() *dialect.Managed {
	return &dialect.Managed{Servers: claudeManagedMCP, Lists: func(approved dialect.Listing) sdk.EmitResult {
		result := matcherLists(approved, "Claude Code")
		isAllowedURL := func(rule sdk.PolicyRule) bool { return !rule.Deny && len(rule.URLs) > 0 }
		if approved.GivesServers && slices.ContainsFunc(approved.Rules, isAllowedURL) {
			result.Diagnostics = append(result.Diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, Summary: "Claude Code loads only the servers of " + claudeManagedMCP + ", whatever else the lists allow",
				Remedy: "To let users add servers at the allowed URLs, set lists_only = true.",
			})
		}
		// Without this, each user's own settings could add to the allow-list.
		lock := sdk.Entry{Key: sdk.Key{Name: claudeListLock, NameField: sdk.KeyIsSetting}, Value: compactJSON(object{"value": true}), Auxiliary: true}
		result.Documents[0].Entries = append(result.Documents[0].Entries, lock)
		return result
	}}
}

// copilotManaged leaves out Claude Code's lock, with which Copilot CLI would start none of a user's or project's servers.
func copilotManaged() *dialect.Managed {
	return &dialect.Managed{Lists: func(approved dialect.Listing) sdk.EmitResult {
		var tooWide []sdk.PolicyRule
		approved.Rules = slices.DeleteFunc(slices.Clone(approved.Rules), func(rule sdk.PolicyRule) bool {
			if rule.Deny || !slices.ContainsFunc(rule.URLs, limitsPathByWildcard) {
				return false
			}
			tooWide = append(tooWide, rule)
			return true
		})
		result := matcherLists(approved, "Copilot CLI")
		result.Diagnostics = append(result.Diagnostics, notExpressed("Copilot CLI lets /../ lead out of a pattern's path", tooWide)...)
		return result
	}}
}

func limitsPathByWildcard(pattern string) bool {
	_, rest, _ := strings.Cut(pattern, "://")
	_, location, _ := strings.Cut(rest, "/")
	return location != "*" && strings.Contains(location, "*")
}

// matcherLists writes the lists of commands and URL patterns that Claude Code and Copilot have in common.
func matcherLists(approved dialect.Listing, title string) (result sdk.EmitResult) {
	var allowed, denied []sdk.Entry
	for _, server := range slices.Concat(approved.Servers, approved.AlsoAllowed) {
		if strings.Contains(server.URL, "*") {
			result.Gaps = append(result.Gaps, sdk.Gap{Server: server.Server, Reason: title + " would take the * in its URL for a wildcard"})
			continue
		}
		allowed = append(allowed, listItem(server.Server, matcherFor(server.Command, server.URL), allowedServers))
	}
	var inexpressible []sdk.PolicyRule
	for _, rule := range approved.Rules {
		if len(rule.URLs) == 0 {
			inexpressible = append(inexpressible, rule)
		}
		for _, pattern := range rule.URLs {
			if rule.Deny {
				denied = append(denied, listItem("", object{"serverUrl": pattern}, deniedServers))
			} else {
				allowed = append(allowed, listItem("", object{"serverUrl": pattern}, allowedServers))
			}
		}
	}
	if len(allowed) == 0 {
		allowed = append(allowed, listItem("", object{"serverUrl": noServerURL}, allowedServers))
	}
	result.Documents = []sdk.Document{{Path: filepath.Join(approved.Folder, managedSettings), Format: sdk.JSON, Entries: append(allowed, denied...)}}
	result.Diagnostics = notExpressed(title+" matches only whole command lines", inexpressible)
	return result
}

// matcherFor returns the item of a list that matches one server and no other.
func matcherFor(command []string, address string) object {
	if address == "" {
		return object{"serverCommand": command}
	}
	// A pattern without a path would match every path.
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" && parsed.Path == "" {
		origin, query, hasQuery := strings.Cut(address, "?")
		address = origin + "/"
		if hasQuery {
			address += "?" + query
		}
	}
	return object{"serverUrl": address}
}

func codexManaged() *dialect.Managed {
	return &dialect.Managed{Servers: "config.toml", Lists: func(approved dialect.Listing) sdk.EmitResult {
		servers := slices.Concat(approved.Servers, approved.AlsoAllowed)
		if len(servers) == 0 {
			servers = []dialect.Identity{{Name: noServerName, URL: noServerURL}}
		}
		requirements := sdk.Document{Path: filepath.Join(approved.Folder, codexRequirements), Format: sdk.TOML}
		taken := map[string]bool{}
		for _, server := range servers {
			if taken[server.Name] {
				continue // a name has one identity, and the target's own comes first
			}
			taken[server.Name] = true
			key := sdk.Key{Parent: []string{"mcp_servers"}, Name: server.Name}
			requirements.Entries = append(requirements.Entries, sdk.Entry{Server: server.Server, Key: key, Value: codexRequirement(server), Auxiliary: true})
		}
		return sdk.EmitResult{Documents: []sdk.Document{requirements}, Diagnostics: notExpressed("Codex only allows servers one by one", approved.Rules)}
	}}
}

// codexRequirement names every argument, since a command alone would allow it with any.
func codexRequirement(server dialect.Identity) json.RawMessage {
	if server.URL != "" {
		return compactJSON(object{"identity": object{"url": server.URL}})
	}
	type argument struct {
		Match string `json:"match"`
		Value string `json:"value"`
	}
	type command struct {
		Executable string     `json:"executable"`
		Args       []argument `json:"args"`
	}
	wanted := command{Executable: server.Command[0], Args: []argument{}}
	for _, arg := range server.Command[1:] {
		wanted.Args = append(wanted.Args, argument{Match: "exact", Value: arg})
	}
	return compactJSON(object{"identity": object{"command": wanted}})
}

// geminiManaged needs the servers, as its lists hold only names. The system's definition of a name beats every other.
func geminiManaged() *dialect.Managed {
	return &dialect.Managed{Servers: geminiSettings, NeedsServers: true, Lists: func(approved dialect.Listing) sdk.EmitResult {
		settings := sdk.Document{Path: filepath.Join(approved.Folder, geminiSettings), Format: sdk.JSON}
		diagnostics := notExpressed("Gemini CLI lists only names", approved.Rules)
		for _, server := range approved.Servers {
			settings.Entries = append(settings.Entries, listItem(server.Server, server.Name, "mcp", "allowed"))
		}
		if len(approved.Servers) == 0 {
			settings.Entries = []sdk.Entry{listItem("", noServerName, "mcp", "allowed"), listItem("", noServerName, "mcp", "excluded")}
		} else {
			diagnostics = append(diagnostics, sdk.Diagnostic{
				Severity: sdk.Note, Summary: "Gemini CLI runs the tools of the servers in mcp.allowed without asking",
				Remedy: "To have it ask, give it an administrator's policy with decision = \"ask_user\".",
			})
		}
		return sdk.EmitResult{Documents: []sdk.Document{settings}, Diagnostics: diagnostics}
	}}
}

// notExpressed gives one message for the allow rules that a client's lists cannot hold, and one for the deny rules.
func notExpressed(cause string, rules []sdk.PolicyRule) (diagnostics sdk.Diagnostics) {
	for _, kind := range []struct {
		deny          bool
		list, outcome string
	}{
		{false, "allow", "The pipeline's servers are allowed. To allow another, add it to the pipeline."},
		{true, "deny", "The allow-list keeps such servers out all the same."},
	} {
		var patterns []string
		diagnostic := sdk.Diagnostic{Severity: sdk.Note, Remedy: kind.outcome}
		for _, rule := range slices.Backward(rules) {
			if rule.Deny == kind.deny {
				patterns = slices.Insert(patterns, 0, fmt.Sprintf("%q", rule.Pattern))
				diagnostic.File = rule.File
				diagnostic.Line = rule.Line
			}
		}
		if len(patterns) > 0 {
			diagnostic.Summary = fmt.Sprintf("%s, so its managed files cannot express %s %s", cause, kind.list, strings.Join(patterns, ", "))
			diagnostics = append(diagnostics, diagnostic)
		}
	}
	return diagnostics
}

// listItem is auxiliary, so that an item which the administrator has put there stays theirs.
func listItem(server string, item any, list ...string) sdk.Entry {
	key := sdk.Key{Parent: list, Name: string(compactJSON(item)), NameField: sdk.ItemIsValue}
	return sdk.Entry{Server: server, Key: key, Value: json.RawMessage("{}"), Auxiliary: true}
}

type object = map[string]any

// compactJSON leaves <, > and & as they are, unlike encoding/json.
func compactJSON(value any) json.RawMessage {
	data, _ := json.Marshal(value) // it holds only strings, booleans and collections of them
	node, _ := document.Parse("", data, sdk.JSON)
	return node.JSON()
}
