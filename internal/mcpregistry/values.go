package mcpregistry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/suggest"
	"github.com/mcpipe/mcpipe/sdk"
)

// builder fills in a plan for one remote or package.
type builder struct {
	Plan
	choices Choices
	// switches names the settings that decide whether a flag is there at all.
	switches []string
	// lists names the settings whose text is a list.
	lists []string
}

// warn reports something in the entry that may keep the server from working.
func (b *builder) warn(reason string) {
	warning := sdk.Diagnostic{
		Severity: sdk.Warning, Summary: fmt.Sprintf("%s may not work as its entry stands: %s", b.Server.Name, reason),
		Remedy: "Try it with `mcpipe probe`. If it fails, correct it in an override block, and tell its publisher.",
	}
	if !slices.ContainsFunc(b.Diagnostics, func(d sdk.Diagnostic) bool { return d.Summary == warning.Summary }) {
		b.Diagnostics = append(b.Diagnostics, warning)
	}
}

// value returns a field's value, or false if the field is optional and has none. A required
// field with no value is read from variable, or becomes a prompted input if variable is nil.
func (b *builder) value(f field, id string, variable sdk.Value) (sdk.Value, bool) {
	if f.value == nil {
		return b.setting(f, id, variable)
	}
	inputs := len(b.Server.Inputs)
	var value sdk.Value
	complete := true
	for rest := *f.value; rest != ""; {
		before, name, after := cutSlot(rest, f.slots)
		value = sdk.Join(value, b.literal(before, f))
		rest = after
		if name == "" {
			continue
		}
		slot := f.slots[name]
		slot.required = slot.required || f.required
		slot.secret = slot.secret || f.secret
		slot.description = cmp.Or(slot.description, f.description)
		if *f.value != "{"+name+"}" {
			variable = nil // The variable holds the whole value, not one slot of it.
		}
		filled, ok := b.setting(slot, name, variable)
		value = sdk.Join(value, filled)
		complete = complete && ok
	}
	if !complete {
		b.Server.Inputs = b.Server.Inputs[:inputs]
	}
	return value, complete
}

// cutSlot finds the first {name} that is declared. Other braces are text.
func cutSlot(template string, slots map[string]field) (before, name, after string) {
	before = template
	for candidate := range slots {
		if head, tail, found := strings.Cut(template, "{"+candidate+"}"); found && candidate != "" && len(head) < len(before) {
			before = head
			name = candidate
			after = tail
		}
	}
	return before, name, after
}

func (b *builder) setting(f field, id string, variable sdk.Value) (sdk.Value, bool) {
	input := sdk.Input{ID: id, Description: f.description, Secret: f.secret, Default: f.fallback, Choices: f.choices}
	value, given := b.choices.lookup(id)
	if fallback := cmp.Or(f.value, f.fallback); !given && fallback != nil {
		f.name = cmp.Or(f.name, id)
		value = b.literal(*fallback, f)
		given = true
	}
	if !slices.ContainsFunc(b.Settings, func(s Setting) bool { return s.ID == id }) {
		setting := Setting{Input: input, Missing: !given && f.required}
		if variable != nil {
			setting.Variable = variable[0].Text
		}
		b.Settings = append(b.Settings, setting)
	}
	switch {
	case given || !f.required:
		return value, given
	case variable != nil:
		return variable, true
	case !slices.ContainsFunc(b.Server.Inputs, func(i sdk.Input) bool { return i.ID == id }):
		b.Server.Inputs = append(b.Server.Inputs, input)
	}
	return sdk.Prompted(id), true
}

func (c Choices) lookup(id string) (sdk.Value, bool) {
	if name, ok := c.Variables[id]; ok {
		return sdk.Variable(name), true
	}
	text, ok := c.Values[id]
	return sdk.Text(text), ok
}

