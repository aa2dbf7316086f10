package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file is the gate: it decides which of the merged servers a command may write, start or offer.

// Refusal says why no definition of a server may be used. A weaker one could lack the tool filter of the broken one.
type Refusal struct {
	Server string
	// Reason is a clause such as "its override failed".
	Reason string
	// Cause is the error for whoever asks for the server.
	Cause sdk.Diagnostic
	// Forbidden is the definition, if a policy refuses it. Its entries are then removed, where those of a broken one stay.
	Forbidden *merge.Server
}

// refuse takes servers out of l.Servers, so that no later stage or command can reach them.
// A server's first refusal stands. Whoever calls it reports the cause.
func (l *Loaded) refuse(refusals ...Refusal) {
	if l.refused == nil {
		l.refused = map[string]Refusal{}
	}
	for _, refusal := range refusals {
		if _, known := l.refused[refusal.Server]; !known {
			refusal.Cause.Severity = sdk.Error
			refusal.Cause.Server = refusal.Server
			l.refused[refusal.Server] = refusal
		}
	}
	l.Servers = slices.DeleteFunc(slices.Clone(l.Servers), func(server merge.Server) bool {
		_, refused := l.refused[server.Name]
		return refused
	})
}

// refusalsOf refuses each server that an error is about.
func refusalsOf(diagnostics sdk.Diagnostics, reason string) (refusals []Refusal) {
	for _, d := range diagnostics {
		if d.Severity == sdk.Error && d.Server != "" {
			refusals = append(refusals, Refusal{Server: d.Server, Reason: reason, Cause: d})
		}
	}
	return refusals
}

// Refusals lists the refused servers by name. One that is both forbidden and disabled is missed by nobody.
func (l *Loaded) Refusals() []Refusal {
	return slices.DeleteFunc(sortedRefusals(l.refused), func(r Refusal) bool { return r.Forbidden != nil && r.Forbidden.Disabled })
}

// AllRefusals is [Loaded.Refusals] with those too.
func (l *Loaded) AllRefusals() []Refusal { return sortedRefusals(l.refused) }

func sortedRefusals(refused map[string]Refusal) []Refusal {
	return slices.SortedFunc(maps.Values(refused), func(a, b Refusal) int { return strings.Compare(a.Server, b.Server) })
}

// refusedNames lists the servers whose entries a run leaves as they are: in every file, and only in this person's own.
func (l *Loaded) refusedNames() (team, personal []string) {
	for v, gated := range l.views {
		for name, refusal := range gated.refused {
			switch {
			case refusal.Forbidden != nil:
			case l.isTeams(v):
				team = append(team, name)
			default:
				personal = append(personal, name)
			}
		}
	}
	slices.Sort(team)
	slices.Sort(personal)
	return team, personal
}

// Knows reports whether the pipeline has a server of that name, even a refused one.
func (l *Loaded) Knows(name string) bool {
	_, refused := l.refused[name]
	_, found := l.find(name)
	return refused || found
}

// TeamKnows is [Loaded.Knows] without the personal layer.
func (l *Loaded) TeamKnows(name string) bool {
	_, refused := l.views[view{}].refused[name]
	_, found := findServer(l.TeamServers(), name)
	return refused || found
}

// Enabled returns the servers that are not disabled.
func (l *Loaded) Enabled() []merge.Server {
	return slices.DeleteFunc(slices.Clone(l.Servers), func(server merge.Server) bool { return server.Disabled })
}

// ServersToProbe returns the named servers, even disabled ones. With no names, it returns all that are enabled.
func (l *Loaded) ServersToProbe(names []string) ([]merge.Server, error) {
	if len(names) == 0 {
		return l.Enabled(), nil
	}
	var servers []merge.Server
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		server, err := l.Server(name)
		if err != nil && strings.Contains(name, "://") {
			return nil, errors.New("a server is probed by its name; for an address, write --url before it")
		}
		if err != nil {
			return nil, err
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// Offer returns a server with its pins, ready to dial.
func (l *Loaded) Offer(server merge.Server) gateway.Server {
	offered := gateway.Server{Server: withDeclaredTransport(server), Lifecycle: gateway.Lifecycle(server.Lifecycle), Pins: l.Pins(server.Name)}
	if server.CheckedAtStart {
		offered.Rules = l.PolicyLine()
	}
	return offered
}

// OfferNamed is [Loaded.Offer] for the server that a bridge names. It refuses a disabled one too.
func (l *Loaded) OfferNamed(name string) (gateway.Server, error) {
	server, err := l.Server(name)
	if err != nil {
		return gateway.Server{}, err
	}
	if server.Disabled {
		return gateway.Server{}, sdk.Diagnostic{
			Severity: sdk.Error,
			Summary:  fmt.Sprintf("server %q is disabled", name),
			Remedy:   "Enable it, or run `mcpipe run` to take it out of the clients' files.",
			File:     server.Origin.File,
			Line:     server.Origin.Line,
			Server:   name,
		}
	}
	return l.Offer(server), nil
}

// OfferAll is [Loaded.Offer] for the enabled servers. If target is not empty, only that target's count.
func (l *Loaded) OfferAll(target string) ([]gateway.Server, error) {
	servers := l.Enabled()
	if target != "" {
		targets, err := findTargets(l.Config, target)
		if err != nil {
			return nil, err
		}
		servers = slices.DeleteFunc(slices.Clone(l.ServersFor(targets[0])), func(server merge.Server) bool { return server.Disabled || !server.GoesTo(targets[0]) })
	}
	offered := make([]gateway.Server, len(servers))
	for i, server := range servers {
		offered[i] = l.Offer(server)
	}
	return offered, nil
}
