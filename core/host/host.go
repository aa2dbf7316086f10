// Package host finds, starts and ends plugin processes. It is not part of the Go API that mcpipe offers.
package host

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	// TimeoutVariable names the variable that replaces both default deadlines.
	TimeoutVariable = "MCPIPE_PLUGIN_TIMEOUT"

	defaultStartTimeout = 15 * time.Second
	defaultCallTimeout  = time.Minute
)

// Host knows where plugins are. Its methods may be called concurrently.
type Host struct {
	Logger hclog.Logger
	// Builtins must be the list that main gives to [ServeBuiltin].
	Builtins []sdk.Plugin
	// Declared holds the pipeline's plugin blocks by name.
	Declared map[string]Declared
	// Dir is the project root: where plugins run, and where a declared relative path starts.
	Dir string
	// PluginDir is the user's plugin folder.
	PluginDir string
	// BuiltinsOnly refuses to start any other plugin.
	BuiltinsOnly bool
	Cache        Cache

	guard       guard
	mu          sync.Mutex
	cachedCalls map[*Plugin][]cachedCall
}

// Declared is a plugin block.
type Declared struct {
	Command []string
	// SHA256, in hex, is that of the program or of a script among its arguments.
	SHA256 string
	// Env limits the variables that the plugin may ask for. Nil sets no limit.
	Env []string
}

// Start finds a plugin and has it describe itself. The context bounds only that; the caller must close the plugin.
// The process of a cacheable plugin starts at the first call that the cache cannot answer.
func (h *Host) Start(ctx context.Context, kind sdk.Kind, name string) (*Plugin, error) {
	program, err := h.find(kind, name)
	if err != nil {
		return nil, err
	}
	return h.StartProgram(ctx, program)
}

// StartProgram is [Host.Start] for a program that is already found.
func (h *Host) StartProgram(ctx context.Context, program Program) (*Plugin, error) {
	if h.BuiltinsOnly && program.Origin != OriginBuiltin {
		return nil, fmt.Errorf("the plugin %q was not started, as it is not built in", program.Name)
	}
	startTimeout, callTimeout, err := timeouts()
	if err != nil {
		return nil, err
	}
	if program.Origin != OriginBuiltin {
		depend.Uncacheable() // Only the cache of replies knows when another's program has changed.
	}
	plugin := &Plugin{
		Builtin:      program.Origin == OriginBuiltin,
		host:         h,
		program:      program,
		startTimeout: startTimeout,
		callTimeout:  callTimeout,
		logger:       cmp.Or(h.Logger, hclog.NewNullLogger()).Named(program.Name),
	}
	if err := plugin.describe(ctx); err != nil {
		return nil, err
	}
	plugin.Env = grantedEnv(plugin.Description.Env, program.Env)
	for name, value := range plugin.Env {
		if secret.IsSecretName(name) {
			plugin.masker.Add(value)
		}
	}
	return plugin, nil
}

// Describe tells what a program is. A built-in need not be started for that.
func (h *Host) Describe(ctx context.Context, program Program) (sdk.Description, error) {
	if program.Origin == OriginBuiltin {
		return h.describeBuiltin(program), nil
	}
	plugin, err := h.StartProgram(ctx, program)
	if err != nil {
		return sdk.Description{}, err
	}
	plugin.Close()
	return plugin.Description, nil
}

func (h *Host) describeBuiltin(program Program) sdk.Description {
	description := findBuiltin(h.Builtins, program.Kind, program.Name).Describe()
	description.Kind = program.Kind
	return description
}

func timeouts() (start, call time.Duration, err error) {
	text := depend.Getenv(TimeoutVariable)
	if text == "" {
		return defaultStartTimeout, defaultCallTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, 0, fmt.Errorf("%s is %q: give a duration such as 90s", TimeoutVariable, text)
	}
	return timeout, timeout, nil
}
