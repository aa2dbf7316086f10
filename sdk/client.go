package sdk

import (
	"context"

	"google.golang.org/grpc"

	"github.com/mcpipe/mcpipe/internal/wire"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// Client is the host's end of the connection to a plugin. Plugins have no use for it.
// Its errors are those of the connection: a plugin's own arrive as diagnostics.
type Client struct {
	Conn grpc.ClientConnInterface
}

// Describe calls [Plugin.Describe].
func (c Client) Describe(ctx context.Context) (Description, error) {
	return invoke(ctx, c, pluginv1.PluginService_Describe_FullMethodName, wire.Bind(&struct{}{}, noFields), descriptionFields)
}

// Load calls [Loader.Load].
func (c Client) Load(ctx context.Context, request LoadRequest) (LoadResult, error) {
	return invoke(ctx, c, pluginv1.PluginService_Load_FullMethodName, wire.Bind(&request, loadRequestFields), loadResultFields)
}

// Emit calls [Emitter.Emit].
func (c Client) Emit(ctx context.Context, request EmitRequest) (EmitResult, error) {
	return invoke(ctx, c, pluginv1.PluginService_Emit_FullMethodName, wire.Bind(&request, emitRequestFields), emitResultFields)
}

func invoke[Reply any](ctx context.Context, c Client, method string, request any, fields wire.Fields[Reply]) (Reply, error) {
	var reply, none Reply
	if err := c.Conn.Invoke(ctx, method, request, wire.Bind(&reply, fields), grpc.ForceCodecV2(wire.Codec())); err != nil {
		return none, err
	}
	return reply, nil
}
