package mcpregistry

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
)

// listensError refuses a package that is a web server, which no client starts.
type listensError struct{ pkg }

func (e listensError) Error() string {
	return fmt.Sprintf("its %s package listens on a port (%s) and does not speak stdio", e.kind, e.transport)
}

// remedy says how to run it by hand. It leaves out the user's values, which may be secret.
func (e listensError) remedy() string {
	b := &builder{Plan: Plan{Server: sdk.Server{Origin: sdk.Origin{Details: map[string]string{}}}}}
	e.buildCommand(b)
	address := urlSlot().ReplaceAllStringFunc(e.url, func(slot string) string {
		at := slices.IndexFunc(b.Settings, func(s Setting) bool { return s.ID == strings.Trim(slot, "{-}") && s.Default != nil })
		if at < 0 {
			return slot
		}
		return *b.Settings[at].Default
	})
	connect := fmt.Sprintf("Then write a server block with url = %q.", cmp.Or(address, "its URL"))
	if e.kind == "mcpb" {
		return "Install the bundle and start it yourself. " + connect
	}
	args := b.Server.Args
	if parsed, err := url.Parse(address); err == nil && parsed.Port() != "" && e.kind == "oci" && indexOf(args, "-p", "--publish") < 0 {
		args = slices.Insert(args, 1, Words("-p", "127.0.0.1:"+parsed.Port()+":"+parsed.Port())...)
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(b.Server.Env)) {
		words = append(words, shownWord(sdk.Text(name))+"="+shownWord(b.Server.Env[name]))
	}
	for _, word := range slices.Concat([]sdk.Value{b.Server.Command}, args) {
		words = append(words, shownWord(word))
	}
	return fmt.Sprintf("Start it yourself: `%s`. %s", strings.Join(words, " "), connect)
}

// shownWord spells a word for the user to read and type, with a name in place of what they must give.
func shownWord(value sdk.Value) string {
	var text strings.Builder
	for _, part := range value {
		if literal, ok := (sdk.Value{part}).Literal(); ok {
			text.WriteString(literal)
		} else {
			text.WriteString("YOUR_" + strings.ToUpper(part.Text))
		}
	}
	if strings.ContainsFunc(text.String(), needsQuotes) {
		escaped := strconv.Quote(text.String())
		return "'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `'\''`) + "'"
	}
	return text.String()
}

func needsQuotes(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%_+=:,./-", r)
}
