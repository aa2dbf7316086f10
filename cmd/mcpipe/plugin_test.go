package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk/sdktest"
)

func TestEveryBuiltinPassesSDKTest(t *testing.T) {
	const servers = `{"mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "env": {"A": "${A}", "B": "b"}}}}`
	blocks := map[string]sdktest.Block{
		"agentplugin.Loader": {Path: "tools", Files: map[string]string{"tools/.mcp.json": servers}},
	}
	for _, plugin := range builtinPlugins() {
		description := plugin.Describe()
		if testing.Short() && strings.HasPrefix(fmt.Sprintf("%T", plugin), "dialect.") {
			continue // Package clients checks those.
		}
		t.Run(fmt.Sprintf("%s %T", description.Name, plugin), func(t *testing.T) {
			block := blocks[fmt.Sprintf("%T", plugin)]
			block.Offline = true
			sdktest.Check(t, plugin, block)
		})
	}
}
