package sdk

import (
	"context"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// Client is mcpipe's end of the connection to a plugin. Plugins have no use for it.
// Its errors are those of the connection: a plugin's own arrive as diagnostics.
type Client struct {
	RPC pluginv1.PluginServiceClient
}

// Describe calls [Plugin.Describe].
func (c Client) Describe(ctx context.Context) (Description, error) {
	reply, err := c.RPC.Describe(ctx, &pluginv1.DescribeRequest{})
	if err != nil {
		return Description{}, err
	}
	return descriptionFromWire(reply), nil
}

// Load calls [Loader.Load].
func (c Client) Load(ctx context.Context, request LoadRequest) (LoadResult, error) {
	reply, err := c.RPC.Load(ctx, &pluginv1.LoadRequest{
		Settings: settingsToWire(request.Settings), Pins: request.Pins, CacheDir: request.CacheDir, Offline: request.Offline,
	})
	if err != nil {
		return LoadResult{}, err
	}
	return loadResultFromWire(reply), nil
}

// Emit calls [Emitter.Emit].
func (c Client) Emit(ctx context.Context, request EmitRequest) (EmitResult, error) {
	reply, err := c.RPC.Emit(ctx, &pluginv1.EmitRequest{
		Settings: settingsToWire(request.Settings), Servers: convertAll(request.Servers, serverToWire),
	})
	if err != nil {
		return EmitResult{}, err
	}
	return emitResultFromWire(reply), nil
}
