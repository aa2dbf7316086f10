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
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"

	"github.com/mcpipe/mcpipe/internal/depend"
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
	// go-plugin sends both streams through gRPC, which loses the last output of a plugin that crashes.
	stderr := os.Stderr
	restoreStreams := sync.OnceFunc(func() {
		os.Stdout = stderr
		os.Stderr = stderr
	})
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
			const window = 4 << 20 // a large request need not wait for the window to grow
			options = append(options, grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(pluginv1.MaxMessageSize), grpc.UnaryInterceptor(beforeCall))...)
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

// service answers the protocol's calls with a plugin's Go methods.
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
	if description.Cacheable {
		description.Program, _ = os.Executable() // Without it, mcpipe reuses no reply.
	}
	return descriptionToProto(description), nil
}

func (s *service) Load(ctx context.Context, request *pluginv1.LoadRequest) (*pluginv1.LoadResponse, error) {
	loader, ok := s.plugin.(Loader)
	if !ok {
		return nil, status.Error(codes.Unimplemented, "this plugin is no loader")
	}
	if err := export(request.GetSettings().GetEnv()); err != nil {
		return nil, err
	}
	stop := s.record()
	result, err := loader.Load(ctx, loadRequestFromProto(request))
	if err != nil {
		result.Diagnostics = append(result.Diagnostics, Failure(err))
	}
	reply := loadResultToProto(result)
	reply.Dependencies = stop(result.Files)
	return reply, nil
}

func (s *service) Emit(ctx context.Context, request *pluginv1.EmitRequest) (*pluginv1.EmitResponse, error) {
	emitter, ok := s.plugin.(Emitter)
	if !ok {
		return nil, status.Error(codes.Unimplemented, "this plugin is no emitter")
	}
	if err := export(request.GetSettings().GetEnv()); err != nil {
		return nil, err
	}
	stop := s.record()
	result, err := emitter.Emit(ctx, emitRequestFromProto(request))
	if err != nil {
		result.Diagnostics = append(result.Diagnostics, Failure(err))
	}
	reply := emitResultToProto(result)
	reply.Dependencies = stop(nil)
	return reply, nil
}

// record starts to record what a cacheable plugin reads.
func (s *service) record() (stop func(admitted []string) *pluginv1.Dependencies) {
	if !s.plugin.Describe().Cacheable {
		return func([]string) *pluginv1.Dependencies { return nil }
	}
	return depend.Record().Stop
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
