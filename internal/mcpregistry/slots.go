package mcpregistry

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpipe/mcpipe/sdk"
)

// Many entries use a {slot} that their variables do not describe.
var (
	urlSlot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([^{}]+)\}`) })
	// namedSlot is narrower, since a header or an argument may hold JSON.
	namedSlot   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{([A-Za-z_][\w.-]*)\}`) })
	wholeSlot   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[\w-]+=)?\{([A-Za-z_][\w.-]*)\}$`) })
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<[\w -]+>$`) })
)

// declareSlots describes, as like, each slot that the pattern finds and the entry does not describe.
func declareSlots(f field, pattern *regexp.Regexp, like field) field {
	if f.value == nil {
		return f
	}
	slots := map[string]field{}
	maps.Copy(slots, f.slots)
	for _, match := range pattern.FindAllStringSubmatch(*f.value, -1) {
		if _, declared := slots[match[1]]; !declared && match[0][0] != '$' {
			slots[match[1]] = like
		}
	}
	f.slots = slots
	return f
}

func declareHeaderSlots(header field) field {
	return declareSlots(header, namedSlot(), field{required: true, secret: strings.EqualFold(header.name, "Authorization")})
}

// declareWholeSlot is for arguments and variables, where braces amid other text may be meant for the server.
func declareWholeSlot(f field) field {
	like := field{choices: f.choices}
	if f.fallback != nil && !strings.ContainsAny(*f.fallback, "{=") {
		like.fallback = f.fallback
	}
	return declareSlots(f, wholeSlot(), like)
}

// literal returns text of the entry's, and warns if it looks like something to fill in.
func (b *builder) literal(text string, f field) sdk.Value {
	if slot := cmp.Or(namedSlot().FindString(text), placeholder().FindString(text)); slot != "" {
		b.warn(fmt.Sprintf("nothing fills in %s in %s, so the server gets it as text", slot, cmp.Or(f.name, f.hint, "an argument")))
	}
	return sdk.Text(text)
}
