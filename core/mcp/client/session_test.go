package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"go.uber.org/goleak"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

// patience is used up only by a test that fails.
const patience = time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func patient(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	tb.Cleanup(cancel)
	return ctx
}

func connect(tb testing.TB, server sdk.Server, options Options) *Session {
	tb.Helper()
	session, err := Dial(patient(tb), server, options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(session.Close)
	return session
}

func request(t *testing.T, session *Session, method, params string) string {
	t.Helper()
	result, err := session.Request(patient(t), method, json.RawMessage(params))
	if err != nil {
		t.Errorf("%s %s: %v", method, params, err)
	}
	return string(result)
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatal("never happened: " + what)
		}
	}
}

// inbox keeps notifications as "method params".
type inbox struct {
	mu    sync.Mutex
	lines []string
}

func (i *inbox) take(_ context.Context, method string, params json.RawMessage) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.lines = append(i.lines, method+" "+string(params))
}

func (i *inbox) with(piece string) []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(i.lines), func(line string) bool { return !strings.Contains(line, piece) })
}

func (i *inbox) await(t *testing.T, piece string) {
	t.Helper()
	eventually(t, piece, func() bool { return len(i.with(piece)) > 0 })
}

type callerKey struct{}

func TestEveryRevisionOnEveryTransport(t *testing.T) {
	for _, transport := range []sdk.Transport{sdk.Stdio, sdk.HTTP, sdk.SSE} {
		for _, revision := range mcp.ValidProtocolVersions {
			if transport == sdk.SSE && revision == mcptest.Modern {
				continue
			}
			t.Run(string(transport)+"/"+revision, func(t *testing.T) {
				t.Parallel()
				checkSession(t, transport, revision)
			})
		}
	}
}

func checkSession(t *testing.T, transport sdk.Transport, revision string) {
	var notes inbox
	session := connect(t, mcptest.OfficialAt(t, transport, revision), Options{
		Listen: true, OnNotification: notes.take, Capabilities: json.RawMessage(`{"elicitation":{}}`),
		OnRequest: func(ctx context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
			return fmt.Appendf(nil, `{"action":"accept","content":{"name":"%s for %v"}}`, method, ctx.Value(callerKey{})), nil
		},
	})
	if info := session.Info(); info.Transport != transport || info.Revision != revision || !info.Has("resources", "subscribe") || info.Has("prompts") {
		t.Fatalf("the handshake told %+v", info)
	}
	testkit.Contains(t, string(session.Info().ServerInfo), `"official"`)

	// Before any listing, so that the session must find out about the header by itself.
	testkit.Contains(t, request(t, session, "tools/call", `{"name":"greet","arguments":{"name":"Zoë"}}`), "Hello, Zoë")
	if tools, err := session.ListAll(patient(t), "tools/list"); err != nil || len(tools) != 6 {
		t.Errorf("listed %d tools, want 6: %v", len(tools), err)
	}
	request(t, session, "ping", "")
	request(t, session, "logging/setLevel", `{"level":"debug"}`)
	testkit.Contains(t, request(t, session, "resources/read", `{"uri":"test://note"}`), "a note")

	request(t, session, "tools/call", `{"name":"count","_meta":{"progressToken":"counting"}}`)
	steps := notes.with("counting")
	for i, step := range steps {
		if !strings.Contains(step, fmt.Sprintf(`"progress":%d}`, i+1)) && !strings.Contains(step, fmt.Sprintf(`"progress":%d,`, i+1)) {
			t.Errorf("notification %d is %s", i+1, step)
		}
	}
	if len(steps) != 20 {
		t.Errorf("%d notifications came before the response, want 20", len(steps))
	}

	answer, err := session.Request(context.WithValue(patient(t), callerKey{}, "me"), "tools/call", json.RawMessage(`{"name":"ask"}`))
	testkit.Contains(t, fmt.Sprint(string(answer), err), "You are elicitation/create for ")
	if transport == sdk.HTTP || revision == mcptest.Modern {
		testkit.Contains(t, string(answer), "for me")
	}

	request(t, session, "resources/subscribe", `{"uri":"test://note"}`)
	request(t, session, "tools/call", `{"name":"change"}`)
	notes.await(t, "notifications/tools/list_changed")
	notes.await(t, "notifications/resources/updated")
	if leaked := notes.with("subscription"); len(leaked) > 0 {
		t.Errorf("the session's own subscription shows: %q", leaked)
	}
	request(t, session, "resources/unsubscribe", `{"uri":"test://note"}`)

	checkCancellation(t, session, &notes)
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			testkit.Contains(t, request(t, session, "tools/call", fmt.Sprintf(`{"name":"greet","arguments":{"name":"n%d."}}`, i)), fmt.Sprintf("Hello, n%d.", i))
		})
	}
	callers.Wait()
}

