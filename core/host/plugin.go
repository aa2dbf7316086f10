package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpipe/mcpipe/core/host/replies"
	"github.com/mcpipe/mcpipe/core/secret"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
	"github.com/mcpipe/mcpipe/sdk"
)

// Plugin is a plugin that has described itself. A call that returns an error has ended it.
type Plugin struct {
	Description sdk.Description
	Builtin     bool
	// Env holds the variables that it asked for and may see. Every call passes them.
	Env map[string]string
	// MayCache, if set, must accept each server of a loader's reply before that is cached.
	MayCache func(sdk.Server) bool

	host         *Host
	program      Program
	startTimeout time.Duration
	callTimeout  time.Duration
	logger       hclog.Logger
	masker       secret.Masker
	// cache is nil if its replies are not kept.
	cache    *replies.Cache
	identity identity

	// starting guards the rest, which is unset until a call needs the process.
	starting   sync.Once
	startError error
	process    *pluginProcess
	client     *goplugin.Client
	conn       *grpc.ClientConn
	closing    sync.Once
	closed     atomic.Bool
}

// Load calls a loader, with the variables that it may see and a deadline.
func (p *Plugin) Load(ctx context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	request.Env = p.Env
	exchange := &exchange{plugin: p}
	result, err := sdk.Client{Conn: exchange}.Load(ctx, request)
	if err == nil && exchange.keep(func() error { return exchange.checkLoad(result) }) {
		exchange.offerRefresh(len(result.Servers), func(ctx context.Context, again *Plugin) { _, _ = again.Load(ctx, request) })
	}
	return result, err
}

// Emit calls an emitter, with the variables that it may see and a deadline.
func (p *Plugin) Emit(ctx context.Context, request sdk.EmitRequest) (sdk.EmitResult, error) {
	request.Env = p.Env
	exchange := &exchange{plugin: p}
	result, err := sdk.Client{Conn: exchange}.Emit(ctx, request)
	if err == nil && exchange.keep(func() error { return exchange.checkEmit(result) }) {
		exchange.offerRefresh(len(request.Servers), func(ctx context.Context, again *Plugin) { _, _ = again.Emit(ctx, request) })
	}
	return result, err
}

// StartProcess starts the process ahead of a call that is sure to need it. That call reports any failure.
func (p *Plugin) StartProcess(ctx context.Context) {
	p.starting.Do(func() { p.startError = p.start(ctx) })
}

// invoke sends a call to the plugin's process, which the first one starts.
func (p *Plugin) invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	p.StartProcess(ctx)
	if p.startError != nil {
		return p.startError
	}
	timeout := p.callTimeout
	if method == pluginv1.PluginService_Describe_FullMethodName {
		timeout = p.startTimeout
	}
	return p.call(ctx, path.Base(method), timeout, func(ctx context.Context) error {
		return p.conn.Invoke(ctx, method, request, reply, options...)
	})
}

// Close ends the plugin and all that it started. A plugin keeps nothing between
// calls, so it is killed outright: go-plugin's graceful shutdown waits for a reply that
// a stopped process never sends, and then for up to two seconds more.
func (p *Plugin) Close() {
	p.closing.Do(func() {
		p.closed.Store(true)
		if p.process == nil {
			return
		}
		p.process.end()
		p.client.Kill()
		_ = os.RemoveAll(p.process.privateDir) // go-plugin leaves it when the start failed.
	})
}

