package host

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
	"github.com/mcpipe/mcpipe/sdk"
)

func TestBuiltinsAreFoundByKindAndLeaveNothingRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, kind := range []sdk.Kind{sdk.KindLoader, sdk.KindEmitter} {
		plugin := mustStart(t, &Host{Builtins: builtins()}, kind, "same")
		if plugin.Description.Kind != kind || !plugin.Builtin {
			t.Errorf("asked for a built-in %s, got %+v", kind, plugin.Description)
		}
		plugin.Close()
	}
}

func TestMessagesPassGRPCsDefaultLimit(t *testing.T) {
	big := bytes.Repeat([]byte("x"), 6<<20)
	plugin := mustStart(t, &Host{Builtins: builtins()}, sdk.KindEmitter, "same")
	result, err := plugin.Emit(t.Context(), sdk.EmitRequest{Settings: sdk.Settings{Options: big}})
	if err != nil || !bytes.Equal(result.Files[0].Content, big) {
		t.Fatalf("6 MiB did not come back: %v", err)
	}
}

func TestEnvironment(t *testing.T) {
	for _, name := range []string{"ACME_A", "ACME_B", "ACME_C"} {
		t.Setenv(name, "set")
	}
	if runtime.GOOS != "windows" {
		t.Setenv("ACME_ODD", "\xff")
	}
	for name, test := range map[string]struct{ asked, allowed, want []string }{
		"nothing asked":    {},
		"some asked":       {asked: []string{"ACME_A", "ACME_UNSET"}, want: []string{"ACME_A"}},
		"all asked":        {asked: []string{"*"}, want: []string{"ACME_A", "ACME_B", "ACME_C"}},
		"all, but limited": {asked: []string{"*"}, allowed: []string{"ACME_B"}, want: []string{"ACME_B"}},
		"some, limited":    {asked: []string{"ACME_A", "ACME_B"}, allowed: []string{"ACME_B", "ACME_C"}, want: []string{"ACME_B"}},
		"none allowed":     {asked: []string{"ACME_A"}, allowed: []string{}},
	} {
		t.Run(name, func(t *testing.T) {
			h := acting(append([]string{"loader"}, test.asked...)...)
			h.Declared["acme"] = Declared{Command: h.Declared["acme"].Command, Env: test.allowed}
			env := mustLoad(t, mustStart(t, h, sdk.KindLoader, "acme"), "env")
			seen := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool { return !strings.HasPrefix(name, "ACME_") })
			if !slices.Equal(seen, test.want) || env["PATH"] == "" {
				t.Errorf("the plugin saw %v and PATH %q, want %v and a PATH", seen, env["PATH"], test.want)
			}
		})
	}
}

func TestOutputGoesToTheDebugLog(t *testing.T) {
	for level, logged := range map[hclog.Level]bool{hclog.Debug: true, hclog.Info: false} {
		var log bytes.Buffer
		h := acting("loader")
		h.Logger = hclog.New(&hclog.LoggerOptions{Level: level, Output: &log})
		plugin := mustStart(t, h, sdk.KindLoader, "acme")
		mustLoad(t, plugin, "chatter")
		plugin.Close()
		if logged {
			testkit.Contains(t, log.String(), "[DEBUG] acme: [ERROR] only chatter")
		} else if log.Len() > 0 {
			t.Errorf("a healthy plugin logged at level %s: %s", level, &log)
		}
	}
}

func wantFailure(t *testing.T, err error, wanted ...string) {
	t.Helper()
	if err == nil {
		t.Fatal("no error")
	}
	testkit.Contains(t, err.Error(), append(wanted, `plugin "acme"`)...)
	testkit.Lacks(t, err.Error(), "rpc error", "desc =", "grpc:", "EOF", "\x1b")
}

func TestBadStarts(t *testing.T) {
	for name, test := range map[string]struct{ args, want []string }{
		"exit":          {[]string{"exit"}, []string{"ended before its handshake (exit status 7)", "\n    no licence file"}},
		"junk":          {[]string{"print", "\x1b[1mhello"}, []string{`hello" in place of the handshake`, "about to print"}},
		"other version": {[]string{"print", "1|2|tcp|127.0.0.1:1|grpc"}, []string{"protocol version 2 and this mcpipe speaks 1"}},
		"net/rpc":       {[]string{"print", "1|1|tcp|127.0.0.1:1"}, []string{"does not offer gRPC"}},
		"no listener":   {[]string{"print", "1|1|unix|" + filepath.Join(t.TempDir(), "s") + "|grpc"}, []string{"does not answer Describe"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := acting(test.args...).Start(t.Context(), sdk.KindLoader, "acme")
			wantFailure(t, err, test.want...)
		})
	}
	_, err := acting("loader").Start(t.Context(), sdk.KindEmitter, "acme")
	wantFailure(t, err, `describes itself as "loader"`)
}

