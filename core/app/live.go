package app

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mcpipe/mcpipe/core/inspect/stats"
	mcpclient "github.com/mcpipe/mcpipe/core/mcp/client"
	"github.com/mcpipe/mcpipe/core/mcp/gateway"
	"github.com/mcpipe/mcpipe/core/mcp/holder"
	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/pipeline/policy"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/internal/watch"
	"github.com/mcpipe/mcpipe/sdk"
)

// livePipeline is the pipeline of connect or serve, which is loaded again when its files change.
type livePipeline struct {
	env    Env
	path   string
	choose serverChooser
	// cacheFirst keeps sources off the network unless the chosen servers need it, as a client is waiting.
	cacheFirst bool
	lastGood   atomic.Pointer[pipeline.Loaded]
	// files are as the latest load found them. Each snapshot comes before its load, so that a change during the load is seen.
	files watch.Snapshot
}

// serverChooser picks the servers to offer, at the start and after each change.
type serverChooser func(*pipeline.Loaded) ([]gateway.Server, error)

// loadLive loads a pipeline for a command, and returns the servers to offer at first.
func loadLive(ctx context.Context, env Env, path, command string, cacheFirst bool, choose serverChooser) (*livePipeline, []gateway.Server, error) {
	if err := enterChain(path, command); err != nil {
		return nil, nil, err
	}
	live := &livePipeline{env: env, path: path, choose: withEnvFileDigests(choose), cacheFirst: cacheFirst}
	started := time.Now()
	live.files = watch.Take(ownFiles(env, path))
	loaded, err := live.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	live.files.Add(filesToWatch(loaded), started)
	servers, err := live.choose(loaded)
	if err != nil {
		return nil, nil, failAfter(loaded.Errors(), err)
	}
	live.lastGood.Store(loaded)
	return live, servers, nil
}

func (l *livePipeline) load(ctx context.Context) (*pipeline.Loaded, error) {
	options := l.env.Pipeline(l.path)
	if l.cacheFirst && !options.Offline {
		options.Offline = true
		loaded, err := pipeline.Load(ctx, options)
		if err == nil && l.suffices(loaded) {
			return loaded, nil
		}
		// In a fresh clone, the cache lacks what the lock file pins.
		options.Offline = false
	}
	return pipeline.Load(ctx, options)
}

// suffices reports whether nothing failed that the chosen servers need.
func (l *livePipeline) suffices(loaded *pipeline.Loaded) bool {
	_, err := l.choose(loaded)
	return err == nil || !loaded.Diagnostics.HasErrors()
}

// withEnvFileDigests lets the manager see that a server's env file has changed.
func withEnvFileDigests(choose serverChooser) serverChooser {
	return func(loaded *pipeline.Loaded) ([]gateway.Server, error) {
		servers, err := choose(loaded)
		for i, server := range servers {
			if variables, unreadable := loaded.Resolver.EnvFile(server.Server); unreadable == nil && len(server.EnvFile) > 0 {
				servers[i].EnvFileDigest = state.Hash(jsonrpc.Marshal(variables))
			}
		}
		return servers, err
	}
}

func (l *livePipeline) loaded() *pipeline.Loaded { return l.lastGood.Load() }

// resolver holds each start to the policies of the latest load.
func (l *livePipeline) resolver() resolve.Resolver {
	resolver := l.loaded().Resolver
	resolver.Admit = func(declared, resolved sdk.Server) error { return l.loaded().Resolver.Admit(declared, resolved) }
	return resolver
}

// client returns the options for reaching the servers. Both arguments may be nil.
func (l *livePipeline) client(serverStderr io.Writer, running func() map[string]gateway.Status) mcpclient.Options {
	options := l.env.ClientWith(l.resolver(), pipeline.Inventory{Env: l.env, Loaded: l.loaded, Running: running})
	options.Stderr = serverStderr
	return options
}

// serve runs a transport, keeps the manager's servers up to date meanwhile, and then ends them.
func (l *livePipeline) serve(ctx context.Context, manager *gateway.Manager, transport func(context.Context) error) error {
	// A client that closes our stdout must not end this process before its servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer manager.Close()
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watching.Go(func() {
		for l.awaitChange(ctx) {
			err := l.reload(ctx, manager)
			if refusedByPolicy(err) {
				stop(err) // a bridge cannot be without its server
			}
			if err != nil && ctx.Err() == nil {
				l.env.Logger.Warn("keeping the last good state of the pipeline", "error", err)
			}
		}
	})
	err := transport(ctx)
	if cause := context.Cause(ctx); refusedByPolicy(cause) {
		return cause
	}
	return err
}

func refusedByPolicy(err error) bool {
	diagnostic, ok := errors.AsType[sdk.Diagnostic](err)
	return ok && policy.IsViolation(diagnostic)
}

func (l *livePipeline) awaitChange(ctx context.Context) bool {
	err := watch.Await(ctx, l.files)
	if err != nil {
		l.env.Logger.Warn("changes to the pipeline will need a restart", "error", err)
	}
	return err == nil && ctx.Err() == nil
}

// reload hands the changed pipeline's servers to the manager.
// Even with an error, it adds any new files to those that are watched.
func (l *livePipeline) reload(ctx context.Context, manager *gateway.Manager) error {
	started := time.Now()
	l.files = watch.Take(slices.Collect(maps.Keys(l.files)))
	loaded, err := l.load(ctx)
	if err != nil {
		l.files.Add(filesOfFailure(err), started)
		return err
	}
	l.files.Add(filesToWatch(loaded), started)
	if err := firstNewError(l.loaded(), loaded); err != nil {
		return err
	}
	servers, err := l.choose(loaded)
	if err != nil || ctx.Err() != nil {
		return err
	}
	l.env.Logger.Info("loaded the changed pipeline")
	l.lastGood.Store(loaded)
	manager.Update(servers)
	return nil
}

// firstNewError ignores the errors that the last good load had too, so that a source that never loaded blocks no change.
// Nor does a violation of a policy: the last good state would go on serving what is now refused.
func firstNewError(good, next *pipeline.Loaded) error {
	// An error's line moves with each edit, and its text may differ at each try.
	type subject struct{ file, server string }
	known := map[subject]int{}
	for _, failure := range slices.DeleteFunc(good.Errors(), policy.IsViolation) {
		known[subject{failure.File, failure.Server}]++
	}
	for _, failure := range slices.DeleteFunc(next.Errors(), policy.IsViolation) {
		about := subject{failure.File, failure.Server}
		if known[about] == 0 {
			return failure
		}
		known[about]--
	}
	return nil
}

// completeOptions gives a proxy or gateway the remembered listings, the holder and the record of calls.
// Call flush after the last call has ended.
func (l *livePipeline) completeOptions(options *gateway.Options) (flush func()) {
	options.Listings = l.env.Listings(l.loaded())
	options.Listings.Resolver = l.resolver()
	options.Attach = holder.Client{StateDir: l.env.Dirs.State, Resolver: l.loaded().Resolver}.Attach
	counter := &stats.Counter{Record: stats.Open(l.env.Dirs.State, l.path), Secrets: l.env.Secrets, Logger: l.env.Logger}
	if !stats.Off() {
		options.OnCall = counter.Add
	}
	return counter.Close
}
