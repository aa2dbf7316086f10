package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestStart(t *testing.T) {
	registry := Default()
	if names := registry.Names(); !slices.Equal(names, []string{"example", "mcpipe"}) || slices.ContainsFunc(registry.All(), NeedsOptions) {
		t.Errorf("the defaults are %v, want example and mcpipe, with no need of options", names)
	}
	for name, want := range map[string]string{"exmple": "there are: example, mcpipe", "mcpipe": "it needs a pipeline"} {
		if _, err := registry.Start(t.Context(), sdk.Server{Builtin: name}, Process{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("starting %s gives %v, want %q", name, err, want)
		}
	}
	started, err := registry.Start(t.Context(), sdk.Server{Builtin: "example"}, Process{})
	if err != nil {
		t.Fatal(err)
	}
	for zone, fails := range map[string]bool{"UTC": false, "Nowhere/Land": true} {
		request := mcp.CallToolRequest{Params: mcp.CallToolParams{Arguments: map[string]any{"timezone": zone}}}
		if result, err := started.GetTool("current_time").Handler(t.Context(), request); err != nil || result.IsError != fails {
			t.Errorf("the time in %s is %v, %v", zone, result, err)
		}
	}
}
