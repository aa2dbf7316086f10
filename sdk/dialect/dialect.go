// Package dialect describes a client's MCP config once, and makes of that
// description both a loader and an emitter.
//
// What a description leaves out, the client is taken to lack. The emitter then
// reports an [sdk.Gap] for each server that needs it, and mcpipe bridges that
// server. So start with little, and add what you have seen the client do.
package dialect

import (
	"cmp"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
)

// Dialect describes one client. Name, Files, Root, Transports and
// [Keys.Command] are required.
type Dialect struct {
	// Name is the type of its source and target blocks, such as "cursor".
	Name string
	// Title is the client's name in messages. It defaults to Name.
	Title string
	// Version is the plugin's version.
	Version string

	// Files lists its config files. The first one's scope is the default.
	// Within a scope, an earlier file beats a later one.
	Files []File
	// Format is that of a file whose extension does not tell. It defaults to JSON.
	Format sdk.Format
	// Seed is the text that a new file starts from.
	Seed string
	// Root leads from the top of a file to the map of servers.
	Root []string
	// RootOnly says that a file may be huge. [Config.Top] of such a file holds only the way to Root.
	RootOnly bool
	// List says that Root is a list, whose items are named by [Keys.Name].
	List bool

	// Transports holds those that the client speaks.
	Transports map[sdk.Transport]Form
	Keys       Keys
	Syntax     Syntax
	Timeouts   Timeouts

	// PassesEnv says that a stdio server inherits the client's whole environment.
	PassesEnv bool
	// CwdFromRoot says that a relative cwd in a project's file always starts
	// at the project's folder, wherever the user started the client.
	CwdFromRoot bool
	// IllegalInName is an RE2 expression for what a server's name must not hold. It becomes "_".
	IllegalInName string
	// ReservedNames are names that the client keeps for itself.
	ReservedNames []string
	// ForwardsUnset says that [Keys.Forward] may name a variable that is not set.
	ForwardsUnset bool
	// ListsToolsOnce says that the client keeps a server's first list of tools, and ignores list_changed.
	ListsToolsOnce bool
	// SharesFileWith names the clients that read one of its files too. See [sdk.Description].
	SharesFileWith []string
	// PersonalScope is that of its files for one person in one project. See [sdk.Description].
	PersonalScope string
	// Launch says how it starts a server. [sdk.Launch.LiteralEnv] follows from the other fields.
	Launch sdk.Launch
	// Skills lists the folders in which it finds skills, the preferred one first. Of a [File], only Scope, Path and OS count.
	Skills []File
	// BlanketApprovals are its settings that approve every tool or server beforehand.
	BlanketApprovals []BlanketApproval
	// Managed, if set, gives its emitter [sdk.ScopeManaged].
	Managed *Managed

	// Cacheable says that the hooks read files and variables only as [sdk.Description.Cacheable] requires.
	Cacheable bool

	Import Import
	Hooks  Hooks
}

// Import is what `mcpipe init` needs to know of a built-in client, beside its files.
type Import struct {
	// Default makes it a target in a project where no client is found.
	Default bool
	// Folder shows that a project uses the client. It defaults to the folder of the first file; "." is none.
	Folder string
	// PluginLoader names the loader of the client's own plugins, and
	// PluginManifest is the file that makes a folder such a plugin.
	PluginLoader   string
	PluginManifest string
	// Approvals are the fields in which it saves what the user has allowed.
	// ApprovalTables are such fields only when they hold an object.
	Approvals      []string
	ApprovalTables []string
}

// Form is how an entry shows its transport. Where HTTP and SSE have the same
// form, the client finds out by itself, and the loader leaves the transport open.
type Form struct {
	// Type is the value of [Keys.Type], if one is written.
	Type string
	// URL is the key of a remote server's address. It defaults to "url".
	URL string
}

