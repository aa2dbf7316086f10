// Package edit changes entries of JSON, TOML and YAML files and leaves every
// other byte as it is.
//
// Changes become a tree of patches (patch.go), which each format turns into
// splices of the text. The result is parsed again and compared with the patches
// (verify.go), so a layout that the splicing gets wrong is refused, not saved.
//
// It is not part of the Go API that mcpipe offers.
package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// ItemIsName is the NameField of a key in a list of plain names. Such an entry has no fields.
const ItemIsName = "."

// File is a parsed file. It is not safe for concurrent use.
type File struct {
	data   []byte
	format sdk.Format
	source *syntax.Source
	top    *syntax.Value
	items  itemIndex
}

// Change is what should happen to one entry.
type Change struct {
	Key sdk.Key
	// Set is a JSON object of the fields to set, each replaced whole. It creates the entry and its parents.
	Set json.RawMessage
	// Drop names the fields to delete. Set wins over it.
	Drop []string
	// Remove deletes the whole entry.
	Remove bool
	// Prune, with Remove, also deletes the parents that are left with no key and no comment.
	Prune bool
	// Keep is how many parents, from the top, Prune must leave.
	Keep int
}

// Open parses a file's content, which it keeps and never changes. name is the
// file to cite in errors, which are of type [sdk.Diagnostic].
func Open(name string, data []byte, format sdk.Format) (*File, error) {
	source, err := syntax.Decode(name, data)
	if err != nil {
		return nil, err
	}
	top, err := source.Parse(format)
	if err != nil {
		return nil, err
	}
	if top.Kind != syntax.Object {
		return nil, source.Problem(top.Line, "the file's top value is not an object", "Check that this is the right file, or make it an object of keys and values.")
	}
	return &File{data: data, format: format, source: source, top: top, items: itemIndex{}}, nil
}

// Entry returns an entry as compact JSON, and its line. The last of equal names or keys wins.
func (f *File) Entry(key sdk.Key) (value json.RawMessage, line int, ok bool) {
	entry := f.items.find(f.top.Get(key.Parent...), listField(key), key.Name)
	if entry == nil {
		return nil, 0, false
	}
	switch key.NameField {
	case ItemIsName, sdk.ItemIsValue:
		return json.RawMessage("{}"), entry.Line, true
	case sdk.KeyIsSetting:
		return fmt.Appendf(nil, "{%q:%s}", settingField, compactJSON(entry)), entry.Line, true
	}
	return compactJSON(entry), entry.Line, true
}

// settingField holds the value of a key marked [sdk.KeyIsSetting].
const settingField = "value"

// listField is the key's NameField if its parent is a list, and otherwise "".
func listField(key sdk.Key) string {
	if key.NameField == sdk.KeyIsSetting {
		return ""
	}
	return key.NameField
}

func compactJSON(value *syntax.Value) []byte {
	compact := flowStyle{colon: ":", appendKey: syntax.AppendQuoted}
	return compact.appendValue(nil, value)
}

// Has reports whether the keys lead to a value.
func (f *File) Has(parent []string) bool { return f.top.Get(parent...) != nil }

// Empty reports whether the file holds no key and no comment.
func (f *File) Empty() bool {
	return len(f.top.Children()) == 0 && strings.Trim(string(f.source.Text), "{} \t\r\n") == ""
}

// Apply returns the content with all the changes made, or an error if one
// cannot be made safely. The File itself stays as it was opened.
func (f *File) Apply(changes []Change) ([]byte, error) {
	root, err := f.plan(changes)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return f.data, nil
	}
	e := newEditor(f)
	switch f.format {
	case sdk.TOML:
		e.editTOML(root)
	case sdk.YAML:
		e.editYAML(root)
	default:
		e.editJSON(root)
	}
	if e.refusal != nil {
		return nil, e.refusal
	}
	text := e.result()
	if err := f.verify(root, text); err != nil {
		return nil, err
	}
	data := f.source.Encode(text)
	if len(data) > syntax.MaxSize {
		return nil, syntax.TooLarge(f.source.Name)
	}
	return data, nil
}

// Render shows one entry as a new file of the format would spell it, with no final line break.
func Render(format sdk.Format, key sdk.Key, value json.RawMessage) string {
	if key.NameField == ItemIsName && len(key.Parent) > 0 {
		return fmt.Sprintf("%q: [%q]", key.Parent[len(key.Parent)-1], key.Name)
	}
	if key.NameField == sdk.ItemIsValue && len(key.Parent) > 0 {
		return fmt.Sprintf("%q: [%s]", key.Parent[len(key.Parent)-1], key.Name)
	}
	entry, err := parseValue(value)
	if err != nil {
		return ""
	}
	if key.NameField == sdk.KeyIsSetting {
		entry = cmp.Or(entry.Get(settingField), entry)
	}
	entry.Key = key.Name
	keyed := listField(key) == ""
	switch format {
	case sdk.TOML:
		return strings.TrimLeft(string(newTOMLStyle().appendEntry(nil, key.Parent, entry, keyed)), "\n")
	case sdk.YAML:
		return newYAMLStyle().child(entry, keyed, "")
	default:
		return string(jsonStyle{flow: spacedJSON(), unit: defaultIndent}.appendChild(nil, entry, keyed, ""))
	}
}

func parseValue(value json.RawMessage) (*syntax.Value, error) {
	source, err := syntax.Decode("", value)
	if err != nil {
		return nil, err
	}
	return source.Parse(sdk.JSON)
}

// refuse is the error for a layout that cannot be edited.
func (f *File) refuse(line int, format string, args ...any) error {
	return f.source.Problem(line, "cannot edit the file safely: "+fmt.Sprintf(format, args...),
		"Write that part in the plain way, or remove it, and run again. The file was left as it is.")
}
