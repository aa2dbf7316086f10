package state

import (
	"encoding/json"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// Teams commit this layout, so a change to it would show in every diff.
const lockText = `{
  "version": 1,
  "id": "abc",
  "sources": {
    "entries": {
      "pins": {
        "<a>": "{",
        "entries": "["
      }
    }
  },
  "tools": {
    "none": {}
  },
  "files": {
    ".mcp.json": {
      "format": "json",
      "targets": ["a", "]"],
      "entries": [
        {"parent": ["servers"], "name": "a,\n\"b\"", "server": "a", "source": "s", "fields": ["type", "url"]},
        {"name": "{", "name_field": "id", "server": "}", "source": "s", "auxiliary": true}
      ]
    }
  }
}
`

func TestLockFileLayout(t *testing.T) {
	var lock Lock
	testkit.Must(t, json.Unmarshal([]byte(lockText), &lock))
	if got := string(lock.Encode()); got != lockText {
		t.Errorf("got:\n%s", got)
	}
}
