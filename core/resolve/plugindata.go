package resolve

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mcpipe/mcpipe/sdk"
)

const pluginDataVariable = "CLAUDE_PLUGIN_DATA"

// MakePluginData creates the data folder of a Claude Code plugin's server, which counts on finding it.
func (r Resolver) MakePluginData(server sdk.Server) error {
	value := server.Env[pluginDataVariable]
	if server.HeadersHelper != nil {
		value = server.HeadersHelper.Env[pluginDataVariable]
	}
	scope := &scope{Resolver: r, server: server, dry: true}
	dir := scope.text(context.Background(), "", value)
	if !filepath.IsAbs(dir) || len(scope.unset) > 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the plugin's data folder: %w", err)
	}
	return nil
}
