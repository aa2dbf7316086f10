package config

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// withInvisibleCause replaces a cascade of syntax errors with their cause, if that is one that no editor shows.
func withInvisibleCause(problems hcl.Diagnostics, text []byte) hcl.Diagnostics {
	spaceAfterHeredoc := regexp.MustCompile(`^<<-?[\pL\d_-]+[ \t]+\n`)
	for _, problem := range problems {
		if problem.Subject == nil {
			continue
		}
		cause := *problem
		rest := text[min(problem.Subject.Start.Byte, len(text)):]
		switch r, _ := utf8.DecodeRune(rest); {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf):
			cause.Summary, cause.Detail = fmt.Sprintf("The line has the invisible character %U, as text copied from a web page often does", r), "Delete it, or type a plain space."
		case spaceAfterHeredoc.Match(rest):
			cause.Summary, cause.Detail = fmt.Sprintf("There is a space after %s", bytes.Fields(rest)[0]), "Delete it: the line must end there."
		default:
			continue
		}
		return hcl.Diagnostics{&cause}
	}
	return problems
}
