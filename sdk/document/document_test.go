package document_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
		return encoded
	}
}

func TestEveryWayToSaveAFileReadsTheSame(t *testing.T) {
	const want = `{"café":{"z":1.0,"args":["a\\b","😀"],"on":true}}`
	samples := map[sdk.Format]string{
		sdk.JSON: "// c\n{\"s\": {\n\"café\": {\"z\": 1.0, \"args\": [\"a\\\\b\", \"\\ud83d\\ude00\",], /* c */ \"on\": true}}}\n// c\n",
		sdk.TOML: "# c\n[other]\n[s.'café']\nz = +1.0\nargs = ['a\\b', \"😀\"]\non = true\n",
		sdk.YAML: "base: &b {on: True}\ns:\n  café:\n    z: 1.0\n    args: [a\\b, 😀]\n    <<: *b\n",
	}
	for name, save := range map[string]func(string) string{
		"as it is":          func(text string) string { return text },
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline":  func(text string) string { return strings.TrimSuffix(text, "\n") },
		"byte order mark":   func(text string) string { return "\ufeff" + text },
		"UTF-16":            utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 big-endian": utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16, no mark":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		for format, text := range samples {
			node, err := document.Parse("file", []byte(save(text)), format, "s")
			if err != nil || string(node.JSON()) != want || node.Members[0].Line != 3 {
				t.Errorf("%s, %s: got %s, %v", format, name, node.JSON(), err)
			}
		}
	}
}

func TestEmptyAndAbsent(t *testing.T) {
	for format, comment := range map[sdk.Format]string{sdk.JSON: "// c", sdk.TOML: "# c", sdk.YAML: "---\n# c"} {
		for _, text := range []string{"", " \n", "\ufeff", comment} {
			if node, err := document.Parse("file", []byte(text), format); err != nil || string(node.JSON()) != "{}" {
				t.Errorf("%s %q: got %s, %v", format, text, node.JSON(), err)
			}
			if node, err := document.Parse("file", []byte(text), format, "a", "b"); err != nil || node != nil {
				t.Errorf("%s %q: found %s, %v", format, text, node.JSON(), err)
			}
		}
	}
	var absent *document.Node
	if absent.Get("a").String() != "" || absent.Bool() || absent.Strings() != nil || absent.Decode(nil) != nil {
		t.Error("a nil node has a value")
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		format     sdk.Format
		text, want string
	}{
		{sdk.JSON, `{"a":1,"b":9007199254740993,"a":2}`, `{"a":2,"b":9007199254740993}`},
		{sdk.TOML, "a = [0x10, 1_000, inf, 2026-01-02]\n[[t]]\nb.c = {}\n[[t]]\n[t.u]", `{"a":[16,1000,"inf","2026-01-02"],"t":[{"b":{"c":{}}},{"u":{}}]}`},
		{sdk.YAML, "a: [0755, no, 1.10, '1', ~]\n1: >\n x\n y\n", `{"a":["0755","no",1.10,"1",null],"1":"x y\n"}`},
	} {
		if node, err := document.Parse("file", []byte(c.text), c.format); err != nil || string(node.JSON()) != c.want {
			t.Errorf("%q: got %s, %v", c.text, node.JSON(), err)
		}
	}
}

func TestErrorsNameTheCauseAndQuoteNothing(t *testing.T) {
	for _, c := range []struct {
		format sdk.Format
		text   string
		line   int
		cause  string
	}{
		{sdk.JSON, "{\n\"a\": canary}", 2, "not in quotes"},
		{sdk.JSON, "{\"a\": \"canary\"\n\"b\": 1}", 2, "comma"},
		{sdk.JSON, "{\r\"a\": \"C:\\canary\"}", 2, "backslash"},
		{sdk.JSON, "{“canary”: 1}", 1, "typographic"},
		{sdk.JSON, "{\u00a0\"canary\": 1}", 1, "no-break space"},
		{sdk.JSON, "{\"a\": [\"canary\"", 1, "ends before"},
		{sdk.JSON, "{} /* canary", 1, "never closed"},
		{sdk.JSON, "{\n<<<<<<< canary\n}", 2, "merge-conflict"},
		{sdk.JSON, "{\n\"canary\xe9\": 1}", 2, "not valid UTF-8"},
		{sdk.JSON, "\xff\xfe{\x00}", 0, "UTF-16"},
		{sdk.TOML, "a = 1\nb = canary", 2, "invalid TOML"},
		{sdk.TOML, "a = 1\nb = 'canary", 2, "invalid TOML"},
		{sdk.TOML, "[canary]\n\n[canary]", 3, "defined twice"},
		{sdk.TOML, "a = {}\n[a.canary]", 2, "defined twice"},
		{sdk.YAML, "a: 1\nb: *canary", 2, "no anchor"},
		{sdk.TOML, "a = 1\nb\u00a0= 'canary'", 2, "no-break space"},
		{sdk.TOML, "```toml\na = 'canary'\n```", 1, "code fence"},
		{sdk.YAML, "a:\n\tb: canary", 2, "a tab"},
		{sdk.YAML, "a:\n  b:\u00a0canary\n  c: 1", 2, "no-break space"},
		{sdk.YAML, "a: 1\n---\nb: canary", 2, "more than one"},
	} {
		_, err := document.Parse("file", []byte(c.text), c.format)
		d, _ := errors.AsType[sdk.Diagnostic](err)
		if d.File != "file" || d.Line != c.line || !strings.Contains(d.Summary, c.cause) || d.Remedy == "" || strings.Contains(d.Summary, "canary") {
			t.Errorf("%q: got %#v", c.text, err)
		}
	}
}

