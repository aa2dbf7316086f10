package sdk

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// PartKind tells literal text from the kinds of reference.
type PartKind string

// The kinds of [Part].
const (
	PartText          PartKind = "text"
	PartVariable      PartKind = "variable"
	PartInput         PartKind = "input"
	PartProjectRoot   PartKind = "project_root"
	PartHome          PartKind = "home"
	PartSecretCommand PartKind = "secret_command"
	PartLocalPath     PartKind = "local_path"
)

// Part is a run of literal text, or one reference.
type Part struct {
	Kind PartKind `json:"kind"`
	// Text is the literal text, the variable's name, the input's id or the local path.
	Text string `json:"text,omitempty"`
	// Default stands in for a variable that is unset or empty.
	Default *string `json:"default,omitempty"`
	// Command is the program and arguments of a secret command.
	Command []string `json:"command,omitempty"`
	// Sensitive, if set, says whether the part is a secret. Otherwise mcpipe goes by
	// its name and its looks. Emitters never see it set.
	Sensitive *bool `json:"sensitive,omitempty"`
}

// Value is text that may hold references. They are resolved only when a server
// starts, so a Value holds no secret unless its source did. The empty string
// is a Value with no parts.
type Value []Part

// Text returns literal text, in which nothing is ever expanded.
func Text(text string) Value {
	if text == "" {
		return nil
	}
	return Value{{Kind: PartText, Text: text}}
}

// Variable refers to an environment variable.
func Variable(name string) Value { return Value{{Kind: PartVariable, Text: name}} }

// VariableOr refers to an environment variable, with the text to use when it is unset or empty.
func VariableOr(name, fallback string) Value {
	return Value{{Kind: PartVariable, Text: name, Default: &fallback}}
}

// Prompted refers to the [Input] of the same server that has this id.
func Prompted(id string) Value { return Value{{Kind: PartInput, Text: id}} }

// ProjectRoot refers to the folder of the pipeline file.
func ProjectRoot() Value { return Value{{Kind: PartProjectRoot}} }

// Home refers to the user's home folder.
func Home() Value { return Value{{Kind: PartHome}} }

// SecretCommand refers to what a program prints. No shell is involved.
func SecretCommand(command ...string) Value {
	return Value{{Kind: PartSecretCommand, Command: command}}
}

// storedSecretProgram is no real program. As a secret command, a stored secret passes through plugins that are older than it.
const storedSecretProgram = "mcpipe:secret"

// StoredSecret refers to the value that `mcpipe secret set` keeps under a name. It is a [PartSecretCommand]
// that only mcpipe can run. A loader passes it on like any other part, and emitters never see one.
func StoredSecret(name string) Value { return SecretCommand(storedSecretProgram, name) }

// StoredSecret returns the name that the part refers to, if it came from [StoredSecret].
func (p Part) StoredSecret() (name string, ok bool) {
	if p.Kind != PartSecretCommand || len(p.Command) != 2 || p.Command[0] != storedSecretProgram {
		return "", false
	}
	return p.Command[1], true
}

// LocalPath is an absolute path that a loader worked out and that holds on this
// machine only. mcpipe keeps it out of the files that a team commits, and turns
// one inside the project into [ProjectRoot] and text. Emitters never see one.
func LocalPath(path string) Value { return Value{{Kind: PartLocalPath, Text: path}} }

// Join concatenates values. Neighbouring text that is equally sensitive
// becomes one part, so values that say the same are equal.
func Join(values ...Value) Value {
	var joined Value
	for _, value := range values {
		for _, part := range value {
			last := len(joined) - 1
			switch {
			case part.Kind == PartText && part.Text == "":
			case part.Kind == PartText && last >= 0 && joined[last].Kind == PartText && equalMarks(joined[last].Sensitive, part.Sensitive):
				joined[last].Text += part.Text
			default:
				joined = append(joined, part)
			}
		}
	}
	return joined
}

// MapParts returns the value with each part replaced by what change makes of it.
func (v Value) MapParts(change func(Part) Value) Value {
	pieces := make([]Value, len(v))
	for i, part := range v {
		pieces[i] = change(part)
	}
	return Join(pieces...)
}

func equalMarks(a, b *bool) bool { return a == b || a != nil && b != nil && *a == *b }

// Literal returns the value's text, and whether it is free of references.
func (v Value) Literal() (string, bool) {
	if slices.ContainsFunc(v, func(p Part) bool { return p.Kind != PartText }) {
		return "", false
	}
	return v.String(), true
}

// String shows the value to a person, with references as a pipeline file spells them.
func (v Value) String() string {
	var text strings.Builder
	for _, part := range v {
		text.WriteString(part.String())
	}
	return text.String()
}

// String shows the part to a person, a reference as a pipeline file spells it.
func (p Part) String() string {
	switch p.Kind {
	case PartVariable:
		if p.Default != nil {
			return spellCall("env", p.Text, *p.Default)
		}
		return "${env." + p.Text + "}"
	case PartInput:
		return spellCall("input", p.Text)
	case PartProjectRoot, PartHome:
		return "${" + string(p.Kind) + "}"
	case PartSecretCommand:
		if name, stored := p.StoredSecret(); stored {
			return spellCall("secret", name)
		}
		return spellCall("secret_command", p.Command...)
	default:
		return p.Text
	}
}

func spellCall(function string, args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = strconv.Quote(arg)
	}
	return "${" + function + "(" + strings.Join(quoted, ", ") + ")}"
}

// UnmarshalJSON reads an option of type [OptionValue]: a string, or an array of parts.
func (v *Value) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*v = Text(text)
		return nil
	}
	return json.Unmarshal(data, (*[]Part)(v))
}
