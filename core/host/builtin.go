package host

import (
	"os"
	"runtime/debug"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
	"github.com/mcpipe/mcpipe/sdk"
)

// builtinCommand is the hidden first argument of a built-in's process. Its kind and name follow.
const builtinCommand = "__plugin"

// builtinGCPercent lets a built-in finish a run of ordinary size with no garbage collection.
const builtinGCPercent = 800

// quickStartEnv starts a built-in without idle threads.
func quickStartEnv() []string { return []string{"GOMAXPROCS=1"} }

func endQuickStart() {
	_ = os.Unsetenv("GOMAXPROCS") // The plugin's children must not inherit it.
	debug.SetGCPercent(builtinGCPercent)
}

// ServeBuiltin serves a built-in plugin, if that is what this process was
// started for. args are the program's arguments, with or without its name.
func ServeBuiltin(args []string, builtins func() []sdk.Plugin) (served bool) {
	if len(args) < 3 || os.Getenv(pluginv1.CookieKey) != pluginv1.CookieValue {
		return false
	}
	args = args[len(args)-3:]
	if args[0] != builtinCommand {
		return false
	}
	plugin := findBuiltin(builtins(), sdk.Kind(args[1]), args[2])
	if plugin == nil {
		return false
	}
	endQuickStart()
	sdk.Serve(plugin)
	return true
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
