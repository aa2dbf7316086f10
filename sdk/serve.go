package sdk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// Serve answers mcpipe's calls to a [Loader] or an [Emitter]. Call it from main,
// before anything is printed on standard output. mcpipe kills the process once
// it has its answers, so finish all work inside Load or Emit. What the plugin
// prints goes to mcpipe's debug log, and is shown if the plugin crashes.
func Serve(plugin Plugin) {
	if os.Getenv(pluginv1.CookieKey) != pluginv1.CookieValue {
		fmt.Fprintf(os.Stderr, "This is a plugin, which mcpipe starts. To check it, run: mcpipe plugin test -- %s\n", os.Args[0])
		os.Exit(1)
	}
	// go-plugin reroutes both streams through gRPC, which loses a plugin's last words.
	stderr := os.Stderr
	restoreStreams := sync.OnceFunc(func() { os.Stdout, os.Stderr = stderr, stderr })
	beforeCall := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		restoreStreams()
		return handle(ctx, request)
	}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.CookieKey,
			MagicCookieValue: pluginv1.CookieValue,
		},
		Plugins: goplugin.PluginSet{"mcpipe": &registration{plugin: plugin}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(pluginv1.MaxMessageSize), grpc.UnaryInterceptor(beforeCall),
				grpc.StaticStreamWindowSize(4<<20), grpc.StaticConnWindowSize(4<<20))...)
		},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, JSONFormat: true}),
	})
}

type registration struct {
	goplugin.NetRPCUnsupportedPlugin
	plugin Plugin
}

func (r *registration) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	pluginv1.RegisterPluginServiceServer(server, &service{plugin: r.plugin})
	return nil
}

func (*registration) GRPCClient(context.Context, *goplugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.New("a plugin makes no calls")
}

// service puts a plugin's plain Go methods on the wire.
type service struct {
	pluginv1.UnimplementedPluginServiceServer
	plugin Plugin
}

func (s *service) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	description := s.plugin.Describe()
	_, loads := s.plugin.(Loader)
	_, emits := s.plugin.(Emitter)
	switch {
	case !loads && !emits:
		return nil, errors.New("the value given to sdk.Serve has neither a Load nor an Emit method of the right type")
	case !emits:
		description.Kind = KindLoader
	case !loads:
		description.Kind = KindEmitter
	}
	return descriptionToWire(description), nil
}

func (s *service) Load(ctx context.Context, wire *pluginv1.LoadRequest) (*pluginv1.LoadResponse, error) {
	loader, ok := s.plugin.(Loader)
	if !ok {
		return s.UnimplementedPluginServiceServer.Load(ctx, wire)
	}
	request := LoadRequest{Settings: settingsFromWire(wire.Settings), Pins: wire.Pins, CacheDir: wire.CacheDir, Offline: wire.Offline}
	if err := export(request.Env); err != nil {
		return nil, err
	}
	result, err := loader.Load(ctx, request)
	result.Diagnostics = withFailure(result.Diagnostics, err)
	return loadResultToWire(result), nil
}

func (s *service) Emit(ctx context.Context, wire *pluginv1.EmitRequest) (*pluginv1.EmitResponse, error) {
	emitter, ok := s.plugin.(Emitter)
	if !ok {
		return s.UnimplementedPluginServiceServer.Emit(ctx, wire)
	}
	request := EmitRequest{Settings: settingsFromWire(wire.Settings), Servers: convertAll(wire.Servers, serverFromWire)}
	if err := export(request.Env); err != nil {
		return nil, err
	}
	result, err := emitter.Emit(ctx, request)
	result.Diagnostics = withFailure(result.Diagnostics, err)
	return emitResultToWire(result), nil
}

// export lets libraries and child processes see the variables that the plugin asked for.
func export(env map[string]string) error {
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// withFailure sends an error as a diagnostic, which keeps its position and has no gRPC status around it.
func withFailure(diagnostics Diagnostics, err error) Diagnostics {
	if err == nil {
		return diagnostics
	}
	failure := Diagnostic{Summary: err.Error()}
	errors.As(err, &failure)
	failure.Severity = Error
	return append(diagnostics, failure)
}
