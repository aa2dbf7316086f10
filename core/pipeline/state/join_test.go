package state

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestAConflictedLockFileIsJoined(t *testing.T) {
	const (
		a      = `{"name":"a","server":"a","source":"s","fields":["command"]}`
		aArgs  = `{"name":"a","server":"a","source":"s","fields":["args"]}`
		aBoth  = `{"name":"a","server":"a","source":"s","fields":["args","command"]}`
		b      = `{"name":"b","server":"b","source":"s"}`
		header = `"version":1,"id":"x",`
	)
	for name, c := range map[string]struct{ base, ours, theirs, want, failure string }{
		"entries add up": {
			ours: `"files":{"f":{"targets":["t"],"entries":[` + a + `]}}`, theirs: `"files":{"f":{"targets":["u"],"entries":[` + aArgs + `,` + b + `]}}`,
			want: `"files":{"f":{"targets":["t","u"],"entries":[` + aBoth + `,` + b + `]}}`,
		},
		"a generated file's hash is no pin": {
			ours: `"files":{"f":{"hash":"1"}}`, theirs: `"files":{"f":{"hash":"2"}}`, want: `"files":{"f":{"hash":"1"}}`,
		},
		"pins add up": {
			ours: `"tools":{"files":{"t":"1"}}`, theirs: `"tools":{"b":{"t":"2"}},"sources":{"s":{"pins":{"v":"1"}}}`,
			want: `"tools":{"files":{"t":"1"},"b":{"t":"2"}},"sources":{"s":{"pins":{"v":"1"}}}`,
		},
		"each side moved one pin": {
			base: `"tools":{"a":{"t":"1","u":"1"}}`, ours: `"tools":{"a":{"t":"2","u":"1"}}`, theirs: `"tools":{"a":{"t":"1","u":"2"}}`,
			want: `"tools":{"a":{"t":"2","u":"2"}}`,
		},
		"one side dropped a server": {
			base: `"tools":{"a":{"t":"1"}}`, ours: `"tools":{}`, theirs: `"tools":{"a":{"t":"1"}}`, want: `"tools":{"a":{"t":"1"}}`,
		},
		"two IDs": {ours: `"id":"y"`, theirs: `"id":"x"`, want: `"id":"x"`},
		"tool pins disagree": {
			base: `"tools":{"a":{"t":"1"}}`, ours: `"tools":{"a":{"t":"2"}}`, theirs: `"tools":{"a":{"t":"3"}}`, failure: "different values for tools.a.t",
		},
		"version pins disagree": {
			ours: `"sources":{"s":{"pins":{"v":"1"}}}`, theirs: `"sources":{"s":{"pins":{"v":"2"}}}`, failure: "different values for sources.s.pins.v",
		},
		"one side is newer":   {ours: `"version":1`, theirs: `"version":10`, failure: "format version 10"},
		"one side is damaged": {ours: `"id":"x"`, theirs: `"id":`, failure: "one of its sides is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			text := "{" + header + "\n<<<<<<< HEAD\n" + c.ours + "\n"
			if c.base != "" {
				text += "||||||| base\n" + c.base + "\n"
			}
			text += "=======\n" + c.theirs + "\n>>>>>>> other\n}\n"
			pipeline := filepath.Join(t.TempDir(), "pipeline.hcl")
			testkit.Must(t, os.WriteFile(LockPath(pipeline), []byte(text), 0o600))
			lock, err := ReadLock(pipeline, nil)
			if c.failure != "" {
				if err == nil || !strings.Contains(err.Error(), c.failure) {
					t.Fatalf("got %v, want %q", err, c.failure)
				}
				return
			}
			testkit.Must(t, err)
			if got := lock.Encode(); !lock.Joined || !jsonobject.Equal(got, []byte("{"+header+c.want+"}")) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestTheLockFileHasTheLowestVersionThatHoldsIt(t *testing.T) {
	for text, want := range map[string]int{
		lockText:                             1,
		`{"version":2,"id":"x"}`:             1,
		`{"id":"x","later":{"a":1}}`:         2,
		`{"sources":{"s":{"later":"x"}}}`:    2,
		`{"files":{"f":{"later":["x"]}}}`:    2,
		`{"tools":{"later":{"later":"x"}}}`:  1,
		`{"transports":{"s":{"later":"x"}}}`: 2,
	} {
		if got := lockVersion([]byte(text)); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
	if got := (&Lock{Version: 2, ID: "x"}).Encode(); !bytes.Contains(got, []byte(`"version": 1`)) {
		t.Errorf("got %s", got)
	}
}

func TestAnEntryHasNoCommittedFieldBeyondVersion1(t *testing.T) {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Entry]()) {
		names = append(names, field.Name)
	}
	want := []string{"Key", "Parent", "Name", "NameField", "Server", "Source", "Fields", "Auxiliary", "Hash", "Pending"}
	if !slices.Equal(names, want) {
		t.Errorf("Entry has the fields %q. If the lock file holds a new one, Lock.Encode must raise the version for it.", names)
	}
}
