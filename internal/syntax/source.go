// Package syntax finds the parts of JSON, TOML and YAML text and their
// positions, for sdk/document to read and core/pipeline/edit to splice. Its errors never
// quote the text, which may hold secrets.
//
// It is not part of the Go API that mcpipe offers.
package syntax

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpipe/mcpipe/sdk"
)

// The limits on one file.
const (
	MaxSize   = 64 << 20
	MaxDepth  = 200
	MaxValues = 2_000_000
)

// MaxServers is the most that one source, or a whole pipeline, may have.
const MaxServers = 100_000

const (
	utf8Mark   = "\xef\xbb\xbf"
	saveAsUTF8 = "Save the file as UTF-8."
)

// Source is the content of a file, as UTF-8 with no byte order mark.
type Source struct {
	Name string
	Text []byte

	mark  []byte
	utf16 encoding.Encoding
	// counted is the offset that Line was last asked for, and breaks the line breaks before it.
	// Line continues from there, so that a pass through the text is linear.
	counted, breaks int
	lineEnd         byte
}

// Decode finds the encoding of a file. Text shares memory with UTF-8 data.
func Decode(name string, data []byte) (*Source, error) {
	if len(data) > MaxSize {
		return nil, TooLarge(name)
	}
	return DecodeAnySize(name, data)
}

// DecodeAnySize is [Decode] for mcpipe's own records, which grow with servers times targets.
func DecodeAnySize(name string, data []byte) (*Source, error) {
	s := &Source{Name: name}
	s.mark, s.utf16 = detectEncoding(data)
	s.Text = data[len(s.mark):]
	if s.utf16 != nil {
		var err error
		s.Text, err = s.utf16.NewDecoder().Bytes(s.Text)
		if err != nil || !bytes.Equal(s.Encode(s.Text), data) {
			return nil, s.Problem(0, "the file starts as UTF-16 but is cut short or damaged", saveAsUTF8)
		}
	}
	s.lineEnd = '\n'
	if bytes.IndexByte(s.Text, '\n') < 0 {
		s.lineEnd = '\r'
	}
	if at := bytes.IndexByte(s.Text, 0); at >= 0 {
		return nil, s.Problem(s.Line(at), "the file holds NUL bytes: it is binary, damaged, or in an encoding other than UTF-8 and UTF-16", saveAsUTF8)
	}
	if !utf8.Valid(s.Text) {
		return nil, s.Problem(s.Line(firstInvalid(s.Text)), "the text is not valid UTF-8: its encoding may be Windows-1252 or Latin-1", saveAsUTF8)
	}
	return s, nil
}

func detectEncoding(data []byte) (mark []byte, utf16 encoding.Encoding) {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return data[:2], unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return data[:2], unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return nil, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return nil, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	// A tool that does not know the mark may have put a second one before it.
	length := 0
	for bytes.HasPrefix(data[length:], []byte(utf8Mark)) {
		length += len(utf8Mark)
	}
	return data[:length], nil
}

func firstInvalid(text []byte) int {
	at := 0
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}

// Encode turns valid UTF-8 into bytes with the file's own encoding and mark.
func (s *Source) Encode(text []byte) []byte {
	if s.utf16 != nil {
		text, _ = s.utf16.NewEncoder().Bytes(text) // UTF-16 can spell every character
	}
	if len(s.mark) == 0 {
		return text
	}
	return append(bytes.Clone(s.mark), text...)
}

// With returns a source of the same name and encoding that holds other text.
func (s *Source) With(text []byte) *Source {
	return &Source{Name: s.Name, Text: text, mark: s.mark, utf16: s.utf16, lineEnd: s.lineEnd}
}

// Line returns the line of an offset, from 1.
func (s *Source) Line(offset int) int {
	if offset >= s.counted {
		s.breaks += s.countBreaks(s.counted, offset)
	} else {
		s.breaks -= s.countBreaks(offset, s.counted)
	}
	s.counted = offset
	return s.breaks + 1
}

func (s *Source) countBreaks(from, to int) int {
	return bytes.Count(s.Text[from:to], []byte{s.lineEnd})
}

// Problem returns an error about a line of the file, or with 0 about all of it.
func (s *Source) Problem(line int, summary, remedy string) error {
	return sdk.Diagnostic{Severity: sdk.Error, File: s.Name, Line: line, Summary: summary, Remedy: remedy}
}

// TooLarge is the error for a file past [MaxSize].
func TooLarge(name string) error {
	return (&Source{Name: name}).Problem(0, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxSize>>20),
		"Check that this is the right file, or make it smaller.")
}

// tooDeep is the error for nesting past [MaxDepth].
func (s *Source) tooDeep(line int) error {
	return s.Problem(line, fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth), "Flatten the nesting.")
}

// tooMany is the error for more values than [MaxValues].
func (s *Source) tooMany() error {
	return s.Problem(0, fmt.Sprintf("the file holds more than the limit of %d values", MaxValues),
		"Check that this is the right file, or split it.")
}

// checkCount estimates the number of values by their separators, before a parser builds them all.
func (s *Source) checkCount(separators ...string) error {
	count := 0
	for _, separator := range separators {
		count += bytes.Count(s.Text, []byte(separator))
	}
	if count > MaxValues {
		return s.tooMany()
	}
	return nil
}

// ParseAt returns the value that the keys lead to, or nil if there is none. Of JSON it builds that part alone.
func (s *Source) ParseAt(format sdk.Format, keys ...string) (*Value, error) {
	if format == sdk.JSON {
		return s.parseJSONAt(keys)
	}
	top, err := s.Parse(format)
	return top.Get(keys...), err
}

// Parse returns the top value of the text. Text with no value gives an empty object.
// JSON is checked whole but built on demand, so that a large file needs little memory.
func (s *Source) Parse(format sdk.Format) (*Value, error) {
	switch format {
	case sdk.JSON:
		return s.parseJSON()
	case sdk.TOML:
		return s.parseTOML()
	case sdk.YAML:
		return s.parseYAML()
	default:
		return nil, s.Problem(0, fmt.Sprintf("%q is not a known format", format), "Use json, toml or yaml.")
	}
}

// invalid reports a syntax error. If the text shows a common mistake, it names that in place of the parser's cause.
func (s *Source) invalid(format string, line int, cause, remedy string) error {
	number := 0
	for text := range bytes.SplitSeq(s.Text, []byte{s.lineEnd}) {
		number++
		// The YAML parser may notice a line early or late.
		near := format != "JSON" && (number == line || format == "YAML" && (number == line-1 || number == line+1))
		switch {
		case bytes.HasPrefix(text, []byte("<<<<<<< ")):
			cause, remedy = "the file has merge-conflict marks", "Resolve the conflict."
		case bytes.HasPrefix(text, []byte("```")):
			cause, remedy = "the file has a Markdown code fence", "Delete the lines that start with ```."
		case near && bytes.ContainsAny(text, "\u00a0\u200b\ufeff"):
			cause, remedy = "there is an invisible character, such as a no-break space", "Delete it, or type a plain space."
		case near && format == "YAML" && strings.HasPrefix(strings.TrimLeft(string(text), " "), "\t"):
			cause, remedy = "a tab is used to indent", "Indent with spaces."
		case near && format == "TOML" && bytes.ContainsAny(text, "‘’“”"):
			cause, remedy = "typographic quotes are used", `Use straight quotes (").`
		default:
			continue
		}
		line = number
		break
	}
	return s.Problem(line, "invalid "+format+": "+cause, remedy)
}
