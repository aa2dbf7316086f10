package install

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/diag"
	"github.com/mcpipe/mcpipe/sdk"
)

const variablePattern = `[A-Za-z_][A-Za-z0-9_]*`

// serverBlock completes a server from the flags, and writes it without its secrets.
func (r Request) serverBlock(server sdk.Server, name, comment string) (Addition, error) {
	addition := Addition{Name: cmp.Or(r.Name, name)}
	var err error
	if len(server.URL) > 0 {
		server.Headers, err = r.headers()
		err = cmp.Or(r.refuse("a URL", "--env", "--", "--set", "--set-env", "--prefer"), err)
	} else {
		server.Env, err = r.environment()
		err = cmp.Or(r.refuse("a command", "--header", "--token-env", "--transport", "--set", "--set-env", "--prefer"), err)
	}
	if err != nil {
		return addition, err
	}
	for _, pair := range slices.Concat(r.Env, r.Headers) {
		if regexp.MustCompile(`\$\{(env:)?` + variablePattern + `\}`).MatchString(pair) {
			addition.warn(failure("a ${...} in --env or --header is saved as plain text", "To refer to a variable, write ${env.NAME}."))
		}
	}
	server = secret.Replace(server, func(literal secret.Literal) sdk.Value {
		if literal.Field == sdk.FieldEnv && server.Env[literal.Name].String() == literal.Text && isVariable(literal.Name) {
			return sdk.Variable(addition.keepOut(literal.Name, literal.Name, literal.Text))
		}
		return sdk.Variable(addition.keepOut(resolve.VariableName(addition.Name, literal.Name), literal.Name, literal.Text))
	})
	b := newBlock(comment, "server", addition.Name)
	b.value("command", server.Command)
	b.list("args", server.Args)
	b.value("cwd", server.Cwd)
	b.value("url", server.URL)
	if len(server.URL) > 0 {
		b.value("transport", sdk.Text(string(server.Transport)))
	}
	b.object("env", server.Env)
	b.object("headers", server.Headers)
	addition.Block = b.String()
	return addition, nil
}

// keepOut notes a secret, and returns the variable that stands for it.
func (a *Addition) keepOut(variable, place, value string) string {
	if a.Secrets == nil {
		a.Secrets = map[string]string{}
	}
	for base, n := variable, 2; a.Secrets[variable] != "" && a.Secrets[variable] != value; n++ {
		variable = base + "_" + strconv.Itoa(n)
	}
	a.Secrets[variable] = value
	a.warn(failure(fmt.Sprintf("the secret in %s is not saved: the pipeline reads it from the variable %s", place, variable),
		"Set "+variable+" in the environment that your clients start from."))
	return variable
}

func (a *Addition) warn(err error) {
	warning := diag.From(err)
	warning.Severity = sdk.Warning
	a.Diagnostics = append(a.Diagnostics, warning)
}

func (r Request) environment() (map[string]sdk.Value, error) {
	env := map[string]sdk.Value{}
	for _, pair := range r.Env {
		name, text, hasValue := strings.Cut(pair, "=")
		if !isVariable(name) {
			return nil, failure("--env does not begin with a variable's name", "Write --env NAME=VALUE, or --env NAME to pass your own variable on.")
		}
		if env[name] = withReferences(text); !hasValue {
			env[name] = sdk.Variable(name)
		}
	}
	return env, nil
}

func (r Request) headers() (map[string]sdk.Value, error) {
	headers := map[string]sdk.Value{}
	for _, pair := range r.Headers {
		name, text, hasValue := strings.Cut(pair, ":")
		if !hasValue || name == "" || strings.ContainsAny(name, " \t=") {
			return nil, failure("--header does not begin with a header's name and a colon", "Write --header 'NAME: VALUE'.")
		}
		headers[name] = withReferences(strings.TrimSpace(text))
	}
	if r.TokenEnv != "" {
		headers["Authorization"] = sdk.Join(sdk.Text("Bearer "), sdk.Variable(r.TokenEnv))
		return headers, checkVariable("--token-env", r.TokenEnv)
	}
	return headers, nil
}

func isVariable(name string) bool {
	return regexp.MustCompile(`^` + variablePattern + `$`).MatchString(name)
}

// checkVariable catches a secret that was given in place of its variable's name, and so never quotes it.
func checkVariable(flag, name string) error {
	if !isVariable(name) || secret.HideNamed("", name) != name {
		return failure(flag+" takes the name of a variable, not its value", "Put the value in a variable, and give that variable's name.")
	}
	return nil
}

// withReferences reads ${env.NAME} as a pipeline does. All else is text.
func withReferences(text string) sdk.Value {
	var value sdk.Value
	end := 0
	for _, at := range regexp.MustCompile(`\$\{env\.(`+variablePattern+`)\}`).FindAllStringSubmatchIndex(text, -1) {
		value, end = sdk.Join(value, sdk.Text(text[end:at[0]]), sdk.Variable(text[at[2]:at[3]])), at[1]
	}
	return sdk.Join(value, sdk.Text(text[end:]))
}

// block is HCL text in the making. Empty attributes are left out.
type block struct{ text strings.Builder }

func newBlock(comment, kind string, labels ...string) *block {
	b := &block{}
	b.text.WriteString(kind)
	for _, label := range labels {
		b.text.WriteString(` "` + escape(label) + `"`)
	}
	b.text.WriteString(" {\n")
	if comment != "" {
		b.text.WriteString(comment + "\n")
	}
	return b
}

func (b *block) value(name string, value sdk.Value) {
	if len(value) > 0 {
		fmt.Fprintf(&b.text, "%s = %s\n", name, spell(value))
	}
}

func (b *block) list(name string, values []sdk.Value) {
	var items []string
	for _, value := range values {
		items = append(items, spell(value))
	}
	if len(items) > 0 {
		fmt.Fprintf(&b.text, "%s = [%s]\n", name, strings.Join(items, ", "))
	}
}

func (b *block) object(name string, values map[string]sdk.Value) {
	if len(values) == 0 {
		return
	}
	b.text.WriteString(name + " = {\n")
	for _, key := range sortedKeys(values) {
		spelt := key
		if !hclsyntax.ValidIdentifier(key) || key == "for" || key == "null" {
			spelt = spell(sdk.Text(key))
		}
		fmt.Fprintf(&b.text, "%s = %s\n", spelt, spell(values[key]))
	}
	b.text.WriteString("}\n")
}

// String returns the block in HCL's usual layout, without a last line end.
func (b *block) String() string { return string(hclwrite.Format([]byte(b.text.String() + "}"))) }

// spell writes text and variables as an HCL expression.
func spell(value sdk.Value) string {
	if len(value) == 1 && value[0].Kind == sdk.PartVariable {
		return "env." + value[0].Text
	}
	var spelt strings.Builder
	for i, part := range value {
		text := escape(part.Text)
		switch {
		case part.Kind != sdk.PartText:
			text = part.String()
		case i < len(value)-1 && strings.HasSuffix(text, "$"):
			text = text[:len(text)-1] + `\u0024` // or it would escape the reference after it
		}
		spelt.WriteString(text)
	}
	return `"` + spelt.String() + `"`
}

func escape(text string) string {
	quoted := string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
	// HCL does not read its own escape back when another $ or % comes before it.
	return regexp.MustCompile(`\${3,}\{|%{3,}\{`).ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(run string) string {
		return strings.Repeat(fmt.Sprintf(`\u%04x`, run[0]), len(run)-2) + "{"
	})
}

func sortedKeys[V any](values map[string]V) []string { return slices.Sorted(maps.Keys(values)) }
