package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/mcpipe/mcpipe/internal/conflict"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// Read parses the pipeline file at an absolute path. The pipeline is nil if there is an error.
func Read(path string) (*Pipeline, sdk.Diagnostics) {
	return Layer{Root: filepath.Dir(path)}.Read(path)
}

// Parse is [Read] for text that is not on disk yet.
func Parse(path string, text []byte) (*Pipeline, sdk.Diagnostics) {
	return Layer{Root: filepath.Dir(path)}.Parse(path, text)
}

// Read is [Read] for any layer of a project.
func (l Layer) Read(path string) (*Pipeline, sdk.Diagnostics) {
	text, err := depend.ReadAtMost(path, syntax.MaxSize)
	if err != nil {
		failure := sdk.Diagnostic{Severity: sdk.Error, File: path, Summary: "cannot read the pipeline: " + err.Error()}
		switch {
		case errors.Is(err, depend.ErrTooLarge):
			failure.Summary = fmt.Sprintf("cannot read the pipeline: it is over the limit of %d MiB", syntax.MaxSize>>20)
		case errors.Is(err, fs.ErrNotExist):
			failure.Summary = "the pipeline file does not exist"
			failure.Remedy = "Check the path, or run `mcpipe init` to make one."
		}
		return nil, sdk.Diagnostics{failure}
	}
	return l.Parse(path, text)
}

// Parse is [Parse] for any layer of a project.
func (l Layer) Parse(path string, text []byte) (*Pipeline, sdk.Diagnostics) {
	source, err := syntax.Decode(path, text)
	if err != nil {
		failure := sdk.Failure(err)
		failure.Remedy = "Save it as UTF-8."
		return nil, sdk.Diagnostics{failure}
	}
	// A heredoc must hold the same text in every checkout, whatever line ends git gave it.
	decoded := bytes.ReplaceAll(source.Text, []byte("\r\n"), []byte("\n"))
	if !bytes.Contains(decoded, []byte("\n")) {
		decoded = bytes.ReplaceAll(decoded, []byte("\r"), []byte("\n")) // HCL does not know CR alone as a line end
	}
	if line := tooDeep(decoded); line > 0 {
		return nil, sdk.Diagnostics{{
			Severity: sdk.Error, File: path, Line: line, Summary: fmt.Sprintf("the pipeline is nested past the limit of %d levels", syntax.MaxDepth),
			Remedy: "Close the brackets that are open here.",
		}}
	}
	file, problems := hclsyntax.ParseConfig(decoded, path, hcl.InitialPos)
	d := newDecoder(path, l)
	if line := conflict.FirstMark(decoded); line > 0 && problems.HasErrors() {
		return nil, sdk.Diagnostics{{
			Severity: sdk.Error, File: path, Line: line, Summary: "the pipeline has merge-conflict marks",
			Remedy: "Resolve this file by hand. `mcpipe run` then resolves the lock file and the clients' files.",
		}}
	}
	if problems.HasErrors() {
		d.add(withLikelyCause(problems, decoded))
		return nil, d.diagnostics
	}
	pipeline := d.pipeline(file.Body, path)
	if d.diagnostics.HasErrors() {
		return nil, d.diagnostics
	}
	pipeline.Text = text
	return pipeline, d.diagnostics
}

// withLikelyCause replaces a cascade of syntax errors with their cause, if that is invisible or a habit from a client's file.
func withLikelyCause(problems hcl.Diagnostics, text []byte) hcl.Diagnostics {
	spaceAfterHeredoc := regexp.MustCompile(`^<<-?[\pL\d_-]+[ \t]+\n`)
	for _, problem := range problems {
		if problem.Subject == nil {
			continue
		}
		cause := *problem
		at := min(problem.Subject.Start.Byte, len(text))
		rest := text[at:]
		respelled := respell(text, at)
		switch r, _ := utf8.DecodeRune(rest); {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf):
			cause.Summary = fmt.Sprintf("The line has the invisible character %U, as text copied from a web page often does", r)
			cause.Detail = "Delete it, or type a plain space."
		case spaceAfterHeredoc.Match(rest):
			cause.Summary = fmt.Sprintf("There is a space after %s", bytes.Fields(rest)[0])
			cause.Detail = "Delete it: the line must end there."
		case problem.Summary == "Invalid escape sequence":
			cause.Detail = backslashRemedy
		case problem.Summary == "Invalid single-argument block definition":
			cause.Summary = "A block on one line holds one attribute, and ends on that line"
			cause.Detail = "Give each attribute, and the closing brace, a line of its own."
		case respelled != "":
			cause.Summary = "This is how a client spells a reference, not a pipeline"
			cause.Detail = "Did you mean " + respelled + "? For text, begin it with $${."
		default:
			continue
		}
		return hcl.Diagnostics{&cause}
	}
	return problems
}

// respell gives a pipeline's spelling of the client's reference whose colon is at an offset, or "".
func respell(text []byte, colon int) string {
	start := bytes.LastIndex(text[:colon], []byte("${"))
	if start < 0 {
		return ""
	}
	found := regexp.MustCompile(`^\$\{(\w+):(-|[\w.-]+\})`).FindSubmatch(text[start:])
	if found == nil || start+len("${")+len(found[1]) != colon {
		return ""
	}
	before := string(found[1])
	after := string(bytes.TrimSuffix(found[2], []byte("}")))
	switch {
	case after == "-":
		return fmt.Sprintf(`${env(%q, "DEFAULT")}`, before)
	case before == "env":
		return "${env." + after + "}"
	case before == "input":
		return fmt.Sprintf("${input(%q)}", after)
	}
	return ""
}