// checkChoices catches a misspelt setting, which would otherwise be dropped without a word.
func (b *builder) checkChoices() error {
	known := map[string]Setting{}
	for _, setting := range b.Settings {
		known[setting.ID] = setting
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(b.choices.Values)), slices.Sorted(maps.Keys(b.choices.Variables))) {
		setting, ok := known[id]
		if !ok {
			return sdk.Diagnostic{
				Severity: sdk.Error, Summary: fmt.Sprintf("%s has no setting %q", b.Server.Name, id),
				Remedy: suggest.Remedy(id, slices.Collect(maps.Keys(known))),
			}
		}
		if _, variable := b.choices.Variables[id]; variable && slices.Contains(b.switches, id) {
			return sdk.Diagnostic{
				Severity: sdk.Error, Summary: fmt.Sprintf("the setting %q of %s is a flag with no value, so no variable can hold it", id, b.Server.Name),
				Remedy: `Give it the value "true" or "false".`,
			}
		}
		text, literal := b.choices.Values[id]
		items := []string{text}
		if slices.Contains(b.lists, id) {
			items = splitList(text)
		}
		isRefused := func(item string) bool { return !slices.Contains(setting.Choices, item) }
		if literal && len(setting.Choices) > 0 && slices.ContainsFunc(items, isRefused) {
			return sdk.Diagnostic{
				Severity: sdk.Error, Summary: fmt.Sprintf("the setting %q of %s does not take that value", id, b.Server.Name),
				Remedy: "Use one of: " + strings.Join(setting.Choices, ", ") + ".",
			}
		}
	}
	return nil
}

// environment sets a variable for the server. One that is required and has no
// value is read from the user's variable of that name; an optional one is passed on if it is set.
func (b *builder) environment(f field) {
	if value, ok := b.value(declareWholeSlot(f), f.name, sdk.Variable(f.name)); ok {
		b.Server.Env[f.name] = value
	} else if !slices.Contains(b.Server.Forward, f.name) {
		b.Server.Forward = append(b.Server.Forward, f.name)
	}
}

func (b *builder) arguments(fields []field) []sdk.Value {
	var args []sdk.Value
	for _, f := range fields {
		args = append(args, b.argument(f)...)
	}
	return args
}

// argument returns the words of an argument. One that may be repeated comes once for each item of the user's list.
func (b *builder) argument(f field) []sdk.Value {
	f = declareWholeSlot(f)
	if !f.repeated {
		return b.argumentOnce(f)
	}
	given := b.choices
	defer func() { b.choices = given }()
	lists := map[string][]string{}
	count := 1
	for id, text := range given.Values {
		if _, isSlot := f.slots[id]; isSlot || id == f.settingID() {
			lists[id] = splitList(text)
			count = max(count, len(lists[id]))
			b.lists = append(b.lists, id)
		}
	}
	var words []sdk.Value
	for i := range count {
		b.choices.Values = map[string]string{}
		for id, items := range lists {
			b.choices.Values[id] = items[min(i, len(items)-1)]
		}
		words = append(words, b.argumentOnce(f)...)
	}
	return words
}

// splitList splits at commas. Two commas stand for one inside an item.
func splitList(text string) []string {
	items := strings.Split(strings.ReplaceAll(text, ",,", "\x00"), ",")
	for i, item := range items {
		items[i] = strings.ReplaceAll(strings.TrimSpace(item), "\x00", ",")
	}
	return items
}

func (f field) settingID() string {
	numbered := fmt.Sprintf("argument%d", f.position+1)
	switch {
	case f.paired:
		return cmp.Or(f.hint, numbered)
	case f.named:
		return strings.TrimLeft(f.name, "-")
	}
	return cmp.Or(f.hint, f.name, numbered)
}

// argumentOnce returns no word, a value, a flag, or a flag and its value.
func (b *builder) argumentOnce(f field) []sdk.Value {
	id := f.settingID()
	if strings.Contains(strings.SplitN(f.flag(), "=", 2)[0], " ") {
		b.warn(fmt.Sprintf("the flag %q has a space in it", f.flag()))
	}
	if !f.named {
		if value, ok := b.value(f, id, nil); ok {
			return []sdk.Value{value}
		}
		return nil
	}
	flag := b.literal(f.flag(), f)
	if f.isSwitch() {
		f.fallback = new(fmt.Sprint(f.required))
		f.choices = []string{"true", "false"}
		b.switches = append(b.switches, id)
		if on, _ := b.setting(f, id, nil); on.String() == "true" {
			return []sdk.Value{flag}
		}
		return nil
	}
	if value, ok := b.value(f, id, nil); ok {
		return []sdk.Value{flag, value}
	}
	return nil
}

// isSwitch reports whether a flag takes no value. The schema cannot say so, so this follows what publishers write.
func (f field) isSwitch() bool {
	return !f.paired && f.value == nil && f.fallback == nil && f.hint == "" && !f.secret && len(f.choices) == 0 &&
		(f.boolean || f.description == "" && f.required)
}
