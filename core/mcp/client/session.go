package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/sdk"
)

// cleanupTimeout limits the sending of a cancellation, or of the end of a session.
const cleanupTimeout = time.Second

// connection is one transport. It hands what arrives to [Session.receive], and tells [Session.end] if it breaks.
type connection interface {
	// send may return before a request's answer has arrived, or after.
	send(ctx context.Context, out outgoing) error
	// close is called once, after the session has ended.
	close()
}

// outgoing is a message on its way to the server.
type outgoing struct {
	jsonrpc.Message
	// revision is the one that the message follows, and empty for initialize.
	revision string
	// answer receives the response to a request.
	answer <-chan jsonrpc.Message
}

// line encodes the message with its line feed, and fails if the caller's params are not JSON.
func (o outgoing) line() ([]byte, error) {
	var line bytes.Buffer
	if err := json.Compact(&line, o.JSON()); err != nil {
		return nil, fmt.Errorf("cannot send the message: %w", err)
	}
	return append(line.Bytes(), '\n'), nil
}

func (o outgoing) isAnswered() bool { return len(o.answer) > 0 }

// Session is a connection to one server. It is safe for concurrent use.
type Session struct {
	options Options
	conn    connection
	// info is written by the handshake alone.
	info Info
	// revision is info.Revision, for the goroutines that run during the handshake.
	revision atomic.Value
	output   outputLog
	modern   modernState
	expiry   expiry

	life context.Context
	end  context.CancelCauseFunc
	// background holds the goroutines that stop once life ends.
	background tasks
	// cancellations holds the cancellations being sent, which Close lets finish first.
	cancellations tasks
	closing       sync.Once

	pending jsonrpc.Pending
	mu      sync.Mutex
	// serving holds the server's requests that are not answered yet.
	serving map[string]context.CancelFunc
	// answering counts the goroutines that work on those.
	answering atomic.Int64
}

func newSession(transport sdk.Transport, options Options) *Session {
	s := &Session{options: options, info: Info{Transport: transport}, serving: map[string]context.CancelFunc{}}
	s.revision.Store("")
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Info returns what the server said in the handshake.
func (s *Session) Info() Info { return s.info }

// Done is closed when the session has ended, by [Session.Close] or because the server went away.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err says why the session ended, and is nil until then.
func (s *Session) Err() error { return context.Cause(s.life) }

// Close ends the session, and returns once the server's processes are gone.
// It is needed even after the session ended by itself.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.cancellations.wait()
		s.end(errClosed)
		s.conn.close()
		s.background.wait()
	})
}

// Request sends a request and returns its result; params may be nil. The
// server's own error is an [*jsonrpc.Error]. If ctx ends, the server is told to stop.
//
// Callers speak as in revision 2025-11-25. For a newer server the session adds
// _meta and headers, answers input_required results through
// [Options.OnRequest], and stands in for ping, logging/setLevel and resource subscriptions.
func (s *Session) Request(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if mcp.IsModernProtocol(s.info.Revision) {
		return s.modernRequest(ctx, mcp.MCPMethod(method), params)
	}
	params, err := withoutModernMeta(params)
	if err != nil {
		return nil, err
	}
	return s.roundTrip(ctx, s.info.Revision, mcp.MCPMethod(method), params)
}

// Relay says how to treat a request that is passed on for a client.
type Relay struct {
	// AnswersInput says that the client answers input_required results itself, so they are returned as they are.
	AnswersInput bool
	// OnSent, if set, is called once no later request can be sent ahead of this one. It may be called again.
	OnSent func()
}

type relayKey struct{}

// WithRelay returns the context for a [Session.Request] that is passed on for a client.
func WithRelay(ctx context.Context, relay Relay) context.Context {
	return context.WithValue(ctx, relayKey{}, relay)
}

func relayOf(ctx context.Context) Relay {
	relay, _ := ctx.Value(relayKey{}).(Relay)
	return relay
}

func (r Relay) sent() {
	if r.OnSent != nil {
		r.OnSent()
	}
}

// Notify sends a notification; params may be nil.
func (s *Session) Notify(ctx context.Context, method string, params json.RawMessage) error {
	if mcp.IsModernProtocol(s.info.Revision) && method == mcp.MethodNotificationRootsListChanged {
		return nil // such a server asks for the roots each time
	}
	return s.send(ctx, outgoing{Message: jsonrpc.Message{Method: mcp.MCPMethod(method), Params: params}, revision: s.info.Revision})
}

// send reports why ctx or the session ended, if either did, instead of the connection's error.
func (s *Session) send(ctx context.Context, out outgoing) error {
	if err := s.checkOpen(ctx); err != nil {
		return err
	}
	err := s.conn.send(ctx, out)
	relayOf(ctx).sent()
	if err == nil || out.isAnswered() {
		return nil
	}
	if errors.Is(err, ErrNotRun) {
		return err
	}
	return cmp.Or(s.interruption(ctx), err)
}

func (s *Session) interruption(ctx context.Context) error { return cmp.Or(ctx.Err(), s.Err()) }

// checkOpen says why nothing can be sent any more.
func (s *Session) checkOpen(ctx context.Context) error {
	err := s.interruption(ctx)
	if errors.Is(err, errSessionExpired) {
		return ErrNotRun
	}
	return err
}

// roundTrip sends one request as it is, and waits for the answer.
func (s *Session) roundTrip(ctx context.Context, revision string, method mcp.MCPMethod, params json.RawMessage) (json.RawMessage, error) {
	if err := s.checkOpen(ctx); err != nil {
		return nil, err
	}
	id, answer := s.pending.Add()
	defer s.pending.Remove(id)
	out := outgoing{Message: jsonrpc.Message{ID: id, Method: method, Params: params}, revision: revision, answer: answer}

	err := s.send(ctx, out)
	if err == nil {
		select {
		case response := <-answer:
			return response.Outcome()
		case <-ctx.Done():
		case <-s.life.Done():
		}
		if out.isAnswered() {
			return (<-answer).Outcome()
		}
		err = s.interruption(ctx)
	}
	if ctx.Err() != nil {
		s.cancelRequest(out)
	}
	return nil, err
}

// cancelRequest tells the server that nobody waits for a request any more.
func (s *Session) cancelRequest(request outgoing) {
	method := request.Method
	switch transport := s.info.Transport; {
	case method == mcp.MethodInitialize, method == mcp.MethodServerDiscover:
	case transport == sdk.Builtin: // its handler runs under the request's context
	case transport == sdk.HTTP && mcp.IsModernProtocol(request.revision): // closing the stream cancels it
	default:
		s.cancellations.start(func() {
			ctx, cancel := context.WithTimeout(s.life, cleanupTimeout)
			defer cancel()
			notice := jsonrpc.Message{Method: mcp.MethodNotificationCancelled, Params: jsonrpc.Marshal(jsonrpc.Object{"requestId": request.ID})}
			if err := s.send(ctx, outgoing{Message: notice, revision: request.revision}); err != nil {
				s.options.Logger.Debug("cannot cancel a request", "method", request.Method, "error", err)
			}
		})
		if method == mcp.MethodSubscriptionsListen {
			// While it cancels one subscription, the official Go SDK drops all on the connection,
			// even a newer one. So wait for its answer before the next is made.
			select {
			case <-request.answer:
			case <-s.life.Done():
			case <-time.After(acknowledgeWait):
			}
		}
	}
}

// withLifetime returns a context that also ends with the session.
func (s *Session) withLifetime(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
