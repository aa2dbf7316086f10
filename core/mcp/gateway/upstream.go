package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/mcp"

	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	mcpserver "github.com/mcpipe/mcpipe/core/mcp/server"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	// startWait is how long after a server's start a listing waits for it.
	startWait = 5 * time.Second
	// dialTimeout leaves npx time to download a server.
	dialTimeout = 2 * time.Minute
	// The pause before a restart doubles from the first of these to the second,
	// and starts over once a server has run for as long as the second.
	firstPause = 250 * time.Millisecond
	maxPause   = 30 * time.Second
	// drainWait is how long calls may go on to a server that was changed or removed.
	drainWait = 10 * time.Second
)

// upstream is a connection to one server, which is made again whenever it ends.
type upstream struct {
	manager *Manager
	name    string
	profile *profile
	log     hclog.Logger
	life    context.Context
	stop    context.CancelFunc
	// pagesOpenedBy holds the clients that have called a tool which opens a page.
	pagesOpenedBy sync.Map

	mu     sync.Mutex
	server Server
	// endRun ends the current run, so that the next one uses the new definition.
	endRun context.CancelFunc
	// since is when the present definition was first started.
	since time.Time
	// session is nil while the server is down, and failure says why once that is known.
	session   *mcpclient.Session
	failure   *Status
	retryAt   time.Time
	handshake mcpclient.Info
	// changed is closed and replaced when a session comes or goes, an attempt fails, or a listing arrives.
	changed     chan struct{}
	listings    [len(kinds)]listing
	calls       map[string]*call
	lastCall    int
	lastCallers callers
	tasks       map[string]*task
	logLevel    string
	subscribers map[string]map[*mcpserver.Client]bool

	askedOutsideCall bool

	demand demand
	memory memory
}

func (m *Manager) launch(server Server, profile *profile) *upstream {
	u := &upstream{
		manager: m, name: server.Name, profile: profile, log: m.log.With("server", server.Name),
		server: server, since: time.Now(), endRun: func() {}, changed: make(chan struct{}),
		calls: map[string]*call{}, subscribers: map[string]map[*mcpserver.Client]bool{},
		demand: demand{waiting: map[*Status]int{}},
	}
	u.life, u.stop = context.WithCancel(m.life)
	u.recall()
	m.running.Go(func() {
		for u.life.Err() == nil {
			current, endRun := context.WithCancel(u.life)
			u.mu.Lock()
			u.endRun = endRun
			u.mu.Unlock()
			if u.definition().OnDemand() {
				u.runOnDemand(current)
			} else {
				u.keepRunning(current)
			}
			endRun()
		}
	})
	return u
}