func TestLimitsRefuseInBoundedMemory(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	many := "[" + strings.Repeat("0,", 2_000_001) + "0]"
	bomb := []byte("l0: &l0 [x]\n")
	for i := range 12 {
		bomb = fmt.Appendf(bomb, "l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 9))
	}
	for format, prefix := range map[sdk.Format]string{sdk.JSON: `{"a":%s}`, sdk.TOML: "a = %s", sdk.YAML: "a: %s"} {
		if _, err := document.Parse("file", fmt.Appendf(nil, prefix, nested(199)), format); err != nil {
			t.Errorf("%s: 200 levels: %v", format, err)
		}
		checkRefused(t, format, fmt.Sprintf(prefix, nested(200)), "200 levels")
		checkRefused(t, format, fmt.Sprintf(prefix, nested(1_000_000)), "200 levels")
		checkRefused(t, format, fmt.Sprintf(prefix, many), "2000000 values")
	}
	checkRefused(t, sdk.TOML, "["+strings.Repeat("a.", 300)+"a]", "200 levels")
	checkRefused(t, sdk.TOML, strings.Repeat("a.", 5_000_000)+"a = 1", "2000000 values")
	checkRefused(t, sdk.YAML, string(bomb), "aliases")
	checkRefused(t, sdk.YAML, "a: &a [*a]", "200 levels")
}

func checkRefused(t *testing.T, format sdk.Format, text, limit string) {
	t.Helper()
	data := []byte(text)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := document.Parse("file", data, format)
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err == nil || !strings.Contains(err.Error(), limit) || used > 50 {
		t.Errorf("%s %.20q: got %v with %d MiB, want %q", format, text, err, used, limit)
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "é a.json")
	if err := os.WriteFile(path, []byte(`{"a":["b"]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if node, err := document.Read(path, sdk.JSON, "a"); err != nil || !reflect.DeepEqual(node.Strings(), []string{"b"}) {
		t.Errorf("got %s, %v", node.JSON(), err)
	}
	for _, missing := range []string{filepath.Join(dir, "none"), filepath.Join(path, "below")} {
		if _, err := document.Read(missing, sdk.JSON); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", missing, err)
		}
	}
	if err := os.Truncate(path, 64<<20+1); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{dir: "folder", path: "64 MiB"} {
		if _, err := document.Read(path, sdk.JSON); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

// FuzzParse checks that any text gives a diagnostic or a tree, and that strict JSON means what encoding/json says.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1e3,"\u00e9\n",null],"a":{}}`, "[a.b]\nc = [{d = 1}]", "a: &a\n- b: [c, 'd']\ne: *a"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []sdk.Format{sdk.JSON, sdk.TOML, sdk.YAML} {
			node, err := document.Parse("file", data, format)
			if _, ok := errors.AsType[sdk.Diagnostic](err); ok {
				continue
			}
			if !json.Valid(node.JSON()) {
				t.Fatalf("%s: got %s, %v", format, node.JSON(), err)
			}
			var want, got any
			if format == sdk.JSON && json.Unmarshal(data, &want) == nil && (node.Decode(&got) != nil || !reflect.DeepEqual(want, got)) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestJSONLeavesOutAMemberWithNoValue(t *testing.T) {
	one := &document.Node{Kind: document.Number, Text: "1"}
	object := &document.Node{Kind: document.Object, Members: []document.Member{{Key: "a"}, {Key: "b", Value: one}, {Key: "c"}, {Key: "d", Value: one}}}
	if got := string(object.JSON()); got != `{"b":1,"d":1}` {
		t.Errorf("got %s", got)
	}
}
