package state

import "path/filepath"

// Personal holds what one person has chosen for a checkout, and all that
// the lock file would hold of their personal layer if it were the team's.
type Personal struct {
	Version int `json:"version"`
	// Profile is the one that `mcpipe use` chose.
	Profile    string                       `json:"profile,omitempty"`
	Includes   map[string]Include           `json:"includes,omitempty"`
	Sources    map[string]Source            `json:"sources,omitempty"`
	Transports map[string]Transport         `json:"transports,omitempty"`
	Tools      map[string]map[string]string `json:"tools,omitempty"`
}

// PersonalPath is the file of the [Personal] record.
func (s Store) PersonalPath() string { return filepath.Join(s.dir, "personal.json") }

// ReadPersonal returns the record, which is empty until something is chosen.
func (s Store) ReadPersonal() (Personal, error) {
	var personal Personal
	err := read(s.PersonalPath(), &personal, "Delete it. Then choose your profile again, and pin your own servers' tools again.")
	return personal, err
}

// SavePersonal replaces the record. The caller holds [Store.Hold].
func (s Store) SavePersonal(personal Personal) error {
	isNew := personal.Version == 0
	if isNew && personal.Profile == "" && len(personal.Includes)+len(personal.Sources)+len(personal.Transports)+len(personal.Tools) == 0 {
		return nil
	}
	personal.Version = version
	return savePrivate(s.PersonalPath(), encode(personal))
}