func checkCancellation(t *testing.T, session *Session, notes *inbox) {
	ctx, cancel := context.WithCancel(patient(t))
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := session.Request(ctx, "tools/call", json.RawMessage(`{"name":"wait","_meta":{"progressToken":"waits"}}`))
		ended <- err
	}()
	notes.await(t, "waits")
	testkit.Contains(t, request(t, session, "tools/call", `{"name":"waiting"}`), "waiting: 1")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call gave %v", err)
	}
	eventually(t, "the server stops the call", func() bool {
		return strings.Contains(request(t, session, "tools/call", `{"name":"waiting"}`), "waiting: 0")
	})
}

func TestReplacedSubscriptionOutlivesTheOldOne(t *testing.T) {
	var notes inbox
	session := connect(t, mcptest.OfficialAt(t, sdk.Stdio, mcptest.Modern), Options{Listen: true, OnNotification: notes.take})
	request(t, session, "resources/subscribe", `{"uri":"test://note"}`)
	for round := range 30 {
		request(t, session, "resources/subscribe", fmt.Sprintf(`{"uri":"test://other/%d"}`, round))
		request(t, session, "tools/call", `{"name":"change"}`)
		if got := len(notes.with("resources/updated")); got != round+1 {
			t.Fatalf("%d updates came for %d changes", got, round+1)
		}
	}
}

func bothFakes(t *testing.T, test func(*testing.T, sdk.Server)) {
	t.Run("stdio", func(t *testing.T) { test(t, mcptest.Process(t)) })
	t.Run("http", func(t *testing.T) { test(t, mcptest.Remote(t, mcptest.Fake{})) })
}

func TestJSONPassesUnchanged(t *testing.T) {
	bothFakes(t, func(t *testing.T, server sdk.Server) {
		var notes inbox
		session := connect(t, server, Options{OnNotification: notes.take})
		const params = `{"name":"echo","z":1.10,"arguments":{"big":` + mcptest.BigInteger + `,"html":"<&>"}}`
		testkit.Contains(t, request(t, session, "tools/call", strings.ReplaceAll(params, ",", ",\n")), `"got":`+params)
		if len(notes.with(mcptest.BigInteger)) != 1 {
			t.Errorf("the notifications were %q", notes.with(""))
		}
		_, err := session.Request(patient(t), "unknown", nil)
		if rpc, ok := errors.AsType[*jsonrpc.Error](err); !ok || rpc.Code != -32601 || string(rpc.Data) != `{"big":`+mcptest.BigInteger+`}` {
			t.Errorf("the error is %#v", err)
		}
		modern := `{"_meta":{"progressToken":1,"` + mcp.MetaKeyProtocolVersion + `":"2026-07-28"}}`
		testkit.Contains(t, request(t, session, "tools/call", modern), `"got":{"_meta":{"progressToken":1}}`)
		if _, err := session.Request(patient(t), "tools/call", json.RawMessage(`{"cut`)); err == nil {
			t.Error("params that are not JSON were sent")
		}
	})
}

func TestRequestsLeaveNothingBehind(t *testing.T) {
	bothFakes(t, func(t *testing.T, server sdk.Server) {
		session := connect(t, server, Options{})
		heapAfter := func(requests int64) int64 {
			for range requests {
				if _, err := session.Request(t.Context(), "tools/call", json.RawMessage(`{"name":"echo"}`)); err != nil {
					t.Fatal(err)
				}
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapObjects)
		}
		requests := int64(3000)
		if testing.Short() {
			requests = 500
		}
		before := heapAfter(500)
		if grown := heapAfter(requests) - before; grown >= requests {
			t.Errorf("%d requests left %d objects", requests, grown)
		}
	})
}

func TestListingPages(t *testing.T) {
	for paging, want := range map[string]error{"three": nil, "repeat": ErrRepeatedCursor, "endless": ErrTooManyPages} {
		t.Run(paging, func(t *testing.T) {
			tools, err := connect(t, mcptest.Process(t, "-paging", paging), Options{}).ListAll(patient(t), "tools/list")
			if !errors.Is(err, want) || want == nil && len(tools) != 3 {
				t.Errorf("got %d tools and %v, want %v", len(tools), err, want)
			}
		})
	}
	t.Run("tiny items", func(t *testing.T) {
		fake := mcptest.Fake{Tools: "[" + strings.Repeat("1,", maxListingBytes/itemOverhead) + "1]"}
		if _, err := connect(t, mcptest.Remote(t, fake), Options{}).ListAll(patient(t), "tools/list"); !errors.Is(err, ErrListingTooLarge) {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkRequest(b *testing.B) {
	servers := map[string]func() sdk.Server{
		"stdio": func() sdk.Server { return mcptest.Process(b) },
		"http":  func() sdk.Server { return mcptest.Remote(b, mcptest.Fake{}) },
	}
	for name, server := range servers {
		b.Run(name, func(b *testing.B) {
			session := connect(b, server(), Options{})
			b.ReportAllocs()
			for b.Loop() {
				if _, err := session.Request(b.Context(), "tools/call", json.RawMessage(`{"name":"echo","arguments":{"a":1}}`)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
