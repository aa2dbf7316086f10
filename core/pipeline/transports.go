package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpipe/mcpipe/core/pipeline/merge"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/sdk"
)

// withGuessedTransports gives a server that declares no transport the one that a probe once found, else HTTP.
func withGuessedTransports(servers []merge.Server, locked map[string]state.Transport) []merge.Server {
	servers = slices.Clone(servers)
	for i, server := range servers {
		if server.Transport != "" {
			continue
		}
		servers[i].TransportGuessed = true
		servers[i].Transport = sdk.HTTP
		if found := locked[server.Name]; found.Transport == sdk.SSE && isURLOf(found, server.Server) {
			servers[i].Transport = sdk.SSE
		}
	}
	return servers
}

// probedTransport returns what a probe found at the URL of a server whose transport was guessed, or "".
// The probe saw this person's servers, so a server of that name may have had another URL.
func (l *Loaded) probedTransport(server merge.Server, found map[string]sdk.Transport) sdk.Transport {
	if !server.TransportGuessed || found[server.Name] == "" {
		return ""
	}
	if probed, err := l.Server(server.Name); err != nil || probed.URL.String() != server.URL.String() {
		return ""
	}
	return found[server.Name]
}

// withProbedTransports returns the servers with the transports that a probe found.
func (l *Loaded) withProbedTransports(servers []merge.Server, found map[string]sdk.Transport) []merge.Server {
	servers = append([]merge.Server{}, servers...)
	for i, server := range servers {
		servers[i].Transport = cmp.Or(l.probedTransport(server, found), server.Transport)
	}
	return servers
}

// recordTransports returns the new record of some servers' transports, in place of the old one.
func recordTransports(loaded *Loaded, servers []merge.Server, old map[string]state.Transport, found map[string]sdk.Transport, incomplete bool) map[string]state.Transport {
	locked := map[string]state.Transport{}
	if incomplete { // the missing servers may come back
		maps.Copy(locked, old)
	}
	for _, server := range servers {
		if !server.TransportGuessed {
			continue
		}
		if transport := loaded.probedTransport(server, found); transport != "" {
			locked[server.Name] = state.Transport{URLHash: urlHash(server.Server), Transport: transport}
		} else if known, ok := old[server.Name]; ok && isURLOf(known, server.Server) {
			locked[server.Name] = known
		}
	}
	return locked
}

// isURLOf also takes the hash of the whole URL, which a release that saw no secret in it has stored.
func isURLOf(found state.Transport, server sdk.Server) bool {
	return found.URLHash == urlHash(server) || found.URLHash == state.Hash([]byte(server.URL.String()))
}

func urlHash(server sdk.Server) string {
	return state.Hash([]byte(secret.Masked(sdk.Server{URL: server.URL}).URL.String()))
}

// withDeclaredTransport drops a guessed transport, so that the client detects the real one.
func withDeclaredTransport(server merge.Server) sdk.Server {
	if server.TransportGuessed && len(server.URL) > 0 {
		server.Transport = ""
	}
	return server.Server
}

// personalRecord returns the personal record with the transports that a probe found for this person's own servers.
func (l *Loaded) personalRecord(probed Probed) state.Personal {
	record := l.Personal
	incomplete := len(l.sources.Failed)+len(l.refused) > 0
	record.Transports = recordTransports(l, l.personalServers(), record.Transports, probed.Transports, incomplete)
	return record
}
