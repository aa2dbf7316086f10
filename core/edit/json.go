package edit

import (
	"bytes"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

// jsonStyle writes the values of a bracketed collection that has a line for each child.
type jsonStyle struct {
	flow flowStyle
	// unit is one level of indentation. Without it, each child stays on one line.
	unit          string
	trailingComma bool
}

func (e *editor) editJSON(root *patch) {
	style := jsonStyle{flow: spacedJSON(), unit: defaultIndent}
	if root.old.Form != syntax.Unplaced {
		e.editFlow(root, e.styleOfJSON(root.old, style), true)
		return
	}
	text := style.value(syntax.NewCollection(syntax.Object, root.added()), "", 0) + "\n"
	if e.LineStart(len(e.Text)) < len(e.Text) {
		text = "\n" + text
	}
	e.insert(len(e.Text), text)
}

// styleOfJSON learns the indentation and the spacing of colons from the top object.
func (e *editor) styleOfJSON(top *syntax.Value, style jsonStyle) jsonStyle {
	if len(top.Children()) == 0 {
		return style
	}
	first := top.Children()[0]
	_, keyEnd := e.JSONString(first.Start)
	if colon := e.Text[keyEnd:first.At]; string(bytes.Trim(colon, " ")) == ":" {
		style.flow.colon = string(colon)
	}
	if !e.StartsLine(first.Start) {
		style.flow.gap = style.flow.colon[strings.IndexByte(style.flow.colon, ':')+1:]
	} else if unit := strings.TrimPrefix(e.Indent(first.Start), e.Indent(top.At)); unit != "" {
		style.unit = unit
	}
	return style
}

// child writes a member or an item whose line starts with indent.
func (s jsonStyle) child(v *syntax.Value, keyed bool, indent string) string {
	key := ""
	if keyed {
		key = s.flow.key(v.Key) + s.flow.colon
	}
	return key + s.value(v, indent, len(key))
}

func (s jsonStyle) value(v *syntax.Value, indent string, keyWidth int) string {
	if s.unit == "" {
		return s.flow.value(v)
	}
	if text, ok := s.flow.short(v, len(indent)+keyWidth); ok {
		return text
	}
	var lines []string
	for _, child := range v.Effective() {
		lines = append(lines, indent+s.unit+s.child(child, v.Kind == syntax.Object, indent+s.unit))
	}
	opener, closer := brackets(v)
	end := "\n"
	if s.trailingComma {
		end = ",\n"
	}
	return opener + "\n" + strings.Join(lines, ",\n") + end + indent + closer
}
