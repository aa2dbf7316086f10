package sdk

import (
	"context"
	"errors"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpipe/mcpipe/internal/wire"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// service puts a plugin's plain Go methods on the wire.
type service struct {
	plugin Plugin
	// beforeCall runs before each of them.
	beforeCall func()
}

func (s *service) register(server *grpc.Server) {
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: pluginv1.PluginService_ServiceDesc.ServiceName,
		Metadata:    pluginv1.PluginService_ServiceDesc.Metadata,
		Methods: []grpc.MethodDesc{
			{MethodName: "Describe", Handler: handler(s, noFields, s.describe, descriptionFields)},
			{MethodName: "Load", Handler: handler(s, loadRequestFields, s.load, loadResultFields)},
			{MethodName: "Emit", Handler: handler(s, emitRequestFields, s.emit, emitResultFields)},
		},
	}, nil)
}

func handler[Request, Reply any](s *service, in wire.Fields[Request], call func(context.Context, Request) (Reply, error), out wire.Fields[Reply]) grpc.MethodHandler {
	return func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var request Request
		if err := decode(wire.Bind(&request, in)); err != nil {
			return nil, err
		}
		s.beforeCall()
		reply, err := call(ctx, request)
		return wire.Bind(&reply, out), err
	}
}

func (s *service) describe(context.Context, struct{}) (Description, error) {
	description := s.plugin.Describe()
	_, loads := s.plugin.(Loader)
	_, emits := s.plugin.(Emitter)
	switch {
	case !loads && !emits:
		return description, errors.New("the value given to sdk.Serve has neither a Load nor an Emit method of the right type")
	case !emits:
		description.Kind = KindLoader
	case !loads:
		description.Kind = KindEmitter
	}
	return description, nil
}

func (s *service) load(ctx context.Context, request LoadRequest) (LoadResult, error) {
	loader, ok := s.plugin.(Loader)
	if !ok {
		return LoadResult{}, status.Error(codes.Unimplemented, "this plugin is no loader")
	}
	if err := export(request.Env); err != nil {
		return LoadResult{}, err
	}
	result, err := loader.Load(ctx, request)
	if err != nil {
		result.Diagnostics = append(result.Diagnostics, Failure(err))
	}
	return result, nil
}

func (s *service) emit(ctx context.Context, request EmitRequest) (EmitResult, error) {
	emitter, ok := s.plugin.(Emitter)
	if !ok {
		return EmitResult{}, status.Error(codes.Unimplemented, "this plugin is no emitter")
	}
	if err := export(request.Env); err != nil {
		return EmitResult{}, err
	}
	result, err := emitter.Emit(ctx, request)
	if err != nil {
		result.Diagnostics = append(result.Diagnostics, Failure(err))
	}
	return result, nil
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