func (u *upstream) keepRunning(ctx context.Context) {
	for pause := firstPause; ctx.Err() == nil; pause = min(max(2*pause, firstPause), maxPause) {
		server := u.definition().Server
		session, err := u.dial(ctx, server)
		if err == nil {
			began := time.Now()
			calls := u.callCount()
			err = u.use(ctx, session)
			// A server that only forgot its session is not down. The calls show that this is no endless loop.
			if mcpclient.IsExpired(err) && u.callCount() > calls {
				pause = 0
				continue
			}
			if time.Since(began) > maxPause {
				pause = firstPause
			}
		}
		if ctx.Err() != nil {
			return
		}
		u.fail(u.diagnose(server, err), pause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// dial speaks the client's own revision if the server can, so that nothing needs translating.
func (u *upstream) dial(ctx context.Context, server sdk.Server) (*mcpclient.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	options := u.manager.options.Dial
	options.LetFinish = true
	options.Logger, options.Listen = u.log, true
	options.Capabilities, options.Revision = u.capabilities().JSON(), u.profile.revision
	options.OnNotification, options.OnRequest = u.onNotification, u.onRequest
	options.Attach = u.attach()
	session, err := mcpclient.Dial(ctx, server, options)
	if refusedRevision(err) && ctx.Err() == nil && !mcp.IsModernProtocol(options.Revision) {
		options.Revision = mcp.LATEST_PROTOCOL_VERSION
		return mcpclient.Dial(ctx, server, options)
	}
	return session, err
}

// refusedRevision reports whether a handshake may have failed because the server has only the newest revision.
func refusedRevision(err error) bool {
	if status, ok := errors.AsType[*mcpclient.StatusError](err); ok {
		return status.Code == http.StatusBadRequest || status.Code == http.StatusNotFound
	}
	failure, ok := errors.AsType[*mcpclient.DialError](err)
	return ok && failure.Reached && !errors.As(err, new(*mcpclient.ExitError))
}

// use offers a session until it ends or ctx does, and says why it ended.
func (u *upstream) use(ctx context.Context, session *mcpclient.Session) error {
	defer session.Close()
	u.log.Info("connected", "transport", session.Info().Transport, "revision", session.Info().Revision)
	u.mu.Lock()
	u.session = session
	u.handshake = session.Info()
	u.failure = nil
	u.logLevel = ""
	u.tasks = nil
	u.refreshAll()
	u.signal()
	u.mu.Unlock()
	u.inBackground(u.restore)

	select {
	case <-session.Done():
	case <-ctx.Done():
	}
	u.mu.Lock()
	u.session = nil
	draining := slices.Collect(maps.Values(u.calls))
	u.signal()
	u.mu.Unlock()
	grace, cancel := context.WithTimeout(u.manager.life, drainWait)
	defer cancel()
	for _, c := range draining {
		select {
		case <-c.done:
		case <-grace.Done():
		}
	}
	return session.Err()
}

func (u *upstream) fail(why Status, pause time.Duration) {
	u.mu.Lock()
	repeated := u.failure != nil && *u.failure == why
	u.failure = &why
	u.retryAt = time.Now().Add(pause)
	u.signal()
	u.mu.Unlock()
	level := hclog.Warn
	if repeated {
		level = hclog.Debug
	}
	u.log.Log(level, "the server is down", "error", why.Error, "remedy", why.Remedy, "retry_in", pause)
}

func (u *upstream) signal() {
	close(u.changed)
	u.changed = make(chan struct{})
}

// await waits until the condition holds or its limit passes. The condition is checked with mu held.
func (u *upstream) await(ctx context.Context, until func() (holds bool, limit time.Time)) {
	for ctx.Err() == nil && u.life.Err() == nil {
		u.mu.Lock()
		holds, limit := until()
		changed := u.changed
		u.mu.Unlock()
		if holds || !time.Now().Before(limit) {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Until(limit)):
		case <-ctx.Done():
		case <-u.life.Done():
		}
	}
}

func (u *upstream) awaitStart(ctx context.Context, wait time.Duration) {
	u.await(ctx, func() (bool, time.Time) {
		return u.session != nil || u.failure != nil || u.resting(), u.since.Add(wait)
	})
}

// connected returns the session. It waits for one attempt to connect, if that is under way or due soon.
func (u *upstream) connected(ctx context.Context) (*mcpclient.Session, error) {
	if u.definition().OnDemand() {
		return u.wake(ctx)
	}
	u.mu.Lock()
	known := u.failure
	limit := time.Now().Add(dialTimeout)
	crashed := u.session != nil && u.session.Err() != nil || u.session == nil && u.failure == nil && u.handshake.Revision != ""
	u.mu.Unlock()
	u.await(ctx, func() (bool, time.Time) {
		if crashed && u.failure != nil {
			// This failure is the end of the last session, so the next attempt is still to come.
			crashed = false
			known = u.failure
		}
		running := u.session != nil && u.session.Err() == nil
		failed := u.failure != nil && (u.failure != known || time.Until(u.retryAt) > startWait)
		return running || failed, limit
	})
	u.mu.Lock()
	session := u.session
	u.mu.Unlock()
	if session == nil {
		return nil, u.unavailable(u.status())
	}
	return session, nil
}

// inBackground runs do in a goroutine if there is a session, and only logs its error.
func (u *upstream) inBackground(do func(context.Context, *mcpclient.Session) error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if session := u.session; session != nil {
		u.manager.running.Go(func() {
			ctx, cancel := context.WithTimeout(u.life, backgroundTimeout)
			defer cancel()
			if err := do(ctx, session); err != nil {
				u.log.Debug("the server did not take a message", "error", err)
			}
		})
	}
}

func (u *upstream) callCount() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.lastCall
}

func (u *upstream) definition() Server {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.server
}

// info is what the server said in the last handshake.
func (u *upstream) info() mcpclient.Info {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.handshake
}

// redefine restarts the server only if the way to reach it has changed.
func (u *upstream) redefine(server Server) {
	u.mu.Lock()
	server.EnvFileDigest = cmp.Or(server.EnvFileDigest, u.server.EnvFileDigest) // a broken file keeps the last good state
	restart := !reflect.DeepEqual(connectionOf(u.server.Server), connectionOf(server.Server)) ||
		u.server.EnvFileDigest != server.EnvFileDigest || u.server.Rules != server.Rules || u.server.Lifecycle != server.Lifecycle
	refiltered := !reflect.DeepEqual([]any{u.server.Tools, u.server.ExcludeTools, u.server.Pins}, []any{server.Tools, server.ExcludeTools, server.Pins})
	u.server = server
	if restart {
		u.log.Info("the definition has changed; starting again")
		u.session = nil
		u.failure = nil
		u.memory.complete = false
		u.since = time.Now()
		u.endRun()
	}
	u.mu.Unlock()
	if restart || refiltered {
		u.updateOffers(restart)
	}
}

func connectionOf(s sdk.Server) sdk.Server {
	s.Description = ""
	s.Tools = nil
	s.ExcludeTools = nil
	s.Timeout = 0
	s.Extra = nil
	s.Origin = sdk.Origin{}
	return s
}

func (u *upstream) retire() {
	u.stop()
	u.updateOffers(true)
}
