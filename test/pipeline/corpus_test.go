package pipeline_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestCorpusIsWrittenToFiveTargets(t *testing.T) {
	corpus := testkit.Corpus(t)
	data, err := os.ReadFile(filepath.Join(corpus, "EXPECTED.json"))
	testkit.Must(t, err)
	var expected map[string]map[string]string
	testkit.Must(t, json.Unmarshal(data, &expected))
	sources := files{"claude-plugin": `source "claude-plugin" { path = "input" }`, "vscode": `source "vscode" {}`}
	for folder, want := range expected {
		kind, _, _ := strings.Cut(folder, "/")
		if sources[kind] == "" {
			continue
		}
		t.Run(folder, func(t *testing.T) {
			p := project(t, sources[kind]+"\ntarget \"factory\" {}\ntarget \"vscode\" {}\ntarget \"claude-sdk\" { path = \"sdk.json\" }\n"+claude+cursor, nil)
			for name, content := range testkit.Tree(t, filepath.Join(corpus, folder)) {
				if kind == "claude-plugin" {
					name = "input/" + name
				}
				p.Write(name, content)
			}
			got := map[string]string{}
			for name, server := range list(t, p) {
				got[name] = server.Transport
			}
			testkit.Equal(t, got, want)

			p.Run(0, "run")
			for name, root := range (files{".mcp.json": "mcpServers", ".cursor/mcp.json": "mcpServers", ".factory/mcp.json": "mcpServers", ".vscode/mcp.json": "servers", "sdk.json": "mcpServers"}) {
				if len(want) == 0 {
					break
				}
				var entries map[string]any
				testkit.Must(t, json.Unmarshal([]byte(at(t, p, name, root)), &entries))
				testkit.Equal(t, len(entries), len(want))
			}
			settled(t, p)
		})
	}
}
