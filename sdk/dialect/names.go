package dialect

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// names returns each server's key in the file. Clients build the names of tools
// from it, and flatten its odd characters on the way. So a name that could be
// taken for another gets a suffix, which depends on itself alone.
func (c *codec) names(servers []sdk.Server) (names []string, collisions sdk.Diagnostics) {
	names = make([]string, len(servers))
	var unsafe []int
	for i := range servers {
		if names[i] = c.legal(servers[i].Name); names[i] != servers[i].Name || strings.ContainsFunc(names[i], isOdd) {
			unsafe = append(unsafe, i)
		}
	}
	if len(unsafe) == 0 {
		return names, nil
	}
	alike := map[string][]string{}
	for i, name := range names {
		flat := flatten(name)
		alike[flat] = append(alike[flat], servers[i].Name)
	}
	for _, i := range unsafe {
		name, flat := servers[i].Name, flatten(names[i])
		at := slices.IndexFunc(alike[flat], func(other string) bool { return other != name })
		if at < 0 {
			continue
		}
		sum := sha256.Sum256([]byte(name))
		names[i] = strings.TrimPrefix(fmt.Sprintf("%s-%x", flat, sum[:3]), "-")
		collisions = append(collisions, c.diagnostic(sdk.Warning, 0,
			fmt.Sprintf("the names %q and %q would collide in %s, so the first is written as %q", name, alike[flat][at], c.Title, names[i]),
			"Rename one of the servers."))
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
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return isOdd(r) || r == '_' || r == '-' }), "_")
}

func isOdd(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
