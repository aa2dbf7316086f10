package importer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// oneLine is the longest list or map that is written on one line.
const oneLine = 80

// writer writes HCL for hclwrite.Format to indent and align. It leaves out what is not set.
type writer struct{ strings.Builder }

func (w *writer) block(kind string, labels []string, fill func(*writer)) {
	var body writer
	fill(&body)
	// Targets stand together as long as each has one line.
	if text := w.String(); kind != "target" || !strings.HasSuffix(text, "\n\n") && (body.Len() > 0 || !strings.HasSuffix(text, "{}\n")) {
		w.WriteString("\n")
	}
	w.WriteString(strings.Join(append([]string{kind}, each(labels, quote)...), " ") + " {")
	if body.Len() > 0 {
		w.WriteString("\n" + body.String())
	}
	w.WriteString("}\n")
}

func (w *writer) attribute(name, expression string) { w.WriteString(name + " = " + expression + "\n") }

func (w *writer) text(name, text string) { w.value(name, sdk.Text(text)) }

func (w *writer) flag(name string, set, value bool) {
	if set {
		w.attribute(name, strconv.FormatBool(value))
	}
}

func (w *writer) value(name string, value sdk.Value) {
	if len(value) > 0 {
		w.attribute(name, expression(value))
	}
}

func (w *writer) texts(name string, texts []string) {
	if texts != nil {
		w.attribute(name, list(each(texts, quote)))
	}
}

func (w *writer) values(name string, values []sdk.Value) {
	if len(values) > 0 {
		w.attribute(name, list(each(values, expression)))
	}
}

func (w *writer) valueMap(name string, values map[string]sdk.Value) {
	if len(values) > 0 {
		w.attribute(name, object(each(slices.Sorted(maps.Keys(values)), func(key string) string { return pair(key, expression(values[key])) })))
	}
}

func (w *writer) json(name string, data []byte) {
	if node, err := document.Parse("", data, sdk.JSON); err == nil {
		w.attribute(name, literal(node))
	}
}

func literal(node *document.Node) string {
	switch node.Kind {
	case document.String:
		return quote(node.Text)
	case document.Array:
		return list(each(node.Items, literal))
	case document.Object:
		return object(each(node.Members, func(member document.Member) string { return pair(member.Key, literal(member.Value)) }))
	default:
		return string(node.JSON())
	}
}

func list(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= oneLine && !strings.Contains(line, "\n") {
		return "[" + line + "]"
	}
	return "[\n" + strings.Join(items, ",\n") + ",\n]"
}

func object(pairs []string) string {
	if line := strings.Join(pairs, ", "); len(line) <= oneLine && !strings.Contains(line, "\n") {
		return "{" + line + "}"
	}
	return "{\n" + strings.Join(pairs, "\n") + "\n}"
}

func pair(key, expression string) string {
	if key == "for" || !hclsyntax.ValidIdentifier(key) {
		key = quote(key)
	}
	return key + " = " + expression
}

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func expression(value sdk.Value) string {
	if len(value) == 1 && !isText(value[0]) {
		return reference(value[0])
	}
	var template strings.Builder
	for i, part := range value {
		switch quoted := quote(part.Text); {
		case !isText(part):
			template.WriteString("${" + reference(part) + "}")
		case i < len(value)-1 && strings.HasSuffix(part.Text, "$"): // $${ would be an escape
			template.WriteString("${" + quoted + "}")
		default:
			template.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return `"` + template.String() + `"`
}

func isText(part sdk.Part) bool { return part.Kind == sdk.PartText || part.Kind == sdk.PartLocalPath }

func reference(part sdk.Part) string {
	call := func(function string, args ...string) string {
		return function + "(" + strings.Join(each(args, quote), ", ") + ")"
	}
	switch {
	case part.Kind == sdk.PartInput:
		return call("input", part.Text)
	case part.Kind == sdk.PartSecretCommand:
		return call("secret_command", part.Command...)
	case part.Kind != sdk.PartVariable:
		return string(part.Kind)
	case part.Default != nil:
		return call("env", part.Text, *part.Default)
	case hclsyntax.ValidIdentifier(part.Text):
		return "env." + part.Text
	default:
		return call("env", part.Text)
	}
}

func each[T any](items []T, spell func(T) string) []string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return spelled
}
