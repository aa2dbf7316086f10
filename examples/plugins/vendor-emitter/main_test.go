package main

import (
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/sdktest"
)

func TestFollowsTheRules(t *testing.T) {
	sdktest.Check(t, quill().Emitter(), sdktest.Block{})
}

func TestSSEIsAGap(t *testing.T) {
	server := sdk.Server{Name: "old", Transport: sdk.SSE, URL: sdk.Text("https://example.com/sse")}
	if gaps := sdktest.Emit(t, quill().Emitter(), sdktest.Block{}, server).Gaps; len(gaps) != 1 {
		t.Errorf("got %+v", gaps)
	}
}
