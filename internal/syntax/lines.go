package syntax

import "bytes"

// LineStart returns the start of the line that holds an offset.
func (s *Source) LineStart(at int) int {
	return bytes.LastIndexAny(s.Text[:at], "\r\n") + 1
}

// LineEnd returns the offset of the next line break, or the end of the text.
func (s *Source) LineEnd(at int) int {
	if length := bytes.IndexAny(s.Text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(s.Text)
}

// BreakBefore returns the start of the line break that ends at an offset, or the offset if none does.
func (s *Source) BreakBefore(at int) int {
	return len(bytes.TrimSuffix(bytes.TrimSuffix(s.Text[:at], []byte("\n")), []byte("\r")))
}

// BreakAfter returns the end of the line break that starts at an offset, or the offset if none does.
func (s *Source) BreakAfter(at int) int {
	return len(s.Text) - len(bytes.TrimPrefix(bytes.TrimPrefix(s.Text[at:], []byte("\r")), []byte("\n")))
}

// BlanksBefore passes spaces and tabs backwards.
func (s *Source) BlanksBefore(at int) int {
	return len(bytes.TrimRight(s.Text[:at], " \t"))
}

// BlanksAfter passes spaces and tabs.
func (s *Source) BlanksAfter(at int) int {
	return len(s.Text) - len(bytes.TrimLeft(s.Text[at:], " \t"))
}

// StartsLine reports whether only blanks precede an offset on its line.
func (s *Source) StartsLine(at int) bool {
	at = s.BlanksBefore(at)
	return at == 0 || s.BreakBefore(at) < at
}

// EndsLine reports whether only blanks follow an offset on its line.
func (s *Source) EndsLine(at int) bool {
	at = s.BlanksAfter(at)
	return at == len(s.Text) || s.BreakAfter(at) > at
}

// Indent returns the blanks that start the line of an offset.
func (s *Source) Indent(at int) string {
	start := s.LineStart(at)
	return string(s.Text[start:s.BlanksAfter(start)])
}

// Byte returns the byte at an offset, or 0 outside the text.
func (s *Source) Byte(at int) byte {
	if at < 0 || at >= len(s.Text) {
		return 0
	}
	return s.Text[at]
}
