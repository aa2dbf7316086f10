package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// vscodeInputs reads and writes the list of prompted values that a file's servers share.
type vscodeInputs struct {
	config dialect.Config
	parent []string
}

type vscodeInput struct {
	Type        string   `json:"type"`
	ID          string   `json:"id"`
	Description string   `json:"description,omitempty"`
	Password    bool     `json:"password,omitempty"`
	Options     []string `json:"options,omitempty"`
	Default     *string  `json:"default,omitempty"`
}

func inputIDs(server sdk.Server) []string {
	var ids []string
	for _, part := range server.References() {
		if part.Kind == sdk.PartInput && !slices.Contains(ids, part.Text) {
			ids = append(ids, part.Text)
		}
	}
	return ids
}

func (v vscodeInputs) find(id string) *document.Node {
	if list := v.config.Top.Get(v.parent...); list != nil {
		for _, item := range slices.Backward(list.Items) {
			if item.Get("id").String() == id {
				return item
			}
		}
	}
	return nil
}

func (v vscodeInputs) read(r *dialect.Reading) {
	for _, id := range inputIDs(r.Server) {
		item := v.find(id)
		switch {
		case item == nil:
			r.Warn(fmt.Sprintf("its input %q is not defined", id), `Add it to "inputs".`)
		case item.Get("type").String() == "command":
			r.Warn(fmt.Sprintf("its input %q comes from a command of VS Code, which mcpipe cannot run; it is asked for instead", id), "")
		}
		r.Server.Inputs = append(r.Server.Inputs, readInput(id, item))
	}
}

func readInput(id string, item *document.Node) sdk.Input {
	input := sdk.Input{ID: id, Description: item.Get("description").String(), Secret: item.Get("password").Bool()}
	if fallback := item.Get("default"); fallback != nil && fallback.Kind != document.Null {
		input.Default = new(fallback.Text)
	}
	if options := item.Get("options"); options != nil {
		for _, option := range options.Items {
			input.Choices = append(input.Choices, cmp.Or(option.Get("value"), option).String())
		}
	}
	return input
}

func spellInput(input sdk.Input) vscodeInput {
	item := vscodeInput{Type: "promptString", ID: input.ID, Description: cmp.Or(input.Description, input.ID), Password: input.Secret, Default: input.Default}
	if len(input.Choices) > 0 {
		item.Type = "pickString"
		item.Options = input.Choices
		item.Password = false
	}
	return item
}

// write adds the server's inputs. One whose id another server uses for something else gets an id of its own.
func (v vscodeInputs) write(w *dialect.Writing) {
	renamed := map[string]string{}
	for _, id := range inputIDs(w.Server) {
		input := sdk.Input{ID: id}
		if at := slices.IndexFunc(w.Server.Inputs, func(known sdk.Input) bool { return known.ID == id }); at >= 0 {
			input = w.Server.Inputs[at]
		}
		for !w.Add(v.entry(input)) {
			input.ID = w.Server.Name + "-" + input.ID
		}
		renamed[id] = input.ID
	}
	w.Server = w.Server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			if part.Kind == sdk.PartInput {
				value[i].Text = renamed[part.Text]
			}
		}
		return value
	})
}

func (v vscodeInputs) entry(input sdk.Input) sdk.Entry {
	wanted, entry := spellInput(input), sdk.Entry{Key: sdk.Key{Parent: v.parent, Name: input.ID, NameField: "id"}}
	if item := v.find(input.ID); item != nil && reflect.DeepEqual(spellInput(readInput(input.ID, item)), wanted) {
		// A new input needs a description, but one that is there is not given one.
		entry.SameAs, wanted.Description = item.JSON(), item.Get("description").String()
	}
	entry.Value, _ = json.Marshal(wanted) // strings and booleans cannot fail
	return entry
}
