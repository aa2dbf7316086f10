package install

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpipe/mcpipe/core/config"
	"github.com/mcpipe/mcpipe/sdk"
)

// source is a pipeline's text as UTF-8, with what it takes to save it as it was.
type source struct {
	path     string
	text     string
	eol      string
	encoding encoding.Encoding
	blocks   hclsyntax.Blocks
}

func open(pipeline *config.Pipeline) (*source, error) {
	s := &source{path: pipeline.Path, eol: "\n", encoding: encoding.Nop}
	switch data := pipeline.Text; {
	case bytes.HasPrefix(data, []byte("\xEF\xBB\xBF")):
		s.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		s.encoding = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		s.encoding = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	text, err := s.encoding.NewDecoder().Bytes(pipeline.Text)
	if err != nil {
		return nil, err
	}
	file, problems := hclsyntax.ParseConfig(text, s.path, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, problems
	}
	s.text, s.blocks = string(text), file.Body.(*hclsyntax.Body).Blocks
	if strings.Contains(s.text, "\r\n") {
		s.eol = "\r\n"
	}
	return s, nil
}

// pipeline parses the changed text again, so that a broken one is never saved.
func (s *source) pipeline() (*config.Pipeline, error) {
	data, err := s.encoding.NewEncoder().Bytes([]byte(s.text))
	if err != nil {
		return nil, err
	}
	changed, diagnostics := config.Parse(s.path, data)
	if changed == nil {
		first := diagnostics[slices.IndexFunc(diagnostics, func(d sdk.Diagnostic) bool { return d.Severity == sdk.Error })]
		return nil, failure("the change would break the pipeline: "+first.Summary, first.Remedy)
	}
	return changed, nil
}

// named returns the server and source blocks that go by a name.
func (s *source) named(name string) []*hclsyntax.Block {
	return slices.DeleteFunc(slices.Clone(s.blocks), func(block *hclsyntax.Block) bool {
		if block.Type != "server" && block.Type != "source" {
			return true
		}
		if attribute := block.Body.Attributes["name"]; attribute != nil && block.Labels[0] == "registry" && literal(attribute.Expr) == name {
			return false
		}
		return block.Labels[len(block.Labels)-1] != name
	})
}

// literal returns the text of a plain string, and otherwise "".
func literal(expression hclsyntax.Expression) string {
	if template, ok := expression.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		value, _ := template.Value(nil)
		return value.AsString()
	}
	return ""
}

// Append returns the pipeline with the addition's block at its end. No other byte changes.
func Append(pipeline *config.Pipeline, addition Addition) (*config.Pipeline, error) {
	s, err := open(pipeline)
	if err != nil {
		return nil, err
	}
	if taken := s.named(addition.Name); len(taken) > 0 {
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: s.path, Line: taken[0].TypeRange.Start.Line,
			Summary: fmt.Sprintf("the pipeline already has %q", addition.Name),
			Remedy:  "Choose another name with --name, or take this one out with `mcpipe remove`.",
		}
	}
	block := strings.ReplaceAll(addition.Block, "\n", s.eol)
	switch {
	case s.text == "":
		s.text = block + s.eol
	case strings.HasSuffix(s.text, "\n"):
		s.text += s.eol + block + s.eol
	default:
		s.text += s.eol + s.eol + block // still no last line end, so that Remove can restore the file
	}
	return s.pipeline()
}

// Remove returns the pipeline without the server or source block of that name. It undoes [Append].
func Remove(pipeline *config.Pipeline, name string) (*config.Pipeline, error) {
	s, err := open(pipeline)
	if err != nil {
		return nil, err
	}
	blocks := s.named(name)
	if servers := slices.DeleteFunc(slices.Clone(blocks), func(b *hclsyntax.Block) bool { return b.Type != "server" }); len(servers) > 0 {
		blocks = servers
	}
	if len(blocks) != 1 {
		return nil, s.notOne(name, blocks)
	}
	at := blocks[0].Range()
	before, after := s.text[:at.Start.Byte], s.text[at.End.Byte:]
	restOfLine, following, hasEnd := strings.Cut(after, "\n")
	lines := strings.TrimRight(before, " \t")
	switch above := strings.TrimSuffix(lines, s.eol); {
	case strings.TrimSpace(restOfLine) != "" || lines != "" && !strings.HasSuffix(lines, "\n"):
		// A comment shares its line, and stays.
	case !hasEnd:
		before, after = strings.TrimSuffix(above, s.eol), ""
	case strings.HasSuffix(above, "\n"):
		before, after = above, following
	case lines == "":
		before, after = "", strings.TrimPrefix(following, s.eol)
	default:
		before, after = lines, following
	}
	s.text = before + after
	return s.pipeline()
}

func (s *source) notOne(name string, blocks []*hclsyntax.Block) error {
	if len(blocks) > 1 {
		return sdk.Diagnostic{
			Severity: sdk.Error, File: s.path, Line: blocks[1].TypeRange.Start.Line,
			Summary: fmt.Sprintf("%d blocks go by the name %q", len(blocks), name), Remedy: "Delete the one that you mean by hand.",
		}
	}
	var names []string
	for _, block := range s.blocks {
		if block.Type == "server" || block.Type == "source" {
			names = append(names, block.Labels[len(block.Labels)-1])
		}
	}
	return sdk.Diagnostic{
		Severity: sdk.Error, File: s.path, Summary: fmt.Sprintf("the pipeline has no server or source block named %q", name),
		Remedy: fmt.Sprintf("It has: %s. To drop one server of a source, add exclude = [%q] to that source.", cmp.Or(strings.Join(names, ", "), "none"), name),
	}
}
