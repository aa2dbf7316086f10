package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/core/pipeline/config"
	"github.com/mcpipe/mcpipe/core/pipeline/emit"
	"github.com/mcpipe/mcpipe/core/pipeline/state"
	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

var key = sdk.Key{Parent: []string{"servers"}, Name: "x"}

// wrote is the record of an entry that this machine wrote.
func wrote(value string) *state.Entry {
	object := jsonobject.Parse([]byte(value))
	return &state.Entry{Key: key, Server: "x", Source: "a", Fields: object.Names(), Hash: hashFields(object, object.Names())}
}

func TestClassify(t *testing.T) {
	const wanted, sameAs, other = `{"type":"stdio","command":"new"}`, `{"command":"new"}`, `{"type":"stdio","command":"old"}`
	read := Sources{Entries: map[string]map[string]bool{"file": {"x": true}}}
	faulty := Sources{Faults: map[string]sdk.Severity{"file": sdk.Warning}}
	for name, c := range map[string]struct {
		present   string
		ours      *state.Entry
		auxiliary bool
		sources   Sources
		want      entryState
	}{
		"as we wrote it":                {present: wanted, ours: wrote(wanted), want: current},
		"with a field of the user's":    {present: `{"command":"new","type":"stdio","note":1}`, ours: wrote(wanted), want: current},
		"as we wrote it earlier":        {present: other, ours: wrote(other), want: outdated},
		"as a teammate wrote it":        {present: other, ours: &state.Entry{Fields: []string{"command", "type"}}, want: outdated},
		"changed by hand":               {present: other, ours: wrote(wanted), want: handEdited},
		"given a connection field":      {present: `{"type":"stdio","command":"new","args":[]}`, ours: wrote(wanted), want: handEdited},
		"the user's, the same":          {present: wanted, want: adoptable},
		"the user's, spelled otherwise": {present: sameAs, want: adoptable},
		"the user's, different":         {present: other, want: foreign},
		"auxiliary, the same":           {present: wanted, auxiliary: true, sources: read, want: borrowed},
		"auxiliary, different":          {present: other, auxiliary: true, sources: faulty, want: foreign},
		"read by a source":              {present: wanted, sources: read, want: sourceOwned},
		"perhaps skipped by a source":   {present: other, sources: faulty, want: sourceOwned},
	} {
		d := documentPlan{Input: Input{Sources: c.sources}, File: &File{realPath: "file"}}
		want := wantedEntry{
			Entry:      &sdk.Entry{Key: key, Value: json.RawMessage(wanted), SameAs: json.RawMessage(sameAs), Auxiliary: c.auxiliary},
			connection: []string{"type", "command", "args"},
		}
		want.object = jsonobject.Parse(want.Value)
		if got := d.classify(want, c.ours, json.RawMessage(c.present)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMake(t *testing.T) {
	const one, two = `{"command":"1"}`, `{"command":"2"}`
	for name, c := range map[string]struct {
		present, owned, wanted string
		in                     Input
		// want is the file's action, its entry's action, each diagnostic, and the count of entries in the lock file.
		want string
	}{
		"new":                     {wanted: one, want: "create create 1"},
		"unchanged":               {present: one, owned: one, wanted: one, want: "keep 1"},
		"adopted":                 {present: one, wanted: one, want: "keep adopt 1"},
		"changed":                 {present: one, owned: one, wanted: two, want: "update update 1"},
		"edited by hand":          {present: two, owned: one, wanted: one, want: "update update warning:x 1"},
		"the user's":              {present: one, wanted: two, want: "fail error:x 0"},
		"the user's, with force":  {present: one, wanted: two, in: Input{Force: true}, want: "update update 1"},
		"no longer wanted":        {present: one, owned: one, want: "update delete 0"},
		"skipped after a probe":   {present: one, owned: one, in: Input{Skipped: []string{"x"}}, want: "keep 1"},
		"its source failed":       {present: one, owned: one, in: Input{Sources: Sources{IDs: []string{"a"}, Failed: []string{"a"}}}, want: "keep 1"},
		"a renamed source failed": {present: one, owned: one, in: Input{Sources: Sources{IDs: []string{"b"}, Failed: []string{"b"}}}, want: "keep 1"},
		"only another one failed": {present: one, owned: one, in: Input{Sources: Sources{IDs: []string{"a", "b"}, Failed: []string{"b"}}}, want: "update delete 0"},
	} {
		t.Run(name, func(t *testing.T) {
			root := safefile.Real(t.TempDir())
			document := sdk.Document{Path: filepath.Join(root, "mcp.json"), Format: sdk.JSON}
			if c.present != "" {
				if err := os.WriteFile(document.Path, []byte(`{"servers":{"x":`+c.present+`}}`), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if c.wanted != "" {
				document.Entries = []sdk.Entry{{Key: key, Server: "x", Value: json.RawMessage(c.wanted)}}
			}
			in := c.in
			in.Pipeline = filepath.Join(root, "pipeline.hcl")
			in.Store = state.NewStore(t.TempDir(), in.Pipeline)
			in.Targets = []*emit.Target{{
				Target: config.Target{Block: config.Block{ID: "t"}}, Settings: sdk.Settings{Scope: sdk.ScopeProject}, Documents: []sdk.Document{document},
			}}
			if c.owned != "" {
				file := state.File{Format: sdk.JSON, Targets: []string{"t"}, Entries: []state.Entry{*wrote(c.owned)}}
				in.Owned = Owned{document.Path: {Path: document.Path, File: file, local: true}}
			}

			p := Make(t.Context(), in)
			words := []string{string(p.Files[0].Action)}
			for _, change := range p.Files[0].Changes {
				words = append(words, string(change.Action))
			}
			for _, d := range p.Diagnostics {
				words = append(words, fmt.Sprintf("%s:%s", d.Severity, d.Server))
			}
			got := strings.Join(words, " ")
			got += fmt.Sprint(" ", len(p.lock.Files["mcp.json"].Entries))
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
