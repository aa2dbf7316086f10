package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpipe/mcpipe/core/builtin"
	"github.com/mcpipe/mcpipe/core/mcp/auth"
	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/managed"
	"github.com/mcpipe/mcpipe/internal/relpath"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/internal/xdg"
	"github.com/mcpipe/mcpipe/sdk"
)

// Env is what a pipeline needs from the program around it.
type Env struct {
	Version string
	Dirs    xdg.Dirs
	Logger  hclog.Logger
	// Secrets learns every secret that is met. The caller masks its output with it.
	Secrets *secret.Masker
	Logins  *auth.Store
	// Plugins are the built-in loaders and emitters.
	Plugins []sdk.Plugin
	// Builtins are the MCP servers that run inside this program.
	Builtins *builtin.Registry
	// ProjectVariables are those in which clients tell a server which folders they have open.
	ProjectVariables []string
	// Managed are the clients that obey an administrator's files.
	Managed []managed.Client
	// Offline keeps sources off the network.
	Offline bool
	// NoCache has every plugin answer anew, and keeps no reply or result.
	NoCache bool
	// Profile, if it has a name, beats the one that `mcpipe use` chose.
	Profile Profile
}

// Pipeline returns the options that load the pipeline file at an absolute path.
func (env Env) Pipeline(path string) Options { return Options{Env: env, Path: path} }

// Client returns the options for reaching a pipeline's servers.
func (env Env) Client(loaded *Loaded) mcpclient.Options {
	return env.ClientWith(loaded.Resolver, Inventory{Env: env, Loaded: func() *Loaded { return loaded }})
}

// ClientWith returns the options for reaching any server. inventory is nil where there is no pipeline.
func (env Env) ClientWith(resolver resolve.Resolver, inventory builtin.Inventory) mcpclient.Options {
	process := env.Process(resolver)
	process.Inventory = inventory
	return mcpclient.Options{
		Resolver:  resolver,
		Logger:    env.Logger,
		Version:   env.Version,
		Authorize: env.Logins.Authorize,
		Builtin: func(ctx context.Context, definition sdk.Server) (*server.MCPServer, error) {
			return env.Builtins.Start(ctx, definition, process)
		},
	}
}

// Process returns what a built-in server may use of this process.
func (env Env) Process(resolver resolve.Resolver) builtin.Process {
	return builtin.Process{Version: env.Version, Logger: env.Logger, Resolver: resolver, Logins: env.Logins, CacheDir: env.Dirs.Cache}
}

// ReplyDir is where replies and results are remembered, or "" if none are.
func (env Env) ReplyDir() string {
	if env.NoCache || env.Dirs.Cache == "" {
		return ""
	}
	return filepath.Join(env.Dirs.Cache, "replies")
}

// InCache reports whether a path is in the cache, which is this machine's own even if it lies in a project.
func (env Env) InCache(path string) bool {
	return relpath.Below(env.Dirs.Cache, path) || relpath.Below(safefile.Real(env.Dirs.Cache), path)
}

// executablePath prefers the path on PATH. The real path may hold a version, and so break at the next upgrade.
func executablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find mcpipe's own path: %w", err)
	}
	if onPath, err := depend.LookPath("mcpipe"); err == nil {
		first, _ := depend.Details(safefile.Real(onPath))
		if second, _ := depend.Details(safefile.Real(self)); os.SameFile(first, second) {
			return onPath, nil
		}
	}
	return self, nil
}
