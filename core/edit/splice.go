package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
)

const (
	defaultIndent = "  "
	// lineWidth is how long a line may get before a collection is spread over several.
	lineWidth = 100
)

// editor collects the splices for one file.
type editor struct {
	*syntax.Source
	file    *File
	newline string
	splices []splice
	// refusal is the first layout met that cannot be edited.
	refusal error
}

// splice replaces a range of the text. Ranges may overlap: their union goes.
type splice struct {
	from, to int
	text     string
}

func newEditor(f *File) *editor {
	e := &editor{Source: f.source, file: f, newline: "\n"}
	if end := e.LineEnd(0); end < len(e.Text) {
		e.newline = string(e.Text[end:e.BreakAfter(end)])
	}
	return e
}

// replace takes text whose lines end in \n, and gives them the file's line ends.
func (e *editor) replace(from, to int, text string) {
	e.splices = append(e.splices, splice{from, to, strings.ReplaceAll(text, "\n", e.newline)})
}

// insert puts text after whatever was inserted at the same offset before.
func (e *editor) insert(at int, text string) { e.replace(at, at, text) }

func (e *editor) delete(from, to int) { e.replace(from, to, "") }

func (e *editor) refuse(line int, format string, args ...any) {
	if e.refusal == nil {
		e.refusal = e.file.refuse(line, format, args...)
	}
}

// result makes all the splices in one pass.
func (e *editor) result() []byte {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	size := len(e.Text)
	for _, s := range e.splices {
		size += len(s.text)
	}
	text, at := make([]byte, 0, size), 0
	for _, s := range e.splices {
		text = append(append(text, e.Text[at:max(at, s.from)]...), s.text...)
		at = max(at, s.to)
	}
	return append(text, e.Text[at:]...)
}
