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

	"github.com/mcpipe/mcpipe/internal/wire"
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
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.CookieKey,
			MagicCookieValue: pluginv1.CookieValue,
		},
		Plugins: goplugin.PluginSet{"mcpipe": &registration{service: service{plugin: plugin, beforeCall: restoreStreams}}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(pluginv1.MaxMessageSize), grpc.ForceServerCodecV2(wire.Codec()),
				grpc.StaticStreamWindowSize(4<<20), grpc.StaticConnWindowSize(4<<20))...)
		},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, JSONFormat: true}),
	})
}

type registration struct {
	goplugin.NetRPCUnsupportedPlugin
	service service
}

func (r *registration) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	r.service.register(server)
	return nil
}

func (*registration) GRPCClient(context.Context, *goplugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.New("a plugin makes no calls")
}
