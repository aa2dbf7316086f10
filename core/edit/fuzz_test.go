package edit_test

import (
	"errors"
	"testing"

	"github.com/mcpipe/mcpipe/core/edit"
	"github.com/mcpipe/mcpipe/sdk"
)

func FuzzEditJSON(f *testing.F) {
	fuzzEdits(f, sdk.JSON, "{/* c */\"s\":{\n\"a\":{\"v\":[1],}, // c\n},}", `{"s": [{"id": "a"}, 1]}`, "\xff\xfe{\x00}\x00")
}

func FuzzEditTOML(f *testing.F) {
	fuzzEdits(f, sdk.TOML, "# c\n[s.a]\nv = 1.0\nenv.A = '1'\n[s.a.t]\n", "s = { a = { v = [1] } }", "[[s]]\nid = 'a'\n")
}

func FuzzEditYAML(f *testing.F) {
	fuzzEdits(f, sdk.YAML, "b: &b {v: 1}\ns:\n  a:\n    <<: *b\n    env: |\n      x\n", "s:\n- v: 'x'\n  id: a\n-\n", "s: {a: !!map {v: ~}, ? b}", "? s\n: a:\n   v:\n")
}

// fuzzEdits checks that any text is either refused with a diagnostic or edited so that a second edit changes nothing.
func fuzzEdits(f *testing.F, format sdk.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	const fields = `{"v":"x","env":{"A":"b"}}`
	f.Fuzz(func(t *testing.T, text string) {
		for _, changes := range [][]edit.Change{
			set(key("a"), fields), set(key("a"), `{}`, "v"), set(key("new"), fields), prune(key("a")), remove(key("a")),
			set(item("a"), fields), set(item("new"), fields), remove(item("a")),
		} {
			once, err := apply(format, text, changes)
			if err != nil {
				if _, ok := errors.AsType[sdk.Diagnostic](err); !ok {
					t.Fatalf("%v is no diagnostic", err)
				}
				continue
			}
			if twice, err := apply(format, once, changes); err != nil || twice != once {
				t.Fatalf("the first edit gave %q, the second %q, %v", once, twice, err)
			}
		}
	})
}
