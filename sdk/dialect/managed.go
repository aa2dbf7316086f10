package dialect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// Managed describes the files of [sdk.ScopeManaged], with which an administrator controls the client.
type Managed struct {
	// Servers names the file that gives servers to every user, if there is one. It is shaped as the client's other files.
	Servers string
	// NeedsServers says that the lists are not safe without that file. Otherwise the option lists_only leaves it out.
	NeedsServers bool
	// Lists returns the documents that hold the allow- and deny-lists, with any gaps and diagnostics.
	Lists func(Listing) sdk.EmitResult
}

// Listing is what a client's managed lists are made from.
type Listing struct {
	// Folder is where the files go.
	Folder string
	// GivesServers says that the file of [Managed.Servers] is written too.
	GivesServers bool
	// Servers are the target's own, and AlsoAllowed those of [sdk.EmitRequest.AlsoAllowed].
	Servers, AlsoAllowed []Identity
	Rules                []sdk.PolicyRule
}

// Identity is what an entry starts or connects to, in the client's own spelling.
type Identity struct {
	// Server is its name in the request, and Name that of its entry.
	Server, Name string
	// Command holds the program and its arguments. A remote server has a URL.
	Command []string
	URL     string
	// Bridge says that the command is mcpipe's bridge or gateway.
	Bridge bool
}

func (m *Managed) options() []sdk.Option {
	if m.NeedsServers {
		return nil
	}
	return []sdk.Option{{Name: "lists_only", Type: sdk.OptionBool, Description: "In managed scope, write the lists and give the users no servers."}}
}

func (d Dialect) emitManaged(request sdk.EmitRequest) (sdk.EmitResult, error) {
	if request.Path == "" {
		return sdk.EmitResult{}, sdk.Diagnostic{
			Severity: sdk.Error, Summary: "a target in managed scope needs a path",
			Remedy: fmt.Sprintf(`Name the folder to write, such as path = "dist/%s".`, d.Name),
		}
	}
	var options struct {
		ListsOnly bool `json:"lists_only"`
	}
	if err := request.DecodeOptions(&options); err != nil {
		return sdk.EmitResult{}, err
	}
	config := Config{Settings: request.Settings, Path: request.Path}
	givesServers := d.Managed.Servers != "" && !options.ListsOnly
	if givesServers {
		config, _ = d.open(request.Settings, filepath.Join(request.Path, d.Managed.Servers)) // mcpipe reports a file that does not parse
	}
	d.Hooks.Check = nil // it is about one user's trust and switches
	c, err := d.codecFor(config)
	if err != nil {
		return sdk.EmitResult{}, err
	}
	result, err := c.emit(request.Servers)
	if err != nil {
		return result, err
	}
	approved := Listing{Folder: request.Path, GivesServers: givesServers, Servers: c.identities(request.Servers, result.Documents[0]), Rules: request.Rules}
	for _, server := range request.AlsoAllowed {
		alone := []sdk.Server{server} // several may have one name
		other, err := c.emit(alone)
		if err != nil {
			return result, err
		}
		approved.AlsoAllowed = append(approved.AlsoAllowed, c.identities(alone, other.Documents[0])...)
	}
	if !givesServers {
		result.Documents = nil
	}
	lists := d.Managed.Lists(approved)
	result.Documents = append(result.Documents, lists.Documents...)
	result.Gaps = append(result.Gaps, lists.Gaps...)
	result.Diagnostics = append(result.Diagnostics, lists.Diagnostics...)
	result.Caveats = nil // they are about this machine's variables
	return result, nil
}

func (c *codec) identities(servers []sdk.Server, written sdk.Document) (identities []Identity) {
	for _, entry := range written.Entries {
		if entry.Auxiliary {
			continue
		}
		server := servers[slices.IndexFunc(servers, func(s sdk.Server) bool { return s.Name == entry.Server })]
		fields, _ := document.Parse("", entry.Value, sdk.JSON) // the emitter has just encoded it
		identity := Identity{Server: entry.Server, Name: entry.Key.Name, Bridge: server.Bridge != nil}
		switch command := get(fields, c.Keys.Command); {
		case command == nil:
			identity.URL = get(fields, c.urlKey(cmp.Or(server.Transport, sdk.HTTP))).String()
		case c.Keys.Args == "":
			identity.Command = command.Strings()
		default:
			identity.Command = append([]string{command.String()}, get(fields, c.Keys.Args).Strings()...)
		}
		identities = append(identities, identity)
	}
	return identities
}