func TestOnlyLoopbackAddressesAreDialled(t *testing.T) {
	for address, ok := range map[string]bool{"127.0.0.1:9": true, "[::1]:9": true, "192.0.2.1:9": false, "example.invalid:9": false} {
		if _, _, err := new(pluginProcess).PluginToHost("tcp", address); (err == nil) != ok {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestBadCalls(t *testing.T) {
	t.Setenv("ACME_TOKEN", "hunter2hunter2")
	for label, want := range map[string][]string{
		"exit":     {"ended during Load (exit status 3)", "line 21\n", "refused ****"},
		"panic":    {"ended during Load", "panic: out of cheese", "puppet.Load"},
		"huge":     {"limit of 128 MiB"},
		"not-utf8": {"not valid UTF-8"},
	} {
		t.Run(label, func(t *testing.T) {
			_, err := load(t, mustStart(t, acting("loader", "ACME_TOKEN"), sdk.KindLoader, "acme"), label)
			wantFailure(t, err, want...)
			testkit.Lacks(t, err.Error(), "hunter2", "line 20\n")
		})
	}
	_, err := mustStart(t, acting("loader"), sdk.KindLoader, "acme").Emit(t.Context(), sdk.EmitRequest{})
	wantFailure(t, err, "does not implement Emit")
}

func TestDeadlines(t *testing.T) {
	plugin := mustStart(t, acting("loader"), sdk.KindLoader, "acme")
	plugin.callTimeout = 300 * time.Millisecond
	_, err := load(t, plugin, "hang")
	wantFailure(t, err, "no answer to Load within 300ms", TimeoutVariable)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := acting("sleep").Start(ctx, sdk.KindLoader, "acme"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}

	t.Setenv(TimeoutVariable, "200ms")
	_, err = acting("sleep").Start(t.Context(), sdk.KindLoader, "acme")
	wantFailure(t, err, "no answer to Describe within 200ms")

	t.Setenv(TimeoutVariable, "soon")
	if _, err := acting("loader").Start(t.Context(), sdk.KindLoader, "acme"); err == nil {
		t.Error("a timeout that is no duration was taken")
	}
}

func install(t *testing.T, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.WriteFile(path, []byte("no program"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFinding(t *testing.T) {
	work, onPath := t.TempDir(), t.TempDir()
	h := &Host{Builtins: builtins(), Dir: work, PluginDir: t.TempDir(), Declared: map[string]Declared{"mine": {Command: []string{"x"}}}}
	t.Chdir(work)
	t.Setenv("PATH", strings.Join([]string{".", "", onPath}, string(os.PathListSeparator)))
	install(t, work, "mcpipe-loader-planted")
	install(t, onPath, "mcpipe-loader-both")
	install(t, onPath, "mcpipe-loader-same")
	install(t, onPath, "mcpipe-emitter-vendor")
	for name, want := range map[string][]string{
		"both": {install(t, h.PluginDir, "mcpipe-loader-both")},
		"far":  {install(t, onPath, "mcpipe-loader-far")},
		"mine": {"x"},
		"same": nil,
	} {
		if program, err := h.find(sdk.KindLoader, name); err != nil || !slices.Equal(program.Command, want) {
			t.Errorf("%s: found %v, %v; want %v", name, program.Command, err, want)
		}
	}
	for _, name := range []string{"planted", "vendor", "x/../mcpipe-loader-far"} {
		_, err := h.Start(t.Context(), sdk.KindLoader, name)
		if unknown, ok := errors.AsType[*UnknownError](err); !ok || !slices.Equal(unknown.Known, []string{"both", "far", "mine", "same"}) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
	for command, want := range map[string]string{"mcpipe-loader-planted": "is not on PATH", "./gone": "gone does not exist", "./mcpipe-loader-planted": "cannot start", "": "empty"} {
		h.Declared["acme"] = Declared{Command: []string{command}}
		_, err := h.Start(t.Context(), sdk.KindLoader, "acme")
		wantFailure(t, err, want)
	}
}

func TestChecksums(t *testing.T) {
	h := acting("loader", "script.js")
	h.Dir = t.TempDir()
	command, script := h.Declared["acme"].Command, filepath.Join(h.Dir, "script.js")
	if err := os.WriteFile(script, []byte("abc"), 0o644); err != nil {
		t.Fatal(err)
	}
	const scriptSum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	programSum, err := depend.Checksum(command[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, sum := range []string{strings.ToUpper(programSum), scriptSum} {
		h.Declared["acme"] = Declared{Command: command, SHA256: sum}
		mustStart(t, h, sdk.KindLoader, "acme")
	}
	if err := os.WriteFile(script, []byte("changed"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err = h.Start(t.Context(), sdk.KindLoader, "acme")
	wantFailure(t, err, "checksum does not match", script+" has ", programSum)
}

func TestEndlessLinesAreCut(t *testing.T) {
	plugin := &Plugin{}
	stream := newOutput(hclog.NewNullLogger(), &plugin.masker)
	_, _ = io.WriteString(stream, strings.Repeat("x", 1<<20))
	stream.close()
	if lines := stream.lastLines(); len(lines) != 1 || len(lines[0]) > 2*shownBytes || cap(stream.partial) > 2*longestLine {
		t.Errorf("kept %d lines in %d bytes", len(lines), cap(stream.partial))
	}
}

// BenchmarkSevenPlugins starts, calls and ends as many plugins as a usual run has, side by side.
func BenchmarkSevenPlugins(b *testing.B) {
	h := &Host{Builtins: builtins()}
	for b.Loop() {
		var all sync.WaitGroup
		for range 7 {
			all.Go(func() {
				plugin, err := h.Start(b.Context(), sdk.KindLoader, "same")
				if err != nil {
					b.Error(err)
					return
				}
				defer plugin.Close()
				if _, err := load(b, plugin, ""); err != nil {
					b.Error(err)
				}
			})
		}
		all.Wait()
	}
}
