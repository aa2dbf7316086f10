package client

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/mcptest"
	"github.com/mcpipe/mcpipe/sdk"
)

func TestHandshakeFindsTheEra(t *testing.T) {
	type server struct {
		flags []string
		want  string
	}
	servers := map[string]server{
		"refuses discover":  {nil, "2025-06-18"},
		"ignores discover":  {[]string{"-on", "server/discover", "-do", "ignore"}, "2025-06-18"},
		"dies on discover":  {[]string{"-on", "server/discover", "-do", "die"}, "2025-06-18"},
		"slow and old":      {[]string{"-slow", "1s", "-on", "server/discover", "-do", "ignore"}, "2025-06-18"},
		"slow and modern":   {[]string{"-slow", "1s", "-official", mcptest.Modern}, mcptest.Modern},
		"prints a greeting": {[]string{"-stdout", "Listening!"}, "2025-06-18"},
	}
	if runtime.GOOS == "linux" { // Elsewhere a start looks like silence, and either answer may come first.
		servers["slow and of both"] = server{[]string{"-slow", "1s", "-official", mcptest.Modern + ",2025-11-25"}, mcptest.Modern}
	}
	for name, test := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			session := connect(t, mcptest.Process(t, test.flags...), Options{})
			// A busy machine can stall a server for so long that it is rightly taken for a silent one.
			for retries := 4; retries > 0 && session.Info().Revision != test.want; retries-- {
				session = connect(t, mcptest.Process(t, test.flags...), Options{})
			}
			if got := session.Info().Revision; got != test.want {
				t.Errorf("the revision is %s, want %s", got, test.want)
			}
			if tools, err := session.ListAll(patient(t), "tools/list"); len(tools) == 0 {
				t.Errorf("no tools: %v", err)
			}
		})
	}
}

func TestUnknownRevisionIsRefused(t *testing.T) {
	_, err := Dial(patient(t), mcptest.Process(t, "-revision", "2023-01-01"), Options{})
	if dial, ok := errors.AsType[*DialError](err); !ok || !dial.Reached || !strings.Contains(err.Error(), "2023-01-01") {
		t.Errorf("got %v", err)
	}
}

func TestDeathEndsTheSession(t *testing.T) {
	session := connect(t, mcptest.Process(t, "-on", "tools/list", "-do", "half", "-stderr", strings.Repeat("noise\n", 5000)+"last words"), Options{})
	_, err := session.ListAll(patient(t), "tools/list")
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Status != "exit status 7" {
		t.Errorf("got %v", err)
	}
	<-session.Done()
	want := append(slices.Repeat([]string{"noise"}, keptStderrLines-1), "last words")
	if got := session.Output().Stderr; !slices.Equal(got, want) {
		t.Errorf("stderr is %q", got)
	}
	if _, again := session.Request(patient(t), "ping", nil); !errors.Is(again, session.Err()) {
		t.Errorf("a later request gave %v", again)
	}
}

func TestFloods(t *testing.T) {
	for how, want := range map[string]error{"flood": ErrMessageTooLarge, "chatter": context.DeadlineExceeded, "pester": context.DeadlineExceeded} {
		t.Run(how, func(t *testing.T) {
			session := connect(t, mcptest.Process(t, "-on", "tools/call", "-do", how), Options{})
			ctx := patient(t)
			if how != "flood" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, 300*time.Millisecond)
				defer cancel()
			}
			if _, err := session.Request(ctx, "tools/call", nil); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			if count := runtime.NumGoroutine(); count > 2*maxOpenRequests {
				t.Errorf("%d goroutines run", count)
			}
		})
	}
}

func TestServerThatDoesNotReadHoldsUpNobody(t *testing.T) {
	t.Parallel()
	session := connect(t, mcptest.Process(t, "-on", "notifications/initialized", "-do", "chatter"), Options{})
	large := json.RawMessage(`{"text":"` + strings.Repeat("x", 1<<20) + `"}`)
	for range 2 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := session.Request(ctx, "tools/call", large); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	t.Run("after Close", func(t *testing.T) {
		t.Parallel()
		family := mcptest.NewFamily(t)
		session := connect(t, mcptest.Process(t, "-family", family.Address()), Options{})
		family.AwaitBirth()
		session.Close()
		family.AwaitDeath()
	})
	t.Run("after the server's own death", func(t *testing.T) {
		t.Parallel()
		family := mcptest.NewFamily(t)
		session := connect(t, mcptest.Process(t, "-family", family.Address(), "-on", "ping", "-do", "die"), Options{})
		family.AwaitBirth()
		if _, err := session.Request(patient(t), "ping", nil); err == nil {
			t.Error("a dead server answered")
		}
		family.AwaitDeath()
	})
}

func TestProgramIsFoundOnTheServersOwnPath(t *testing.T) {
	program := mcptest.Program(t)
	server := sdk.Server{Command: sdk.Text(filepath.Base(program)), Env: map[string]sdk.Value{"PATH": sdk.Text(t.TempDir())}}
	if _, err := Dial(patient(t), server, Options{}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	server.Env["PATH"] = sdk.Text(filepath.Dir(program))
	connect(t, server, Options{})
	connect(t, sdk.Server{Command: sdk.Text("./" + filepath.Base(program)), Cwd: sdk.Text(filepath.Dir(program))}, Options{})
}
