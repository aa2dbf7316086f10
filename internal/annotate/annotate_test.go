package annotate

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func TestDefuse(t *testing.T) {
	for text, want := range map[string]string{
		"a\n::add-mask::x\n":    "a\n> ::add-mask::x\n",
		" \t\u00A0::error::x":   ">  \t\u00A0::error::x",
		"a\r::error::x":         "a ::error::x",
		"\u200B:\u200B:error::": "> \u200B:\u200B:error::",
		"a ###[group]x":         "a ### [group]x",
		"#\u00AD#\u200B[group]": "## [group]",
		"http://[::1] #[1]":     "http://[::1] #[1]",
	} {
		if got := Defuse(text); got != want {
			t.Errorf("Defuse(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPathsAndEscapes(t *testing.T) {
	top := t.TempDir()
	inside := filepath.Join(top, "a,b 100%", "#.json")
	outside := filepath.Join(filepath.Dir(top), "x.json")
	report := Report{Command: "c", Top: top, Items: []Item{
		{"r", sdk.Diagnostic{Severity: sdk.Warning, File: inside, Line: 3, Summary: "50%0A", Remedy: "Mend it."}},
		{"r", sdk.Diagnostic{Severity: sdk.Error, File: outside, Summary: "s"}},
	}}
	want := "::warning file=a%2Cb 100%25/#.json,line=3,title=c%3A r::50%250A%0AMend it.\n::error title=c%3A r::" + outside + ": s\n"
	if got := report.GitHub(); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := report.uri(inside); got != "a,b%20100%25/%23.json" {
		t.Errorf("the URI of %s is %s", inside, got)
	}
	if got := report.uri(outside); !strings.HasPrefix(got, "file:///") || !strings.HasSuffix(got, "/x.json") {
		t.Errorf("the URI of %s is %s", outside, got)
	}
}
