package audit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	zeroWidthSpace = '\u200B'
	nonJoiner      = '\u200C'
	joiner         = '\u200D'
	softHyphen     = '\u00AD'
	blackFlag      = '\U0001F3F4'
	// A tag character is an invisible twin of an ASCII one, firstTag above it.
	firstTag  = '\U000E0000'
	cancelTag = '\U000E007F'
)

func isTag(r rune) bool { return firstTag <= r && r <= cancelTag }

// isInvisible knows the characters that are drawn as nothing, or that a terminal obeys.
func isInvisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// firstHidden returns the index of the first invisible character that the text around it does not need, or -1.
func firstHidden(text []rune) int {
	isRightToLeft := slices.ContainsFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
	})
	for i := 0; i < len(text); i++ {
		if text[i] == blackFlag {
			i += flagLength(text[i+1:])
		} else if isInvisible(text[i]) && !isNeeded(text, i, isRightToLeft) {
			return i
		}
	}
	return -1
}

// flagLength measures the tags that make a black flag that of England, Scotland or Wales. Other tags after it are not drawn.
func flagLength(text []rune) int {
	const length = len("gbeng") + 1
	if len(text) < length || text[length-1] != cancelTag {
		return 0
	}
	if slices.Contains([]string{"gbeng", "gbsct", "gbwls"}, spelledByTags(text[:length])) {
		return length
	}
	return 0
}

// spelledByTags reads the tags that text begins with.
func spelledByTags(text []rune) string {
	var spelled strings.Builder
	for _, r := range text {
		if !isTag(r) {
			break
		}
		if ascii := r - firstTag; unicode.IsPrint(ascii) {
			spelled.WriteRune(ascii)
		}
	}
	return spelled.String()
}

// isNeeded reports whether an invisible character does its ordinary work, in an emoji or in a script that uses it.
func isNeeded(text []rune, at int, isRightToLeft bool) bool {
	before, after := ' ', ' '
	if at > 0 {
		before = text[at-1]
	}
	if at+1 < len(text) {
		after = text[at+1]
	}
	isEmoji := func(r rune) bool { return r > unicode.MaxLatin1 && unicode.In(r, unicode.So, unicode.Sk, unicode.Sm) }
	switch r := text[at]; {
	case r == joiner && isEmoji(after):
		return isEmoji(before) || before == '\uFE0F'
	case isInvisible(before):
		return false // a run of them can carry data
	case unicode.Is(unicode.Variation_Selector, r):
		const keycap = '\u20E3'
		return before > unicode.MaxASCII || after == keycap
	case r == joiner || r == nonJoiner || r == zeroWidthSpace:
		return usesJoiners(before) || usesJoiners(after)
	case r == softHyphen:
		return unicode.IsLetter(before) && unicode.IsLetter(after)
	case r == '\u202D' || r == '\u202E':
		return false // these two reverse any letters
	case unicode.Is(unicode.Bidi_Control, r):
		return isRightToLeft
	}
	return false
}

// usesJoiners knows the scripts in which zero-width characters shape or divide words.
func usesJoiners(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Mongolian, unicode.Tibetan, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
		unicode.Malayalam, unicode.Sinhala)
}

// asModelReads spells out the tag characters, and drops the other invisible ones.
func asModelReads(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case isTag(r) && unicode.IsPrint(r-firstTag):
			return r - firstTag
		case isInvisible(r):
			return -1
		}
		return r
	}, text)
}

// reveal puts text on one line, and writes each invisible character as its code.
func reveal(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case isInvisible(r):
			fmt.Fprintf(&shown, "<%U>", r)
		case unicode.IsSpace(r):
			shown.WriteByte(' ')
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// describeHidden says what a text hides, or returns "".
func (a *auditor) describeHidden(text string) string {
	if !strings.ContainsFunc(text, isInvisible) {
		return ""
	}
	runes := []rune(a.Secrets.Hide(text))
	at := firstHidden(runes)
	if at < 0 {
		return ""
	}
	if spelled := spelledByTags(runes[at:]); spelled != "" {
		return "invisible tag characters that spell " + a.excerpt(spelled)
	}
	// The masker cannot see a secret that has invisible characters inside it.
	if joined := asModelReads(string(runes)); a.Secrets.Hide(joined) != joined {
		return "the invisible character " + string(runes[at])
	}
	const context = 20
	return "invisible characters: " + quoted(string(runes[max(at-context, 0):min(at+context, len(runes))]))
}
