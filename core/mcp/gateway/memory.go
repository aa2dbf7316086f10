package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/mcp/listings"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
)

// memory lets an upstream answer for a server that does not run. The upstream's mu guards it, but for saving.
type memory struct {
	// stored is where a lazy server's listings go.
	stored listings.Memory
	// complete says that the handshake and the listings are known, from an earlier session or from the store.
	complete bool
	// stale says which listings are older than the present session.
	stale [len(kinds)]bool
	// saving keeps an older state from being written over a newer one.
	saving sync.Mutex
}

func (m *memory) markStale() {
	for _, of := range kinds {
		m.stale[of] = true
	}
}

// declared is what the server is told of its client.
func (u *upstream) declared() listings.Client {
	return listings.Client{Capabilities: u.capabilities(), Revision: u.profile.revision}
}

// openMemory finds the store's place for the definition as it resolves now.
func (u *upstream) openMemory(ctx context.Context, server Server) listings.Memory {
	var stored listings.Memory
	if server.Lazy {
		stored = u.manager.options.Listings.Of(ctx, server.Server)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.memory.stored = stored
	return stored
}

// recall fills in the handshake and the listings from the store, before the server's first start.
func (u *upstream) recall() {
	listing, found := u.openMemory(u.life, u.definition()).Recall(u.declared())
	if !found {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.handshake = listing.Info
	u.memory.complete = true
	u.memory.markStale()
	for _, of := range kinds {
		items, listed := listing.Items[of.method()]
		u.listings[of].listed = items
		if !listed {
			u.listings[of].err = unavailableError("the listing failed when the server last ran")
		}
		u.rebuildOffer(of)
	}
}

// resting reports whether memory stands in for the server. mu is held.
func (u *upstream) resting() bool { return u.session == nil && u.memory.complete }

func (u *upstream) isResting() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.resting()
}

// isListing reports whether any listing is being loaded. mu is held.
func (u *upstream) isListing() bool {
	return slices.ContainsFunc(kinds[:], func(of kind) bool { return !u.listings[of].loadingSince.IsZero() })
}

// remember follows each load of a listing. It tells a proxy's client that a new start has
// changed it, and stores the listings once all are in.
func (u *upstream) remember(session *mcpclient.Session, of kind, changed bool) {
	u.memory.saving.Lock()
	defer u.memory.saving.Unlock()
	u.mu.Lock()
	if session == nil || session != u.session || !u.server.OnDemand() {
		u.mu.Unlock()
		return
	}
	outdated := changed && u.memory.stale[of] && u.manager.transparent
	u.memory.stale[of] = false
	allIn := !u.isListing() && u.listings[tools].err == nil && session.Err() == nil
	u.memory.complete = u.memory.complete || allIn
	listing := listings.Listing{Info: u.handshake, Items: map[mcp.MCPMethod][]json.RawMessage{}}
	for _, of := range kinds {
		if u.listings[of].err == nil {
			listing.Items[of.method()] = u.listings[of].listed
		}
	}
	stored := u.memory.stored
	u.mu.Unlock()

	if outdated {
		u.manager.broadcast(u, of.changed())
	}
	if !allIn {
		return
	}
	if err := stored.Remember(u.declared(), listing); err != nil {
		u.manager.warnOnce("the server's listings are not remembered, so it will start with its client", "server", u.name, "error", err.Error())
	}
}

// identity returns what the server says of itself. It starts the server only if memory cannot tell.
func (u *upstream) identity(ctx context.Context) (mcpclient.Info, error) {
	if !u.isResting() {
		if _, err := u.connected(ctx); err != nil {
			return mcpclient.Info{}, err
		}
	}
	info := u.info()
	if !u.definition().OnDemand() {
		return info, nil
	}
	// Any start may bring other listings, and a client heeds list_changed only if it was announced.
	info.Capabilities = maps.Clone(info.Capabilities)
	for _, of := range kinds {
		if name := of.capability(); info.Has(name) {
			info.Capabilities[name] = info.Capabilities.Object(name).With("listChanged", json.RawMessage("true")).JSON()
		}
	}
	return info, nil
}

// listFromMemory answers a proxy's client in place of a server that does not run, if it asks for a listing.
func (u *upstream) listFromMemory(request *mcpserver.Request) (result json.RawMessage, answered bool, err error) {
	at := slices.IndexFunc(kinds[:], func(of kind) bool { return of.method() == request.Method })
	if at < 0 || request.Params.Has("cursor") {
		return nil, false, nil
	}
	of := kinds[at]
	u.mu.Lock()
	known := u.resting() && u.listings[of].err == nil
	u.mu.Unlock()
	switch {
	case !known:
		return nil, false, nil
	case of != tools && !u.info().Has(of.capability()):
		return nil, true, jsonrpc.Errorf(mcp.METHOD_NOT_FOUND, "the server has no %s", of.capability())
	}
	return of.result(u.itemsFor(request.Client, u.offers(of))), true, nil
}

// wakeFor starts a resting server that a client expects to have a name which memory lacks, and waits for its listing.
func (u *upstream) wakeFor(ctx context.Context, of kind) {
	if !u.isResting() || u.manager.options.NoPrefix {
		return
	}
	if _, err := u.wake(ctx); err == nil {
		u.awaitLoaded(ctx, of)
	}
}
