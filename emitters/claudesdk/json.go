package claudesdk

import (
	"strings"

	"github.com/mcpipe/mcpipe/clients"
	"github.com/mcpipe/mcpipe/sdk"
)

// jsonFile leaves references as ${NAME}, which Claude Code expands when the SDK starts it.
type jsonFile struct{}

func (jsonFile) check(server sdk.Server, found *findings) {
	server.VisitValues(func(field sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			switch part.Kind {
			case sdk.PartProjectRoot:
				found.gap("the Agent SDK's JSON has no variable for the project root")
			case sdk.PartHome:
				found.gap("the Agent SDK's JSON has no variable for the home folder")
			case sdk.PartVariable:
				checkVariable(field, part, found)
			}
		}
	})
}

func checkVariable(field sdk.Field, variable sdk.Part, found *findings) {
	name := variable.Text
	if (field == sdk.FieldURL || field == sdk.FieldHeaders) && clients.BlankedByClaude(name) {
		found.gap("the Agent SDK leaves " + name + " empty in a URL or header")
	}
	if !isIdentifier(name) || variable.Default != nil && strings.Contains(*variable.Default, "}") {
		found.gap("the Agent SDK's JSON cannot spell the reference to " + name)
	}
	if variable.Default != nil && *variable.Default != "" {
		found.caveat(name, "^$", "the Agent SDK does not use the default when "+name+" is set but empty")
	}
	if field == sdk.FieldHeaders {
		found.expandedAgain(name)
	}
}

func (jsonFile) write(entries []entry) ([]byte, error) {
	servers := make(object, len(entries))
	for i, entry := range entries {
		servers[i] = member{entry.key, entry.config}
	}
	allowed, disallowed := toolOptions(entries)
	options := object{{"mcpServers", servers}, {"allowedTools", allowed}, {"disallowedTools", disallowed}}
	return []byte(printer{key: quote, value: jsonValue}.print(options, "") + "\n"), nil
}

func jsonValue(value sdk.Value) string {
	var text strings.Builder
	for _, part := range value {
		switch {
		case part.Kind == sdk.PartProjectRoot:
			text.WriteString(".")
		case part.Kind == sdk.PartHome:
			text.WriteString("${HOME}")
		case part.Kind != sdk.PartVariable:
			text.WriteString(part.Text)
		case part.Default != nil:
			text.WriteString("${" + part.Text + ":-" + *part.Default + "}")
		default:
			text.WriteString("${" + part.Text + "}")
		}
	}
	return quote(text.String())
}
