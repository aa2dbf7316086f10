package dialect

import (
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/sdk"
)

func grammars(tb testing.TB) map[string]*grammar {
	compiled := map[string]*grammar{}
	for name, syntax := range map[string]Syntax{
		"none":    {},
		"shell":   {Variable: "${NAME}", Bare: true, Defaults: DefaultIfEmpty},
		"editor":  {Variable: "${env:NAME}", Input: "${input:NAME}", ProjectRoot: "${workspaceFolder}", Home: "${userHome}", Other: `\$\{config:[^}]*\}`},
		"braces":  {Variable: "{env:NAME}", Other: `\{file:[^}]+\}`},
		"secrets": {Variable: "${{ secrets.NAME }}"},
	} {
		g, err := syntax.compile()
		if err != nil {
			tb.Fatal(err)
		}
		compiled[name] = g
	}
	return compiled
}

func TestParse(t *testing.T) {
	all := grammars(t)
	for _, test := range []struct{ grammar, text, want, unknown string }{
		{"none", "${A}", "${A}", ""},
		{"shell", "a${A}b$B_2/c", "a${env.A}b${env.B_2}/c", ""},
		{"shell", "${A:-}${B:-x:-y}", `${env("A", "")}${env("B", "x:-y")}`, ""},
		{"shell", "$${A} $1 ${a.b} ${", "$${env.A} $1 ${a.b} ${", ""},
		{"editor", "${workspaceFolder}/${input:a-b}${userHome}${env:A}", `${project_root}/${input("a-b")}${home}${env.A}`, ""},
		{"editor", "${A} ${config:x}", "${A} ${config:x}", "${config:x}"},
		{"braces", "${env:A}", "$${env.A}", ""},
		{"secrets", "${{secrets.A}}${{  secrets.B }}", "${env.A}${env.B}", ""},
	} {
		value, unknown := all[test.grammar].parse(sdk.FieldArgs, test.text)
		if value.String() != test.want || strings.Join(unknown, " ") != test.unknown {
			t.Errorf("%s reads %q as %q, and does not know %q", test.grammar, test.text, value, unknown)
		}
	}
}

// Whatever was parsed can be spelled again, and then means the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "$A${B:-c}", "${env:A}${input:b}${workspaceFolder}", "{env:A}{file:b}", "${{ secrets.A }}", "$${${}}\xff"} {
		f.Add(seed)
	}
	all := grammars(f)
	f.Fuzz(func(t *testing.T, text string) {
		for name, g := range all {
			value, unknown := g.parse(sdk.FieldArgs, text)
			var spelled strings.Builder
			for _, part := range value {
				if part.Kind == sdk.PartText {
					spelled.WriteString(part.Text)
				}
				spelled.WriteString(g.spell(part))
			}
			if hasOneSpelling := !g.Bare && name != "secrets"; hasOneSpelling && spelled.String() != text {
				t.Errorf("%s turns %q into %q", name, text, spelled.String())
			}
			if g.readsAs(sdk.FieldArgs, text, value) != (len(unknown) == 0) {
				t.Errorf("%s disagrees with itself about %q", name, text)
			}
		}
	})
}
