package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/mcp"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/listings"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
	"github.com/mcpipe/mcpipe/sdk"
)

// Server is a server to offer.
type Server struct {
	sdk.Server
	Lifecycle
	// Pins holds the fingerprints of its tools. It is nil unless the server is pinned, and empty if it then had none.
	Pins map[string]string
	// EnvFileDigest changes with the variables in its env file. It is empty if that cannot be read.
	EnvFileDigest string
	// Rules changes with the policies, if they judge the server at its start. It must then start again.
	Rules string
}

// Guarded reports whether a filter or a pin may hide tools.
func (s Server) Guarded() bool { return s.Tools != nil || len(s.ExcludeTools) > 0 || s.pinned() }

func (s Server) pinned() bool { return s.Pins != nil }

// Options says how servers are reached and offered.
type Options struct {
	// Dial needs a Logger and a Resolver with Secrets. The handlers, capabilities and revision are filled in.
	Dial mcpclient.Options
	// NoPrefix leaves the names of tools and prompts as they are.
	NoPrefix bool
	// ShortNames leaves room in the names of tools for the prefix that a client adds.
	ShortNames bool
	// ListsOnce, if set, reports whether the client keeps its first list of tools. It is asked only if a server is slow.
	ListsOnce func() bool
	// Search offers two tools, to find and to call the others.
	Search bool
	// Share gives no HTTP client a connection of its own.
	Share bool
	// Listings remembers what lazy servers list, and Attach reaches shared ones.
	Listings listings.Store
	Attach   mcpclient.Attach
	// OnCall, if set, is told of each call of a tool once that has ended.
	OnCall func(Call)
}

// Manager keeps a connection to each server, whatever its transport, and knows the clients.
type Manager struct {
	options Options
	log     hclog.Logger
	// transparent says that clients list for themselves, so listings are kept only to check tools.
	transparent bool

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	warned  sync.Map
	// listed says which kinds any client has asked for. Only those and tools are loaded.
	listed [len(kinds)]atomic.Bool
	// soleJoined is closed when the one client over stdio has finished its handshake.
	soleJoined chan struct{}

	mu      sync.Mutex
	servers []Server
	// profile is nil until the servers are started.
	profile *profile
	// common is sorted by name, and replaced rather than changed.
	common []*upstream
	// clients holds each client that listens, with its private connections by server: nil where it uses the common one.
	clients map[*mcpserver.Client]map[string]*upstream
}

// profile is how a connection presents itself to its server.
type profile struct {
	capabilities jsonrpc.Object
	revision     string
	// owner is the one client that uses the connection. It is nil if any may.
	owner *mcpserver.Client
}

func profileOf(client *mcpserver.Client) *profile {
	return &profile{capabilities: client.Capabilities, revision: client.Revision, owner: client}
}

func newManager(servers []Server, options Options, transparent bool) *Manager {
	m := &Manager{
		options: options, log: options.Dial.Logger, transparent: transparent, servers: servers,
		soleJoined: make(chan struct{}), clients: map[*mcpserver.Client]map[string]*upstream{},
	}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// StartShared starts the servers for any number of clients. Without it they
// start when the one client speaks, and are told its capabilities and revision.
func (m *Manager) StartShared() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.profile = &profile{
		revision:     mcp.LATEST_PROTOCOL_VERSION,
		capabilities: jsonrpc.Fields(json.RawMessage(mcpclient.AllCapabilities)),
	}
	m.reconcile()
}

// Update replaces the servers. Those that are reached as before keep running.
func (m *Manager) Update(servers []Server) {
	m.mu.Lock()
	m.servers = servers
	var changes []func()
	if m.profile != nil {
		changes = m.reconcile()
	}
	m.mu.Unlock()
	for _, change := range changes {
		change()
	}
	if m.options.Search {
		m.broadcast(nil, tools.changed())
	}
}

// reconcile starts the servers that are new, and returns the changes to the others.
// Those notify clients, so the caller runs them after it releases mu.
func (m *Manager) reconcile() (changes []func()) {
	wanted := map[string]Server{}
	for _, server := range m.servers {
		wanted[server.Name] = server
	}
	update := func(u *upstream) (gone bool) {
		server, stays := wanted[u.name]
		if stays {
			changes = append(changes, func() { u.redefine(server) })
		} else {
			changes = append(changes, u.retire)
		}
		return !stays
	}
	for _, private := range m.clients {
		maps.DeleteFunc(private, func(_ string, u *upstream) bool { return u != nil && update(u) })
	}
	common := slices.DeleteFunc(slices.Clone(m.common), update)
	for _, u := range common {
		delete(wanted, u.name)
	}
	for _, server := range wanted {
		common = append(common, m.launch(server, m.profile))
	}
	slices.SortFunc(common, func(a, b *upstream) int { return strings.Compare(a.name, b.name) })
	m.common = common
	return changes
}

// Close ends every server, and returns once their processes are gone.
func (m *Manager) Close() {
	m.end()
	m.running.Wait()
}

// Statuses returns the status of each server.
func (m *Manager) Statuses() map[string]Status {
	m.mu.Lock()
	common := m.common
	m.mu.Unlock()
	statuses := make(map[string]Status, len(common))
	for _, u := range common {
		statuses[u.name] = u.status()
	}
	return statuses
}

// upstreamsOf returns the connection that a client has to each server, sorted by name.
func (m *Manager) upstreamsOf(client *mcpserver.Client) []*upstream {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.profile == nil {
		m.profile = profileOf(client)
		m.reconcile()
	}
	private := m.clients[client]
	if len(private) == 0 {
		return m.common
	}
	upstreams := slices.Clone(m.common)
	for i, u := range upstreams {
		if own := private[u.name]; own != nil {
			upstreams[i] = own
		}
	}
	return upstreams
}

func (m *Manager) warnOnce(message string, fields ...any) {
	if _, before := m.warned.LoadOrStore(fmt.Sprint(message, fields), true); !before {
		m.log.Warn(message, fields...)
	}
}
