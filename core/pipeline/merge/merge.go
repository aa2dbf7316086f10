// Package merge makes one list from the servers of every source. It is not part of the Go API that mcpipe offers.
package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/sdk"
)

// Server is a normalized server, with its history.
type Server struct {
	sdk.Server
	config.Lifecycle
	// Targets names the targets that get the server: all of them when nil.
	Targets []string
	// Source is the ID of the source block that gave it, or one for which [config.IsOwn] holds.
	Source string
	// Layer is that of the file which has its source or server block.
	Layer config.Layer
	// TransportGuessed says that its definition declares no transport.
	TransportGuessed bool
	// CheckedAtStart says that a policy can judge it only once its references have values.
	CheckedAtStart bool
	// Replaced holds the definitions that lost to this one, earliest first.
	Replaced []Server
	// Overrides are those that changed it, weakest first.
	Overrides []config.Override
}

// GoesTo reports whether a target gets the server.
func (s Server) GoesTo(target config.Target) bool {
	return target.Admits(s.Name) && (s.Targets == nil || slices.ContainsFunc(s.Targets, target.Is))
}

// Merge takes definitions in their order of precedence, lowest first, applies
// one layer's overrides, and returns the servers sorted by name. Those of the
// weaker layers, already merged, are the first definitions.
//
// With incomplete set, some source has failed. An override that matches no
// server may then be meant for one of that source's, and is not reported.
func Merge(definitions []Server, pipeline *config.Pipeline, incomplete bool) ([]Server, sdk.Diagnostics) {
	var diagnostics sdk.Diagnostics
	byName := make(map[string]*Server, len(definitions))
	for _, later := range definitions {
		if earlier := byName[later.Name]; earlier != nil {
			if earlier.Source == later.Source && earlier.Origin.File == later.Origin.File {
				diagnostics = append(diagnostics, duplicate(*earlier, later))
			}
			later.replace(*earlier)
		}
		byName[later.Name] = &later
	}
	dropSuperseded(byName)
	servers := make([]Server, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		servers = append(servers, *byName[name])
	}
	return servers, append(diagnostics, applyAll(pipeline.Overrides, servers, incomplete)...)
}

func (s *Server) replace(loser Server) {
	history := loser.Replaced
	loser.Replaced = nil
	s.Replaced = slices.Concat(history, []Server{loser}, s.Replaced)
}

func duplicate(earlier, later Server) sdk.Diagnostic {
	return sdk.Diagnostic{
		Severity: sdk.Warning, File: later.Origin.File, Line: later.Origin.Line, Server: later.Name,
		Summary: fmt.Sprintf("server %q is defined twice; this one wins over the one on line %d", later.Name, earlier.Origin.Line),
		Remedy:  "Remove or rename one of them.",
	}
}

// dropSuperseded removes a loaded server if another source gives the same URL under another name, and says that it supersedes it.
func dropSuperseded(byName map[string]*Server) {
	names := slices.Sorted(maps.Keys(byName))
	successors := map[string]*Server{}
	for _, name := range slices.Backward(names) {
		for _, url := range byName[name].Supersedes {
			successors[strings.TrimSuffix(url, "/")] = byName[name]
		}
	}
	for _, name := range names {
		server := byName[name]
		successor := successors[strings.TrimSuffix(server.URL.String(), "/")]
		if successor != nil && len(server.Supersedes) == 0 && server.Source != successor.Source && !config.IsOwn(server.Source) {
			successor.replace(*server)
			delete(byName, name)
		}
	}
}
