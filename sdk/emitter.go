package sdk

import (
	"context"
	"encoding/json"
)

// Emitter turns servers into the entries of a client's file.
type Emitter interface {
	Plugin
	// Emit returns the nearest entry for each server, and a [Gap] wherever the
	// client would not do exactly what the server says. mcpipe may then call
	// it again, with bridges (plain stdio servers) in place of those servers.
	// Emit may read files but changes none. An error fails the target, whose
	// files then stay as they are.
	Emit(ctx context.Context, request EmitRequest) (EmitResult, error)
}

// EmitRequest is one target block.
type EmitRequest struct {
	Settings
	// Servers are sorted by name. A disabled one is to be left out, with no
	// gap, unless the client has an off switch that works.
	Servers []Server
	// Targets holds the types of all the pipeline's targets. Some clients read another's file beside their own.
	Targets []string
	// Rules is the team's policy, in [ScopeManaged].
	Rules []PolicyRule
	// AlsoAllowed holds, in [ScopeManaged], the bridges and gateways that the client
	// finds in the project's files. Its allow-list should admit them too.
	AlsoAllowed []Server
}

// EmitResult is what a target should hold.
type EmitResult struct {
	// Documents names each file of the target, even one that gets no entry.
	Documents   []Document
	Files       []GeneratedFile
	Gaps        []Gap
	Caveats     []Caveat
	Diagnostics Diagnostics
	// DisabledList is for a target in project scope, if its client has such a list.
	DisabledList *DisabledList
	// SkillFolders are those in which the client finds skills in the target's scope, the preferred one first.
	// Each is absolute, or relative to the project root, and is in the project or in the home folder.
	SkillFolders []string
	// InstalledPackages are those whose skills the client lists by itself, beside those of its folders.
	InstalledPackages []InstalledPackage
}

// DisabledList is where one person switches off servers of the project's file: a list of
// entry names, in a JSON file that is not committed. mcpipe adds and removes its own names there.
type DisabledList struct {
	// Path is absolute, or relative to the project root. It is in the project or in the home folder.
	Path string
	// Keys lead from the top of the file to the list.
	Keys []string
}

// Format is the syntax of a [Document].
type Format string

// The formats that mcpipe edits in place.
const (
	JSON Format = "json" // with or without comments and trailing commas
	TOML Format = "toml"
	YAML Format = "yaml"
)

// Document is a file that others edit too, with the entries wanted in it.
type Document struct {
	// Path is absolute, or relative to the project root.
	Path   string
	Format Format
	// Seed is the text that a new file starts from.
	Seed    string
	Entries []Entry
	// ConnectionFields leave an entry of ours whenever its value lacks them,
	// whoever wrote them, so that an old token never follows a new URL. Other
	// fields that mcpipe did not write stay.
	ConnectionFields []string
}

// Key locates an entry in a document.
type Key struct {
	// Parent leads from the top of the document to the map or list that holds the entry.
	Parent []string `json:"parent,omitempty"`
	// Name is the entry's key in that map.
	Name string `json:"name"`
	// NameField is set when the parent is a list. The entry is then the item
	// in which this field has the value Name. See also [ItemIsValue] and [KeyIsSetting].
	NameField string `json:"name_field,omitempty"`
}

// Entry is one thing that a server needs in a document.
type Entry struct {
	// Server is the name of that server in the request. An auxiliary entry may have none.
	Server string
	Key    Key
	// Value is a JSON object, whatever the document's format. Its key order is kept.
	Value json.RawMessage
	// SameAs is the entry now in the file, as JSON, if it is spelled otherwise
	// but means the same. mcpipe then adopts it and reports no clash.
	SameAs json.RawMessage
	// Auxiliary marks an entry that is not the server but something that it
	// needs, such as a prompted input. The user's own servers may need it too,
	// so one that is there already is used and never owned.
	Auxiliary bool
	// SwitchedOffBy names the field of the entry now in the file that switches
	// the server off, if one does. mcpipe tells the user, unless it wrote that field.
	SwitchedOffBy string
}

// GeneratedFile is a file that mcpipe owns whole.
type GeneratedFile struct {
	// Path is absolute, or relative to the project root.
	Path    string
	Content []byte
}

// Gap says that the client will not do exactly what a server asks.
type Gap struct {
	Server string
	// Reason is a clause such as "Codex has no SSE transport".
	Reason string
	// LosesToolFilter says that the nearest entry would offer hidden tools.
	LosesToolFilter bool
}

// Caveat is a warning that applies only to some values of a variable. mcpipe
// checks today's value, which the emitter therefore need not see.
type Caveat struct {
	Server   string
	Variable string
	// Pattern is an RE2 expression. The warning is given when the variable is set and matches.
	Pattern string
	Warning string
}
