package dialect

import (
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// BlanketApproval is a setting that makes a client stop asking its user. `mcpipe audit` reports those of the built-in clients.
type BlanketApproval struct {
	// Files hold the setting. With none, it is a field of a server's entry.
	Files []File
	// Key names it. A dot leads into a nested object.
	Key string
	// Value is an RE2 expression for its whole value, or for an item of its list.
	// A group in it names the server. In Files, a value that names none approves every server of a project.
	Value string
}

// Approved is a [BlanketApproval] that is in force.
type Approved struct {
	sdk.Origin
	Key string
	// Server has every tool approved. If it is empty, every server of a project may start.
	Server string
}

// ApprovedInEntry returns the blanket approvals in a server's entry for this client.
func (d Dialect) ApprovedInEntry(server sdk.Server) (found []Approved) {
	if len(d.BlanketApprovals) == 0 || server.Extra[d.Name] == nil {
		return nil
	}
	fields, _ := document.Parse("", server.Extra[d.Name], sdk.JSON) // what does not parse approves nothing
	for _, approval := range d.BlanketApprovals {
		if len(approval.Files) == 0 && len(approval.find("", fields)) > 0 {
			found = append(found, Approved{Origin: server.Origin, Key: approval.Key, Server: server.Name})
		}
	}
	return found
}

// ApprovedInSettings returns the blanket approvals in the client's settings of a scope, and the files that hold such settings.
// There is a diagnostic for each file that cannot be read.
func (d Dialect) ApprovedInSettings(settings sdk.Settings) (found []Approved, files []string, failures sdk.Diagnostics) {
	for _, approval := range d.BlanketApprovals {
		for _, path := range (Dialect{Files: approval.Files}).Paths(settings) {
			top, err := document.Read(path, d.formatOf(path))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				failures = append(failures, sdk.Failure(err))
			}
			files = append(files, path)
			found = append(found, approval.find(path, top)...)
		}
	}
	return found, distinct(files), failures
}

func (b BlanketApproval) find(path string, object *document.Node) (found []Approved) {
	setting := object.Get(strings.Split(b.Key, ".")...)
	if setting == nil {
		return nil
	}
	pattern := regexp.MustCompile(`^(?:` + b.Value + `)$`)
	for _, value := range append([]*document.Node{setting}, setting.Items...) {
		match := pattern.FindStringSubmatch(value.Text)
		if match != nil {
			found = append(found, Approved{Origin: sdk.Origin{File: path, Line: value.Line}, Key: b.Key, Server: strings.Join(match[1:], "")})
		}
	}
	return found
}
