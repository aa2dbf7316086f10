// Package secret recognises secrets and keeps them out of what mcpipe prints.
// It is not part of the Go API that mcpipe offers.
package secret

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpipe/mcpipe/sdk"
)

// Mask is what is printed in place of a secret.
const Mask = "****"

// A shorter value would be found inside ordinary words and numbers.
const shortestMasked = 4

// Masker hides the secrets that it was told of, and anything shaped like a
// well-known token. The zero value is ready, and safe for concurrent use.
type Masker struct {
	mu     sync.Mutex
	known  map[string]bool
	public map[string]bool
	// plain holds the values that are marked as not sensitive.
	plain []string
	// replacer and short divide the known secrets. The short ones could be pieces of other words.
	replacer *strings.Replacer
	short    []string
}

// Add makes a value secret from now on, also as JSON or a URL would spell it.
func (m *Masker) Add(value string) {
	quoted, _ := json.Marshal(value) // a string always marshals
	spellings := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), url.PathEscape(value)}
	// Output is masked line by line, so each line of a key must be known by itself.
	spellings = append(spellings, strings.Split(value, "\n")...)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[string]bool{}
	}
	for _, spelling := range spellings {
		spelling = strings.TrimSpace(spelling)
		if len(spelling) >= shortestMasked && !m.known[spelling] {
			m.known[spelling] = true
			m.replacer = nil
		}
	}
}

// Publish keeps a name or path readable, and each word in it, even if a secret is
// spelled the same. Masking the server "postgres" would only give its password away.
func (m *Masker) Publish(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.public == nil {
		m.public = map[string]bool{}
	}
	m.public[text] = true
	m.replacer = nil
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		m.public[word] = true
	}
}

// Learn adds the literal secrets of a server, and keeps readable what it marks as not sensitive.
func (m *Masker) Learn(server sdk.Server) {
	for _, literal := range Find(server) {
		m.Add(literal.Text)
	}
	server.VisitValues(func(_ sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			if part.Kind == sdk.PartText && part.Sensitive != nil && !*part.Sensitive {
				m.addPlain(part.Text)
			}
		}
	})
}

func (m *Masker) addPlain(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.plain, text) { // a long-lived process learns the same servers again and again
		m.plain = append(m.plain, text)
	}
}

// AddNamed adds the secrets in the value of a variable, header or flag of that name, if it has any.
func (m *Masker) AddNamed(name, value string) {
	for _, found := range findSpans(name, value) {
		m.Add(found.of(value))
	}
}

// HideNamed is the function [HideNamed], but shows the values that are marked as not sensitive.
func (m *Masker) HideNamed(name, value string) string {
	return maskSpans(value, m.withoutPlain(value, findSpans(name, value)))
}

// Hide returns text with its secrets masked.
func (m *Masker) Hide(text string) string {
	m.mu.Lock()
	if m.replacer == nil {
		m.prepare()
	}
	replacer := m.replacer
	short := m.short
	m.mu.Unlock()
	text = replacer.Replace(text)
	for _, word := range short {
		text = maskSpans(text, wholeWordSpans(text, word))
	}
	return maskSpans(text, m.withoutPlain(text, sureSpans(text)))
}

// withoutPlain drops the spans that lie inside a value that is marked as not sensitive.
func (m *Masker) withoutPlain(text string, spans []span) []span {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(spans, func(s span) bool {
		return slices.ContainsFunc(m.plain, func(plain string) bool {
			start := strings.Index(text[max(0, s.end-len(plain)):], plain)
			return start >= 0 && max(0, s.end-len(plain))+start <= s.start
		})
	})
}

// ownWords are weak passwords that mcpipe's own messages are full of. Masking them there would give them away.
var ownWords = []string{"default", "example", "local", "mcpipe", "password", "project", "secret", "server", "token", "user"}

func (m *Masker) prepare() {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	m.short = nil
	for _, value := range slices.SortedFunc(maps.Keys(m.known), longestFirst) {
		switch {
		case m.public[value], slices.Contains(ownWords, value):
		case len(value) < 10 && (only(value, letters) || only(value, digits)):
			m.short = append(m.short, value)
		default:
			pairs = append(pairs, value, Mask)
		}
	}
	m.replacer = strings.NewReplacer(pairs...)
}

// wholeWordSpans finds a word or number where it is no piece of a longer one.
func wholeWordSpans(text, word string) []span {
	var spans []span
	for at := 0; ; {
		start := strings.Index(text[at:], word)
		if start < 0 {
			return spans
		}
		start += at
		at = start + len(word)
		afterEscape := start > 1 && text[start-2] == '\\' || start > 2 && text[start-3] == '%'
		continuesWord := start > 0 && sameClass(text[start-1], word[0]) && !afterEscape
		if !continuesWord && (at == len(text) || !sameClass(text[at-1], text[at])) {
			spans = append(spans, span{start, at})
		}
	}
}
