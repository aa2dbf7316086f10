package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/keyring"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

const formatVersion = 1

// file names every secret, so that listing them costs no call to the keyring.
type file struct {
	Version int               `json:"version"`
	Secrets map[string]record `json:"secrets"`
}

// record holds a value, or else says where in the keyring it is.
type record struct {
	Value    string `json:"value,omitempty"`
	Revision string `json:"revision,omitempty"`
	Items    int    `json:"items,omitempty"`
}

func (r record) item() string { return "secret-" + r.Revision }

// read needs no lock.
func (v *Vault) read() (map[string]record, error) {
	data, err := depend.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]record{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored secrets: %w", err)
	}
	var stored file
	err = json.Unmarshal(data, &stored) // its message could quote a value, so it is not shown
	switch {
	case stored.Version > formatVersion:
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: v.path, Remedy: "Upgrade mcpipe.",
			Summary: fmt.Sprintf("the secrets were stored by a newer mcpipe (format %d; this one reads up to %d)", stored.Version, formatVersion),
		}
	case err != nil || stored.Version < 1 || stored.Secrets == nil:
		return nil, sdk.Diagnostic{Severity: sdk.Error, File: v.path, Summary: "the file of secrets is damaged", Remedy: "Mend it, or delete it and set the secrets again."}
	}
	return stored.Secrets, nil
}

// change edits the records while no other process does. If edit fails, the file stays as it is.
func (v *Vault) change(ctx context.Context, edit func(map[string]record) error) error {
	return safefile.WhileLocked(ctx, v.path, 2*keyring.UnlockTimeout, func() error {
		records, err := v.read()
		if err != nil {
			return err
		}
		if err := edit(records); err != nil {
			return err
		}
		data, err := json.MarshalIndent(file{Version: formatVersion, Secrets: records}, "", "  ")
		if err != nil {
			return err
		}
		return safefile.WritePrivate(v.path, append(data, '\n'))
	})
}
