package gateway

import (
	"context"
	"time"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
)

// idle is the state of a server that does not run, and starts when it is needed.
const idle = "idle"

// Lifecycle says when a server's process runs. The zero value runs it for as long as the client does.
type Lifecycle struct {
	// Lazy starts it at the first request that its remembered listings cannot answer.
	Lazy bool
	// IdleTimeout, if set, stops it after that long without a request.
	IdleTimeout time.Duration
	// Shared reaches it through the holder.
	Shared bool
}

// OnDemand reports whether the server, once it has ended, stays so until a request needs it.
func (s Server) OnDemand() bool { return s.Lifecycle != Lifecycle{} }

// demand says who needs a server. The upstream's mu guards it.
type demand struct {
	// waiting counts the requests that wait for a start, by the failure that was the latest when they came.
	waiting map[*Status]int
	// users counts the requests under way, from before the start to the answer.
	users    int
	lastUsed time.Time
}

// runOnDemand is [upstream.keepRunning] for a server that runs only while it is needed.
func (u *upstream) runOnDemand(ctx context.Context) {
	pause := firstPause
	for u.awaitDemand(ctx) {
		server := u.definition()
		u.openMemory(ctx, server)
		session, err := u.dial(ctx, server.Server)
		if err == nil {
			pause = firstPause
			u.useUntilIdle(ctx, session)
		} else if ctx.Err() == nil {
			u.fail(u.diagnose(server.Server, err), pause)
			pause = min(2*pause, maxPause)
		}
	}
}

// awaitDemand waits until the server is needed, and reports false if ctx ends first.
func (u *upstream) awaitDemand(ctx context.Context) bool {
	for ctx.Err() == nil {
		u.mu.Lock()
		// A request gets one attempt. After that has failed, it is no reason for another.
		requested := u.demand.waiting[u.failure] > 0 || u.failure == nil && len(u.demand.waiting) > 0
		var retry <-chan time.Time
		if !u.memory.complete || len(u.subscribers) > 0 {
			retry = time.After(time.Until(u.retryAt))
		}
		changed := u.changed
		u.mu.Unlock()
		if requested {
			return true
		}
		select {
		case <-retry:
			return true
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (u *upstream) useUntilIdle(ctx context.Context, session *mcpclient.Session) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	u.mu.Lock()
	u.demand.lastUsed = time.Now()
	for _, of := range kinds {
		u.listings[of].wanted = true
	}
	u.mu.Unlock()
	u.manager.running.Go(func() {
		if u.awaitIdle(ctx, session) {
			u.log.Info("the server is idle; stopping it")
			stop()
		}
	})
	err := u.use(ctx, session)
	if err != nil && ctx.Err() == nil {
		u.log.Warn("the server has ended, and starts again when it is needed", "error", u.diagnose(u.definition().Server, err).Error)
	}
	u.mu.Lock()
	u.retryAt = time.Now().Add(firstPause)
	u.memory.markStale()
	u.mu.Unlock()
}

// awaitIdle reports whether the session stayed unused for the idle timeout. It then takes no more requests.
func (u *upstream) awaitIdle(ctx context.Context, session *mcpclient.Session) bool {
	timeout := u.definition().IdleTimeout
	for wait := timeout; timeout > 0; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return false
		}
		u.mu.Lock()
		if u.session != session || u.inUse() || u.isListing() {
			u.demand.lastUsed = time.Now()
		}
		wait = timeout - time.Since(u.demand.lastUsed)
		if wait <= 0 {
			u.session = nil
		}
		u.mu.Unlock()
		if wait <= 0 {
			return true
		}
	}
	return false
}

// inUse reports whether a request, a subscription or a task is open. mu is held.
func (u *upstream) inUse() bool {
	return u.demand.users > 0 || len(u.subscribers) > 0 || u.hasOpenTask()
}

// keepAwake keeps the server from being stopped as idle, until release is called.
func (u *upstream) keepAwake() (release func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.demand.users++
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.demand.users--
		u.demand.lastUsed = time.Now()
	}
}

// wake is [upstream.connected] for a server that runs on demand. It starts the server if that does not run.
func (u *upstream) wake(ctx context.Context) (*mcpclient.Session, error) {
	defer u.keepAwake()()
	u.mu.Lock()
	session, known := u.session, u.failure
	if session != nil && session.Err() == nil {
		u.mu.Unlock()
		return session, nil
	}
	u.demand.waiting[known]++
	u.signal()
	u.mu.Unlock()

	// The limit is past that of the attempt, so that the caller gets its cause.
	limit := time.Now().Add(dialTimeout + drainWait)
	u.await(ctx, func() (bool, time.Time) {
		session = u.session
		return session != nil && session.Err() == nil || u.failure != nil && u.failure != known, limit
	})
	u.mu.Lock()
	u.demand.waiting[known]--
	if u.demand.waiting[known] == 0 {
		delete(u.demand.waiting, known)
	}
	u.mu.Unlock()
	if session == nil {
		return nil, u.unavailable(u.status())
	}
	return session, nil
}

func (u *upstream) startIfOnDemand(ctx context.Context) (err error) {
	if u.definition().OnDemand() {
		_, err = u.wake(ctx)
	}
	return err
}

// attach returns the way to the holder, for a server that is shared.
func (u *upstream) attach() mcpclient.Attach {
	if !u.definition().Shared {
		return nil
	}
	return u.manager.options.Attach
}
