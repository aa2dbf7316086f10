package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk/sdktest"
)

func newBlock(t *testing.T) sdktest.Block {
	const token = "made-up-token"
	catalogue := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, "catalogue.json")
	}))
	t.Cleanup(catalogue.Close)
	return sdktest.Block{Options: map[string]any{"url": catalogue.URL, "team": "web"}, Env: map[string]string{tokenVariable: token}}
}

func TestFollowsTheRules(t *testing.T) {
	sdktest.Check(t, loader{}, newBlock(t))
}

func TestLoadsOneTeam(t *testing.T) {
	servers := sdktest.Load(t, loader{}, newBlock(t)).Servers
	if len(servers) != 1 || servers[0].Headers["Authorization"].String() != "Bearer ${env.WIKI_TOKEN}" {
		t.Errorf("got %+v", servers)
	}
}

func TestSaysWhichTokenIsMissing(t *testing.T) {
	block := newBlock(t)
	block.Env = nil
	diagnostics := sdktest.Load(t, loader{}, block).Diagnostics
	if !diagnostics.HasErrors() || !strings.Contains(diagnostics[0].Remedy, tokenVariable) {
		t.Errorf("got %+v", diagnostics)
	}
}
