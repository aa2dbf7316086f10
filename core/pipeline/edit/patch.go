package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

// patch is what happens to one value: it is removed, gets a new value, or has patches inside.
type patch struct {
	name string
	// nameField is set on an item of a list, whose name is the value of that field.
	nameField string
	// old is nil when the value is added.
	old    *syntax.Value
	remove bool
	value  *syntax.Value
	inner  []*patch
	// created holds the patches that make up the value of a new parent.
	created []*patch
	// entry marks the patch that a change names, and field those inside it.
	entry, field bool

	// prune and byName are set while the changes are collected.
	prune  bool
	byName map[string]*patch
}

// plan turns changes into the patch of the top value, which is nil if nothing would change.
func (f *File) plan(changes []Change) (*patch, error) {
	root := &patch{old: f.top}
	for _, change := range changes {
		if err := f.collect(root, change); err != nil {
			return nil, err
		}
	}
	if err := f.resolveInner(root); err != nil || len(root.inner) == 0 {
		return nil, err
	}
	return root, nil
}

// collect adds a change to the patches.
func (f *File) collect(p *patch, change Change) error {
	key := change.Key
	for depth, name := range key.Parent {
		p = f.descend(p, "", name)
		if p.entry {
			return fmt.Errorf("%s is both an entry and the parent of one", name)
		}
		p.prune = p.prune || change.Remove && change.Prune && depth >= change.Keep
	}
	p = f.descend(p, listField(key), key.Name)
	if len(p.inner) > 0 {
		return fmt.Errorf("%s is both an entry and the parent of one", key.Name)
	}
	if !p.entry {
		p.entry = true
		p.value = p.old
	}
	if change.Remove || p.value == nil && change.Set == nil {
		p.value = nil
		return nil
	}
	set, err := parseValue(change.Set)
	if err != nil || set.Kind != syntax.Object {
		return fmt.Errorf("the value for the entry %q is not a JSON object", key.Name)
	}
	switch key.NameField {
	case sdk.ItemIsValue:
		p.value, err = parseValue(json.RawMessage(key.Name))
	case sdk.KeyIsSetting:
		p.value = cmp.Or(set.Get(settingField), set)
		p.value.Key = key.Name
	default:
		p.value = withFields(p.value, set, change)
	}
	return err
}

// descend returns the inner patch of a name, and creates it if need be.
func (f *File) descend(p *patch, nameField, name string) *patch {
	if p.byName == nil {
		p.byName = map[string]*patch{}
	}
	inner := p.byName[name]
	if inner == nil {
		inner = &patch{name: name, nameField: nameField, old: f.items.find(p.old, nameField, name)}
		p.byName[name] = inner
		p.inner = append(p.inner, inner)
	}
	return inner
}

// withFields returns what an entry is after a change.
func withFields(entry, set *syntax.Value, change Change) *syntax.Value {
	nameField := change.Key.NameField
	if nameField == ItemIsName {
		return &syntax.Value{Kind: syntax.String, Text: change.Key.Name}
	}
	if nameField == "" && entry == nil {
		set.Key = change.Key.Name
		return set
	}
	var fields []*syntax.Value
	if nameField != "" && entry == nil && set.Get(nameField) == nil {
		fields = append(fields, &syntax.Value{Key: nameField, Kind: syntax.String, Text: change.Key.Name})
	}
	if entry != nil && entry.Kind == syntax.Object {
		for _, field := range entry.Effective() {
			if set.Get(field.Key) == nil && (field.Key == nameField || !slices.Contains(change.Drop, field.Key)) {
				fields = append(fields, field)
			}
		}
	}
	wanted := syntax.NewCollection(syntax.Object, append(fields, set.Effective()...))
	wanted.Key = change.Key.Name
	return wanted
}

// resolveInner decides what the patches inside a parent do, and drops those that do nothing.
func (f *File) resolveInner(parent *patch) error {
	for _, p := range parent.inner {
		if err := f.resolve(parent, p); err != nil {
			return err
		}
	}
	parent.inner = slices.DeleteFunc(parent.inner, (*patch).isNoOp)
	if len(parent.inner) == 0 || parent.old == nil || parent.old.Kind == syntax.Null || parent.old.Kind == parent.kind() {
		return nil
	}
	wanted := "an object"
	if parent.kind() == syntax.Array {
		wanted = "a list"
	}
	return f.source.Problem(parent.old.Line, fmt.Sprintf("%q is not %s, so it cannot hold entries", parent.name, wanted),
		"Make it "+wanted+", or remove it.")
}

func (f *File) resolve(parent, p *patch) error {
	if p.entry {
		p.diff()
		if p.remove && f.items.repeats(parent.old, p) {
			return f.source.Problem(p.old.Line, fmt.Sprintf("%q is defined more than once, so removing it would bring an earlier definition back", p.name),
				"Delete or rename the definitions that you do not want, and run again.")
		}
		return nil
	}
	if err := f.resolveInner(p); err != nil || len(p.inner) == 0 {
		return err
	}
	switch {
	case p.old == nil || p.old.Kind == syntax.Null:
		p.value = syntax.NewCollection(p.kind(), p.added())
		p.value.Key = p.name
		p.created = p.inner
		p.inner = nil
	case p.prune && p.empties() && !f.items.repeats(parent.old, p) && !f.commented(p.old):
		p.remove = true
		p.inner = nil
	}
	return nil
}

// diff narrows a patch from old to value down to the members that differ.
func (p *patch) diff() {
	switch {
	case p.old == nil:
	case p.value == nil:
		p.remove = true
	case p.old.Kind == syntax.Object && p.value.Kind == syntax.Object:
		for _, old := range p.old.Children() {
			if p.value.Get(old.Key) == nil {
				p.inner = append(p.inner, &patch{name: old.Key, old: old, remove: true, field: true})
			}
		}
		for _, value := range p.value.Effective() {
			inner := &patch{name: value.Key, old: p.old.Get(value.Key), value: value, field: true}
			inner.diff()
			if !inner.isNoOp() {
				p.inner = append(p.inner, inner)
			}
		}
		p.value = nil
	case syntax.Equal(p.old, p.value):
		p.value = nil
	}
}

func (p *patch) isNoOp() bool { return !p.remove && p.value == nil && len(p.inner) == 0 }

// kind is what a value must be to take the inner patches.
func (p *patch) kind() syntax.Kind {
	if p.inner[0].nameField != "" {
		return syntax.Array
	}
	return syntax.Object
}

// added returns the values that the inner patches append.
func (p *patch) added() (values []*syntax.Value) {
	for _, inner := range p.inner {
		if inner.old == nil {
			values = append(values, inner.value)
		}
	}
	return values
}

// removed returns the children that the inner patches delete.
func (p *patch) removed() map[*syntax.Value]bool {
	removed := map[*syntax.Value]bool{}
	for _, inner := range p.inner {
		if inner.remove {
			removed[inner.old] = true
		}
	}
	return removed
}

// empties reports whether no child will be left.
func (p *patch) empties() bool {
	return len(p.added()) == 0 && len(p.removed()) == len(p.old.Children())
}

// commented reports whether a collection may hold a comment between its children.
func (f *File) commented(collection *syntax.Value) bool {
	if collection.Form != syntax.Flow && collection.Form != syntax.Block {
		return false
	}
	at := collection.At
	for _, child := range collection.Children() {
		if child.Form == syntax.Unplaced || bytes.ContainsAny(f.source.Text[at:child.Start], "/#") {
			return true
		}
		at = child.End
	}
	return bytes.ContainsAny(f.source.Text[at:collection.End], "/#")
}
