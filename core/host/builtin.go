package host

import (
	"os"
	"strings"

	"github.com/mcpipe/mcpipe/internal/heap"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
	"github.com/mcpipe/mcpipe/sdk"
)

// builtinCommand is the hidden first argument of a built-in's process. Its kind and name follow.
const builtinCommand = "__plugin"

// quickStart spares a built-in's start a garbage collection and idle threads, a quarter of its cost.
func quickStart() []string { return []string{"GOGC=off", "GOMAXPROCS=1"} }

func endQuickStart() {
	for _, pair := range quickStart() {
		name, _, _ := strings.Cut(pair, "=")
		_ = os.Unsetenv(name) // the plugin's children must not inherit it
	}
	heap.Postpone()
}

// ServeBuiltin serves a built-in plugin, if that is what this process was
// started for. args are the program's arguments, with or without its name.
func ServeBuiltin(args []string, builtins []sdk.Plugin) (served bool) {
	if len(args) < 3 || os.Getenv(pluginv1.CookieKey) != pluginv1.CookieValue {
		return false
	}
	args = args[len(args)-3:]
	if args[0] != builtinCommand {
		return false
	}
	plugin := findBuiltin(builtins, sdk.Kind(args[1]), args[2])
	if plugin != nil {
		endQuickStart()
		sdk.Serve(plugin)
	}
	return plugin != nil
}

func findBuiltin(builtins []sdk.Plugin, kind sdk.Kind, name string) sdk.Plugin {
	for _, plugin := range builtins {
		if isKind(plugin, kind) && plugin.Describe().Name == name {
			return plugin
		}
	}
	return nil
}

func isKind(plugin sdk.Plugin, kind sdk.Kind) bool {
	_, loads := plugin.(sdk.Loader)
	_, emits := plugin.(sdk.Emitter)
	if loads && emits {
		return plugin.Describe().Kind == kind
	}
	return loads && kind == sdk.KindLoader || emits && kind == sdk.KindEmitter
}
