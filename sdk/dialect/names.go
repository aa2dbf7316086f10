package dialect

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// names maps each server's name to its key in the file. Clients build the
// names of tools from it, and flatten its odd characters on the way. So a name
// that could be taken for another gets a suffix, which depends on itself alone.
func (c *codec) names(servers []sdk.Server) (map[string]string, sdk.Diagnostics) {
	alike := map[string][]string{}
	for _, server := range servers {
		flat := flatten(c.legal(server.Name))
		alike[flat] = append(alike[flat], server.Name)
	}
	names := make(map[string]string, len(servers))
	var collisions sdk.Diagnostics
	for _, server := range servers {
		name := c.legal(server.Name)
		flat := flatten(name)
		isSafe := name == server.Name && !strings.ContainsFunc(name, isOdd)
		if rivals := alike[flat]; len(rivals) > 1 && !isSafe {
			sum := sha256.Sum256([]byte(server.Name))
			name = strings.TrimPrefix(fmt.Sprintf("%s-%x", flat, sum[:3]), "-")
			rival := rivals[slices.IndexFunc(rivals, func(other string) bool { return other != server.Name })]
			collisions = append(collisions, c.diagnostic(sdk.Warning, 0,
				fmt.Sprintf("the names %q and %q would collide in %s, so the first is written as %q", server.Name, rival, c.Title, name),
				"Rename one of the servers."))
		}
		names[server.Name] = name
	}
	return names, collisions
}

func (c *codec) legal(name string) string {
	if c.illegal != nil {
		name = c.illegal.ReplaceAllString(name, "_")
	}
	if slices.Contains(c.ReservedNames, name) {
		return name + "-server"
	}
	return name
}

func flatten(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return isOdd(r) || r == '_' || r == '-' }), "_")
}

func isOdd(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
