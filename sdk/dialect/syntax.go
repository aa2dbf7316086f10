package dialect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/envvar"
	"github.com/mcpipe/mcpipe/sdk"
)

// Syntax describes the references that a client expands. The zero value is a client that expands nothing.
type Syntax struct {
	// Variable and Input are spellings with NAME in the name's place, such as "${env:NAME}".
	Variable string
	Input    string
	// ProjectRoot and Home are spellings such as "${workspaceFolder}".
	ProjectRoot string
	Home        string
	// Bare says that $NAME is expanded too.
	Bare     bool
	Defaults Defaults
	// Fields lists where references are expanded. Nil means everywhere but in a headers helper.
	Fields []sdk.Field

	// Other is an RE2 expression for any other text that the client would
	// change. A server with such literal text gets a gap.
	Other string
	// ReadOther, if set, says what a match of Other means in a file that is
	// loaded. If it declines, the spellings above apply, or the text stays as it is.
	ReadOther func(match string) (sdk.Value, bool)
}

// Defaults says what a client offers for a variable that has no value.
type Defaults int

// The kinds of default.
const (
	NoDefaults     Defaults = iota
	UnsetIsEmpty            // there is no syntax, but an unset variable gives the empty string
	DefaultIfUnset          // NAME:-text, which leaves an empty variable empty
	DefaultIfEmpty          // NAME:-text, as in a shell
)

// grammar is a Syntax, compiled.
type grammar struct {
	Syntax
	// known has a named group for each spelling, and all matches Other as well. Each is nil if it has nothing to match.
	known, other, all *regexp.Regexp
}

func (s Syntax) compile() (*grammar, error) {
	var known []string
	add := func(spelling, name string) {
		if spelling != "" {
			// A spelling's spaces are optional, as in "${{ secrets.NAME }}".
			pattern := strings.ReplaceAll(regexp.QuoteMeta(spelling), " ", " *")
			known = append(known, strings.Replace(pattern, "NAME", name, 1))
		}
	}
	add(s.ProjectRoot, "")
	add(s.Home, "")
	add(s.Input, `(?P<input>[^}]+)`)
	if s.Defaults >= DefaultIfUnset {
		add(s.Variable, `(?P<variable>`+envvar.NamePattern+`)(?P<default>:-[^}]*)?`)
	} else {
		add(s.Variable, `(?P<variable>`+envvar.NamePattern+`)`)
	}
	if s.Bare {
		add("$NAME", `(?P<bare>`+envvar.NamePattern+`)`)
	}
	g := &grammar{Syntax: s}
	var err error
	g.other, err = anyOf(s.Other)
	if err != nil {
		return nil, err
	}
	g.known, err = anyOf(known...)
	if err != nil {
		return nil, err
	}
	g.all, err = anyOf(append(known, s.Other)...)
	return g, err
}

func anyOf(patterns ...string) (*regexp.Regexp, error) {
	patterns = distinct(patterns)
	if len(patterns) == 0 {
		return nil, nil
	}
	return regexp.Compile("(?:" + strings.Join(patterns, ")|(?:") + ")")
}

func (g *grammar) expands(field sdk.Field) bool {
	if g.Fields == nil {
		return field != sdk.FieldHeadersHelper
	}
	return slices.Contains(g.Fields, field)
}

// parse splits text into parts. It also returns the matches of Other that it had to leave as text.
func (g *grammar) parse(field sdk.Field, text string) (value sdk.Value, unknown []string) {
	// A shell expands a helper's variables, but knows nothing of what ReadOther adds.
	othersOnly := field == sdk.FieldHeadersHelper && !g.expands(field)
	if g.all == nil || !g.expands(field) && !othersOnly {
		return sdk.Text(text), nil
	}
	var pieces []sdk.Value
	end := 0
	for _, at := range g.all.FindAllStringIndex(text, -1) {
		match := text[at[0]:at[1]]
		meaning, ok := g.readOther(match)
		if !ok && !othersOnly {
			meaning, ok = g.readKnown(match)
			if !ok {
				unknown = append(unknown, match)
			}
		}
		if ok {
			pieces = append(pieces, sdk.Text(text[end:at[0]]), meaning)
			end = at[1]
		}
	}
	return sdk.Join(append(pieces, sdk.Text(text[end:]))...), unknown
}

func (g *grammar) readOther(match string) (sdk.Value, bool) {
	if g.ReadOther == nil || g.other == nil || g.other.FindString(match) != match {
		return nil, false
	}
	return g.ReadOther(match)
}

func (g *grammar) readKnown(match string) (sdk.Value, bool) {
	if g.known == nil {
		return nil, false
	}
	groups := g.known.FindStringSubmatch(match)
	if groups == nil || groups[0] != match {
		return nil, false
	}
	group := func(name string) string {
		if i := g.known.SubexpIndex(name); i >= 0 {
			return groups[i]
		}
		return ""
	}
	switch {
	case match == g.ProjectRoot:
		return sdk.ProjectRoot(), true
	case match == g.Home:
		return sdk.Home(), true
	case group("input") != "":
		return sdk.Prompted(group("input")), true
	case group("default") != "":
		return sdk.VariableOr(group("variable"), strings.TrimPrefix(group("default"), ":-")), true
	default:
		return sdk.Variable(group("variable") + group("bare")), true
	}
}

// spell returns a reference in the client's syntax, or nothing if it has none for it.
func (g *grammar) spell(part sdk.Part) string {
	switch part.Kind {
	case sdk.PartVariable:
		if part.Default != nil {
			return strings.Replace(g.Variable, "NAME", part.Text+":-"+*part.Default, 1)
		}
		return strings.Replace(g.Variable, "NAME", part.Text, 1)
	case sdk.PartInput:
		return strings.Replace(g.Input, "NAME", part.Text, 1)
	case sdk.PartProjectRoot:
		return g.ProjectRoot
	case sdk.PartHome:
		return g.Home
	default:
		return ""
	}
}

// readsAs reports whether the client finds in the text exactly these parts, and nothing else to change.
func (g *grammar) readsAs(field sdk.Field, text string, value sdk.Value) bool {
	plain := *g
	plain.ReadOther = nil
	read, unknown := plain.parse(field, text)
	return len(unknown) == 0 && slices.EqualFunc(read, sdk.Join(value), func(a, b sdk.Part) bool {
		return a.Kind == b.Kind && a.String() == b.String()
	})
}
