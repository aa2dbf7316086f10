// Package approval is the file, beside a client's managed lists, that says what each approved server runs.
// The lists show only that a server is bridged, so a bridge holds itself to this file.
// The package is not part of the Go API that mcpipe offers.
package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// FileName is the same in every client's folder.
const FileName = "mcpipe-approved.json"

const version = 1

// Server is what a server runs, with its references unresolved. It holds no secret and no path of a machine.
type Server struct {
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
	Builtin string   `json:"builtin,omitempty"`
}

// Equal reports whether both run the same.
func (s Server) Equal(other Server) bool {
	return slices.Equal(s.Command, other.Command) && s.URL == other.URL && s.Builtin == other.Builtin
}

// Folders are this machine's.
type Folders struct{ Root, Home string }

// Of returns what a server runs, the same on every machine.
func (f Folders) Of(server sdk.Server) Server {
	server = secret.Replace(server, func(secret.Literal) sdk.Value { return sdk.Text(secret.Mask) })
	runs := Server{URL: f.spell(server.URL), Builtin: server.Builtin}
	if len(server.Command) > 0 {
		for _, word := range slices.Concat([]sdk.Value{server.Command}, server.Args) {
			runs.Command = append(runs.Command, f.spell(word))
		}
	}
	return runs
}

func (f Folders) spell(value sdk.Value) string {
	var text strings.Builder
	for _, part := range value {
		switch part.Kind {
		case sdk.PartLocalPath:
			text.WriteString("${local_path}/" + filepath.Base(part.Text))
		case sdk.PartSecretCommand:
			text.WriteString(secret.Mask) // its own words may hold anything
		case sdk.PartText:
			text.WriteString(f.portable(part.Text))
		default:
			text.WriteString(part.String())
		}
	}
	return text.String()
}

// In reports whether a text is or assigns a path in one of the folders.
func (f Folders) In(text string) bool { return f.portable(text) != text }

func (f Folders) portable(text string) string {
	return replaceFolder(replaceFolder(text, f.Root, sdk.ProjectRoot().String()), f.Home, sdk.Home().String())
}

// replaceFolder looks only where a path can begin: /app in "-v data:/app" is a container's, even if the project is there too.
func replaceFolder(text, folder, name string) string {
	before, rest, found := strings.Cut(text, folder)
	begins := before == "" || strings.HasSuffix(before, "=") || strings.HasSuffix(before, " ") || strings.HasSuffix(before, "://")
	ends := rest == "" || strings.ContainsAny(rest[:1], `/\:; `)
	if !found || !begins || !ends || folder == filepath.Dir(folder) || folder == "" {
		return text
	}
	return before + name + replaceFolder(rest, folder, name)
}

// Document returns the file for a folder.
func (f Folders) Document(folder string, servers []sdk.Server) sdk.Document {
	file := sdk.Document{Path: filepath.Join(folder, FileName), Format: sdk.JSON, ConnectionFields: []string{"command", "url", "builtin"}}
	for _, server := range servers {
		value, _ := json.Marshal(f.Of(server)) // it holds only strings
		node, _ := document.Parse("", value, sdk.JSON)
		key := sdk.Key{Parent: []string{"servers"}, Name: server.Name}
		file.Entries = append(file.Entries, sdk.Entry{Server: server.Name, Key: key, Value: node.JSON()})
	}
	key := sdk.Key{Name: "version", NameField: sdk.KeyIsSetting}
	file.Entries = append(file.Entries, sdk.Entry{Key: key, Value: fmt.Appendf(nil, `{"value":%d}`, version)})
	return file
}

// Read returns a folder's approved servers by name. Without the file there are none.
func Read(folder string) (map[string]Server, error) {
	path := filepath.Join(folder, FileName)
	top, err := document.Read(path, sdk.JSON)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Version int
		Servers map[string]Server
	}
	err = top.Decode(&file)
	switch {
	case file.Version > version:
		summary := fmt.Sprintf("the file has format version %d, and this mcpipe knows only %d", file.Version, version)
		return nil, sdk.Diagnostic{Severity: sdk.Error, File: path, Summary: summary, Remedy: "A newer mcpipe wrote it. Upgrade mcpipe."}
	case err != nil || file.Version < 1:
		return nil, sdk.Diagnostic{Severity: sdk.Error, File: path, Summary: "the file is damaged", Remedy: "Ask your administrator to deploy it again."}
	}
	return file.Servers, nil
}
