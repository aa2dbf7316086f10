package gateway

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
)

const (
	// refreshWait is how long a client waits for a newer listing where there is an older one.
	refreshWait = time.Second
	// maxListingAge is how long a listing counts as current, since many servers promise list_changed and never send it.
	maxListingAge = 30 * time.Second
	listTimeout   = time.Minute
	// onlyListWait is how long after a server's start a client's only list waits for it. Such clients give up after 30 s.
	onlyListWait = 25 * time.Second
)

// listing is what a server last listed of one kind. It outlives a session, so that tools do not come and go with restarts.
type listing struct {
	listed []json.RawMessage
	offer  offer
	err    error
	// wanted says that it is kept up to date.
	wanted   bool
	loadedAt time.Time
	// loadingSince is zero unless it is being loaded.
	loadingSince time.Time
	// dirty says that it has changed since the load began.
	dirty bool
}

func (u *upstream) offers(of kind) offer {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.listings[of].offer
}

// refreshAll refreshes the listings that are in use, for a new session. mu is held.
func (u *upstream) refreshAll() {
	for _, of := range kinds {
		if u.listings[of].wanted || !u.manager.transparent && (of == tools || u.manager.listed[of].Load()) {
			u.refresh(of)
		}
	}
}

func (u *upstream) refreshIfStale(wanted ...kind) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, of := range wanted {
		l := &u.listings[of]
		l.wanted = true
		u.manager.listed[of].Store(true)
		maxAge := refreshWait
		if u.handshake.Has(of.capability(), "listChanged") {
			maxAge = maxListingAge
		}
		current := l.err == nil && time.Since(l.loadedAt) < maxAge
		if !current && l.loadingSince.IsZero() {
			u.refresh(of)
		}
	}
}

// refresh loads a listing in the background. mu is held.
func (u *upstream) refresh(of kind) {
	l := &u.listings[of]
	l.wanted = true
	l.dirty = true
	if u.session == nil || !l.loadingSince.IsZero() {
		return
	}
	l.loadingSince = time.Now()
	u.manager.running.Go(func() {
		// The pause grows, in case a server announces a change whenever it is listed.
		for pause := time.Millisecond; u.load(of); pause = min(2*pause, refreshWait) {
			time.Sleep(pause)
		}
	})
}

// load lists once, and reports whether that must be done again.
func (u *upstream) load(of kind) (again bool) {
	l := &u.listings[of]
	u.mu.Lock()
	session := u.session
	l.dirty = false
	u.mu.Unlock()
	listed, err := u.fetch(session, of)

	u.mu.Lock()
	changed := false
	if session != nil && session == u.session {
		l.err = err
		l.loadedAt = time.Now()
		if err == nil {
			l.listed = listed
			changed = u.rebuildOffer(of)
		}
	}
	again = l.dirty && u.session != nil
	if !again {
		l.loadingSince = time.Time{}
	}
	u.signal()
	u.mu.Unlock()
	if err != nil && session.Err() == nil && u.life.Err() == nil {
		u.manager.warnOnce("a listing failed", "server", u.name, "method", of.method(), "error", err.Error())
	}
	if changed && !u.manager.transparent {
		u.manager.broadcast(u, of.changed())
	}
	u.remember(session, of, changed)
	return again
}

func (u *upstream) fetch(session *mcpclient.Session, of kind) ([]json.RawMessage, error) {
	// Some servers have tools and do not announce them.
	if session == nil || of != tools && !session.Info().Has(of.capability()) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(u.life, listTimeout)
	defer cancel()
	listed, err := session.ListAll(ctx, string(of.method()))
	if jsonrpc.HasCode(err, mcp.METHOD_NOT_FOUND) {
		return nil, nil
	}
	return listed, err
}

// rebuildOffer builds the offer again, and reports whether clients must be told. mu is held.
func (u *upstream) rebuildOffer(of kind) bool {
	l := &u.listings[of]
	before := l.offer
	l.offer = u.manager.makeOffer(u.server, of, l.listed)
	return !before.equals(l.offer) && (of != tools || !u.manager.options.Search)
}

// updateOffers rebuilds the offers for a new definition, and tells the clients. With forget, it drops the listings first.
func (u *upstream) updateOffers(forget bool) {
	var notices []mcp.MCPMethod
	u.mu.Lock()
	for _, of := range kinds {
		l := &u.listings[of]
		if forget {
			l.listed = nil
			l.loadedAt = time.Time{}
		}
		changed := u.rebuildOffer(of)
		// A proxy passes listings through, so it cannot tell whether its client's is out of date.
		if changed || u.manager.transparent && u.handshake.Has(of.capability(), "listChanged") {
			notices = append(notices, of.changed())
		}
	}
	u.mu.Unlock()
	for _, method := range slices.Compact(notices) {
		u.manager.broadcast(u, method)
	}
}

