package claudesdk

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
)

// object keeps its members in order. A value is an sdk.Value, a []sdk.Value, an object or a json.RawMessage.
type object []member

type member struct {
	key   string
	value any
}

func configOf(server sdk.Server) (object, error) {
	config := object{{"type", sdk.Text(string(server.Transport))}}
	addMap := func(key string, values map[string]sdk.Value) {
		var members object
		for _, name := range slices.Sorted(maps.Keys(values)) {
			members = append(members, member{name, values[name]})
		}
		if members != nil {
			config = append(config, member{key, members})
		}
	}
	if server.Transport == sdk.Stdio {
		config = append(config, member{"command", server.Command})
		if len(server.Args) > 0 {
			config = append(config, member{"args", server.Args})
		}
		addMap("env", server.Env)
	} else {
		config = append(config, member{"url", server.URL})
		addMap("headers", server.Headers)
	}
	if server.Timeout > 0 {
		config = append(config, member{"timeout", json.RawMessage(strconv.FormatInt(server.Timeout.Milliseconds(), 10))})
	}

	var extra map[string]json.RawMessage
	if raw := server.Extra[targetName]; raw != nil {
		if err := json.Unmarshal(raw, &extra); err != nil {
			return nil, fmt.Errorf("the extra fields of server %q are not an object", server.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		config = append(slices.DeleteFunc(config, func(m member) bool { return m.key == key }), member{key, extra[key]})
	}
	return config, nil
}

// printer writes objects as JSON or as TypeScript, which differ only in keys, values and the last comma.
type printer struct {
	key       func(string) string
	value     func(sdk.Value) string
	lastComma string
}

const oneLineList = 80

func (p printer) print(value any, indent string) string {
	switch value := value.(type) {
	case sdk.Value:
		return p.value(value)
	case []sdk.Value:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = p.value(item)
		}
		if line := strings.Join(items, ", "); len(line) <= oneLineList {
			return "[" + line + "]"
		}
		return "[" + p.lines(items, indent) + "]"
	case object:
		items := make([]string, len(value))
		for i, member := range value {
			items[i] = p.key(member.key) + ": " + p.print(member.value, indent+"  ")
		}
		return "{" + p.lines(items, indent) + "}"
	default:
		return encode(value)
	}
}

func (p printer) lines(items []string, indent string) string {
	if len(items) == 0 {
		return ""
	}
	newline := "\n" + indent + "  "
	return newline + strings.Join(items, ","+newline) + p.lastComma + "\n" + indent
}

// encode gives a string or checked JSON as a literal that is right in JSON and in TypeScript.
func encode(value any) string { return string(jsonobject.Marshal(value)) }

func quote(text string) string { return encode(text) }
