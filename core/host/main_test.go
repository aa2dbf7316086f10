package host

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
)

// TestMain makes the test program a built-in plugin, a third party's, or a host, as its arguments say.
func TestMain(m *testing.M) {
	switch {
	case ServeBuiltin(os.Args[1:], builtins):
	case len(os.Args) > 2 && os.Args[1] == "act":
		act(os.Args[2], os.Args[3:])
	default:
		os.Exit(m.Run())
	}
}

func builtins() []sdk.Plugin { return []sdk.Plugin{puppet{}, echo{}} }

func act(role string, args []string) {
	switch role {
	case "loader":
		sdk.Serve(puppet{env: args})
	case "thrifty":
		sdk.Serve(thrifty{})
	case "print":
		fmt.Fprintln(os.Stderr, "about to print")
		fmt.Println(args[0])
		time.Sleep(time.Hour)
	case "exit":
		fmt.Fprint(os.Stderr, "no licence file")
		os.Exit(7)
	case "sleep":
		time.Sleep(time.Hour)
	case "host":
		plugin, err := (&Host{Builtins: builtins()}).Start(context.Background(), sdk.KindLoader, "same")
		if err != nil {
			panic(err)
		}
		result, err := plugin.Load(context.Background(), sdk.LoadRequest{Settings: sdk.Settings{Label: "report"}})
		if err != nil {
			panic(err)
		}
		fmt.Printf("%s %s %s stdin=%q\n", result.Pins["pid"], result.Pins["child"], result.Pins["private"], result.Pins["stdin"])
		time.Sleep(time.Hour)
	}
}

// puppet is a loader that does what its block's label says.
type puppet struct{ env []string }

func (p puppet) Describe() sdk.Description { return sdk.Description{Name: "same", Env: p.env} }

func (puppet) Load(_ context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	pins := map[string]string{}
	switch request.Label {
	case "env":
		for _, pair := range os.Environ() {
			name, value, _ := strings.Cut(pair, "=")
			pins[name] = value
		}
	case "report":
		child := exec.Command(os.Args[0], "act", "sleep")
		child.Stderr = os.Stderr
		if err := child.Start(); err != nil {
			return sdk.LoadResult{}, err
		}
		stdin, _ := io.ReadAll(os.Stdin)
		pins["dir"], _ = os.Getwd()
		pins["pid"], pins["child"] = strconv.Itoa(os.Getpid()), strconv.Itoa(child.Process.Pid)
		pins["stdin"], pins["private"] = string(stdin), os.Getenv("PLUGIN_UNIX_SOCKET_DIR")
	case "chatter":
		fmt.Println(strings.Repeat("x", 1<<20))
		fmt.Fprintln(os.Stderr, "[ERROR] only chatter")
	case "exit":
		for i := range 30 {
			fmt.Fprintf(os.Stderr, "line %d\n", i)
		}
		fmt.Fprintf(os.Stderr, "\x1b[2Jrefused %s\n", os.Getenv("ACME_TOKEN"))
		os.Exit(3)
	case "panic":
		panic("out of cheese")
	case "hang":
		fmt.Fprintln(os.Stderr, "waiting for the catalogue")
		time.Sleep(time.Hour)
	case "huge":
		pins["huge"] = strings.Repeat("x", 129<<20)
	case "not-utf8":
		pins["odd"] = "\xff"
	}
	return sdk.LoadResult{Pins: pins}, nil
}

// echo is an emitter with the same name as puppet.
type echo struct{}

func (echo) Describe() sdk.Description { return sdk.Description{Name: "same"} }

func (echo) Emit(_ context.Context, request sdk.EmitRequest) (sdk.EmitResult, error) {
	return sdk.EmitResult{Files: []sdk.GeneratedFile{{Path: "options", Content: request.Options}}}, nil
}

func acting(args ...string) *Host {
	self, _ := os.Executable()
	return &Host{Declared: map[string]Declared{"acme": {Command: append([]string{self, "act"}, args...)}}}
}

func mustStart(tb testing.TB, h *Host, kind sdk.Kind, name string) *Plugin {
	tb.Helper()
	plugin, err := h.Start(tb.Context(), kind, name)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(plugin.Close)
	return plugin
}

func load(tb testing.TB, plugin *Plugin, label string) (map[string]string, error) {
	result, err := plugin.Load(tb.Context(), sdk.LoadRequest{Settings: sdk.Settings{Label: label}})
	return result.Pins, err
}

func mustLoad(tb testing.TB, plugin *Plugin, label string) map[string]string {
	tb.Helper()
	pins, err := load(tb, plugin, label)
	if err != nil {
		tb.Fatal(err)
	}
	return pins
}