// awaitListings gives a server that is starting or listing a limited time. What comes later is announced.
func (u *upstream) awaitListings(ctx context.Context, wanted ...kind) {
	if u.isResting() {
		return
	}
	for _, of := range wanted {
		l := &u.listings[of]
		u.await(ctx, func() (bool, time.Time) {
			switch {
			case u.session == nil:
				return u.failure != nil, u.since.Add(startWait)
			case l.loadedAt.IsZero():
				limits := []time.Time{u.since.Add(startWait), l.loadingSince.Add(refreshWait)}
				return l.loadingSince.IsZero(), slices.MaxFunc(limits, time.Time.Compare)
			}
			return l.loadingSince.IsZero(), l.loadingSince.Add(refreshWait)
		})
	}
}

// hasFirstTools reports whether the server's tools are known, or it has failed. mu is held.
func (u *upstream) hasFirstTools() bool {
	return u.failure != nil || u.memory.complete || !u.listings[tools].loadedAt.IsZero()
}

// awaitFirstTools gives a slow server more time, if the client would never hear of its tools otherwise.
func (u *upstream) awaitFirstTools(ctx context.Context) {
	u.mu.Lock()
	known := u.hasFirstTools()
	u.mu.Unlock()
	if listsOnce := u.manager.options.ListsOnce; !known && listsOnce != nil && listsOnce() {
		u.await(ctx, func() (bool, time.Time) { return u.hasFirstTools(), u.since.Add(onlyListWait) })
	}
}

// awaitLoaded waits for a listing that is being loaded, and reports whether it is current.
func (u *upstream) awaitLoaded(ctx context.Context, of kind) (current bool) {
	l := &u.listings[of]
	limit := time.Now().Add(listTimeout)
	u.await(ctx, func() (bool, time.Time) {
		current = l.loadingSince.IsZero() && l.err == nil
		return l.loadingSince.IsZero(), limit
	})
	return current
}

// reload returns a listing that was loaded after reload was called.
func (u *upstream) reload(ctx context.Context, of kind) (offer, error) {
	began := time.Now()
	l := u.loadAgain(ctx, of)
	// A load leaves no trace if its session ends first.
	lost := l.loadingSince.IsZero() && l.loadedAt.Before(began)
	if lost || mcpclient.IsExpired(l.err) {
		if _, err := u.connected(ctx); err != nil {
			return offer{}, err
		}
		l = u.loadAgain(ctx, of)
	}
	return l.offer, u.forClient(l.err)
}

func (u *upstream) loadAgain(ctx context.Context, of kind) listing {
	u.mu.Lock()
	u.refresh(of)
	u.mu.Unlock()
	u.awaitLoaded(ctx, of)
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.listings[of]
}

// lookUp gives the server's own name for an offered one. A pinned tool is
// checked against the present session, and after any change that it has announced.
func (u *upstream) lookUp(ctx context.Context, of kind, offeredAs string) (string, bool) {
	if of == tools && u.definition().pinned() {
		if _, err := u.connected(ctx); err != nil {
			return "", false
		}
		u.refreshIfStale(of)
		if !u.awaitLoaded(ctx, of) {
			return "", false
		}
	}
	name, ok := u.offers(of).names[offeredAs]
	return name, ok
}

// matchesPin reports whether a tool, by the server's own name, may still be called on a new session.
func (u *upstream) matchesPin(ctx context.Context, name string) bool {
	if !u.definition().pinned() {
		return true
	}
	_, offered := u.lookUp(ctx, tools, u.manager.offeredNames(u.name, tools, name)[0])
	return offered
}

func withheldError(name string) error {
	return jsonrpc.Errorf(mcp.INVALID_PARAMS,
		"tool %q was changed or added since its server was pinned, and is withheld; the user can review it with `mcpipe probe`", name)
}

// explainMissing explains a name that is not offered, if there is more to say than that it is unknown.
func (u *upstream) explainMissing(of kind, offeredAs string) error {
	if slices.Contains(u.offers(of).withheld, offeredAs) {
		return withheldError(offeredAs)
	}
	if status := u.status(); status.State != "ok" && status.State != idle {
		return u.unavailable(status)
	}
	return nil
}