// Keys names the fields of an entry. An empty one means that the client has no
// such field, or ignores it. A dot leads into a nested object: "oauth.clientId".
type Keys struct {
	// Name repeats the server's name inside its entry.
	Name        string
	Type        string
	Description string

	// Command holds the program. If Args is empty, it is a list that holds the arguments too.
	Command string
	Args    string
	Env     string
	// Forward lists variables to pass on under their own names.
	Forward string
	Cwd     string
	EnvFile string

	Headers string
	// HeadersHelper is a shell command that prints headers.
	HeadersHelper string

	// Enabled is false, or Disabled is true, for a server that is switched off.
	Enabled  string
	Disabled string
	// Tools lists the tools to offer, and none if the list is empty.
	Tools        string
	ExcludeTools string
	// Timeout limits one tool call. See [Timeouts].
	Timeout string

	OAuth OAuthKeys

	// Connection lists further top-level keys that say where a remote server is,
	// or with which credentials to reach it. See [sdk.Document.ConnectionFields].
	Connection []string
}

// OAuthKeys names the fields for an [sdk.OAuth].
type OAuthKeys struct {
	ClientID     string
	ClientSecret string
	// Scopes is a list. ScopeText is one string with spaces between the scopes.
	Scopes            string
	ScopeText         string
	CallbackPort      string
	ServerMetadataURL string
	// Off is false for a server that is never logged in to.
	Off string
}

// Timeouts describes the number under [Keys.Timeout]. A bridge gets its
// timeout by these two as they are before any hook runs.
type Timeouts struct {
	// Unit defaults to a millisecond.
	Unit time.Duration
	// Fractions says that the number need not be whole.
	Fractions bool
	// Min and Max bound what the client honours. Zero is no bound.
	Min, Max time.Duration
}

// Hooks cover what the data cannot say. Each is optional.
type Hooks struct {
	// ForFile adjusts a copy of the description for one file. The copy shares
	// its maps and slices with the original: replace them, do not change them.
	ForFile func(*Dialect, *Config)
	// Read is called for each entry that is loaded.
	Read func(*Reading)
	// Unread tells the user what else a loaded file holds that is not loaded.
	Unread func(Config) sdk.Diagnostics
	// Write is called for each server that is emitted.
	Write func(*Writing)
	// Check tells the user what may keep the wanted entries from working. It is
	// not called when there are none.
	Check func(Config, []sdk.Entry) sdk.Diagnostics
	// DisabledList says where one person switches off the servers of a project's file.
	DisabledList func(Config) sdk.DisabledList
	// Installed lists the plugins whose skills the client has by itself.
	Installed func(Config) []sdk.InstalledPackage
	// Env names the variables that the hooks look up with [sdk.Settings.Getenv].
	Env []string
}

func (d Dialect) describe(kind sdk.Kind, summary string) sdk.Description {
	description := sdk.Description{
		Kind: kind, Name: d.Name, Version: d.Version, Summary: summary,
		Env: d.variables(), Scopes: d.scopes(), Cacheable: d.Cacheable,
	}
	if kind != sdk.KindEmitter {
		return description
	}
	if d.Managed != nil {
		description.Scopes = append(description.Scopes, sdk.ScopeManaged)
		description.Options = d.Managed.options()
	}
	description.PromptsInputs = d.Syntax.Input != ""
	description.PersonalScope = d.PersonalScope
	description.PassesEnv = d.PassesEnv
	description.Launch = d.Launch
	description.Launch.LiteralEnv = !d.PassesEnv && d.Keys.Forward == "" && d.Syntax.Variable == ""
	description.ForwardsUnset = d.ForwardsUnset
	description.ListsToolsOnce = d.ListsToolsOnce
	description.SharesFileWith = d.SharesFileWith
	description.Timeouts = &sdk.Timeouts{Supported: d.Keys.Timeout != "", Min: d.Timeouts.Min, Max: d.Timeouts.Max}
	if !d.Timeouts.Fractions {
		description.Timeouts.Step = cmp.Or(d.Timeouts.Unit, time.Millisecond)
	}
	return description
}