func (p *Plugin) start(ctx context.Context) error {
	if p.closed.Load() {
		return fmt.Errorf("%s has ended", p.program)
	}
	began := time.Now()
	cmd, err := p.program.command(p.host.Dir)
	if err != nil {
		return fmt.Errorf("%s cannot start: %s", p.program, err.Error())
	}
	p.process = newProcess(cmd, &p.host.guard, p.logger, &p.masker)
	const window = 4 << 20 // a large reply need not wait for the window to grow
	config := &goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.CookieKey,
			MagicCookieValue: pluginv1.CookieValue,
		},
		Plugins:          goplugin.PluginSet{},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		RunnerFunc:       p.process.prepare,
		SkipHostEnv:      true,
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: socketParent()},
		// On Unix a private folder protects the socket, at a third of the cost of TLS.
		AutoMTLS:     runtime.GOOS == "windows",
		StartTimeout: 2 * p.startTimeout, // Our own deadline comes first.
		// Its log would repeat our errors, and report each kill as one.
		Logger:     hclog.NewNullLogger(),
		SyncStdout: p.process.stdout,
		SyncStderr: p.process.stderr,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(window),
			grpc.WithStaticConnWindowSize(window),
			grpc.WithStreamInterceptor(p.skipUnusedStreams),
			grpc.WithUnaryInterceptor(skipShutdownCall),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(pluginv1.MaxMessageSize), grpc.MaxCallSendMsgSize(pluginv1.MaxMessageSize)),
		},
	}
	p.client = goplugin.NewClient(config)
	err = p.call(ctx, "Describe", p.startTimeout, func(context.Context) error { return p.connect(config) })
	if err == nil {
		p.logger.Debug("plugin started", "kind", p.program.Kind, "command", cmd.Args, "pid", p.process.ID(), "took", time.Since(began))
	}
	return err
}

func (p *Plugin) connect(config *goplugin.ClientConfig) error {
	if _, err := p.client.Start(); err != nil {
		return handshakeError{err}
	}
	if config.TLSConfig != nil && config.TLSConfig.RootCAs == nil {
		config.TLSConfig = nil // It offered no certificate, which few languages can make without a library.
	}
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	connection, ok := protocol.(*goplugin.GRPCClient)
	if !ok {
		return errors.New("it does not speak gRPC")
	}
	p.conn = connection.Conn
	return nil
}

func (p *Plugin) wrongKind(kind sdk.Kind) string {
	switch want := p.program.Kind; {
	case kind != sdk.KindLoader && kind != sdk.KindEmitter:
		return "does not say whether it is a loader or an emitter"
	case want != "" && kind != want:
		return fmt.Sprintf("is of the wrong kind: it describes itself as %q", kind)
	default:
		return ""
	}
}

// call kills the plugin at the deadline, which also unblocks the calls of go-plugin that take no context.
func (p *Plugin) call(parent context.Context, method string, timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.process.kill)()
	began := time.Now()
	err := do(ctx)
	switch {
	case err == nil:
		p.logger.Trace("plugin answered", "method", method, "took", time.Since(began))
		return nil
	case parent.Err() != nil:
		p.Close()
		return fmt.Errorf("%s was stopped: %w", p.program, parent.Err())
	case time.Since(began) >= timeout:
		return p.fail(fmt.Sprintf("gave no answer to %s within %s (%s sets this limit)", method, timeout, TimeoutVariable))
	default:
		return p.fail(p.explain(method, err))
	}
}

// fail ends the plugin, and reports the cause with the last lines of its standard error.
func (p *Plugin) fail(cause string) error {
	p.Close()
	text := p.program.String() + " " + p.masker.Hide(cause)
	if lines := p.process.stderr.lastLines(); len(lines) > 0 {
		text += "; its last output was:\n    " + strings.Join(lines, "\n    ")
	}
	return errors.New(text)
}

// socketParent is the folder for private folders. A socket's path may have only about 100 bytes.
func socketParent() string {
	const longest = 60
	dir := absolutePath("", os.TempDir())
	if info, err := os.Stat(dir); runtime.GOOS != "windows" && (len(dir) > longest || err != nil || !info.IsDir()) {
		return "/tmp"
	}
	return dir
}

// go-plugin calls services of its own beside the plugin's. Each costs both processes
// about as much as Describe does, so those that mcpipe has no use for are never sent.
const (
	brokerMethod   = "/plugin.GRPCBroker/StartStream"
	stdioMethod    = "/plugin.GRPCStdio/StreamStdio"
	shutdownMethod = "/plugin.GRPCController/Shutdown"
)

func errUnused() error { return status.Error(codes.Unimplemented, "mcpipe does not use it") }

// skipUnusedStreams opens no broker, since no plugin calls back, and no output stream for a built-in, which prints directly.
func (p *Plugin) skipUnusedStreams(
	ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if method == brokerMethod || method == stdioMethod && p.Builtin {
		return nil, errUnused()
	}
	return open(ctx, desc, conn, method, options...)
}

// skipShutdownCall keeps [Plugin.Close] from connecting again to a process that it has killed.
func skipShutdownCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == shutdownMethod {
		return errUnused()
	}
	return invoke(ctx, method, request, reply, conn, options...)
}
