// Package vault keeps the values that secret("NAME") refers to: in the system's keyring, else in a private file.
// It is not part of the Go API that mcpipe offers.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/keyring"
	"github.com/mcpipe/mcpipe/sdk"
)

// MaxSize limits a value. It is the longest variable that Linux passes to a process.
const MaxSize = 64 << 10

// Vault holds one user's secrets, which all their pipelines share.
type Vault struct {
	path    string
	keyring *keyring.Keyring
}

// New touches neither the disk nor the keyring.
func New(stateDir string) *Vault {
	return &Vault{path: filepath.Join(stateDir, "secrets", "secrets.json"), keyring: keyring.System()}
}

// The places where a value is kept.
const (
	InKeyring = "keyring"
	InFile    = "file"
)

// Secret describes a stored secret, without its value.
type Secret struct {
	Name  string `json:"name"`
	Store string `json:"store"`
	// File is set for a value that is not in the keyring.
	File string `json:"file,omitempty"`
}

// CheckName refuses what cannot name a secret. That may be a value, so the error does not quote it.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if name == "" || len(name) > 128 || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return errors.New("a secret's name is up to 128 letters, digits and the signs _ - . /, and does not begin with -")
	}
	return nil
}

// List returns the secrets by name. It does not call the keyring.
func (v *Vault) List() ([]Secret, error) {
	records, err := v.read()
	secrets := []Secret{}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		secrets = append(secrets, v.describe(name, records[name]))
	}
	return secrets, err
}

func (v *Vault) describe(name string, stored record) Secret {
	if stored.Items > 0 {
		return Secret{Name: name, Store: InKeyring}
	}
	return Secret{Name: name, Store: InFile, File: v.path}
}

// Get returns a value.
func (v *Vault) Get(ctx context.Context, name string) (string, error) {
	depend.Uncacheable() // Nothing records the keyring.
	records, err := v.read()
	stored, isSet := records[name]
	switch {
	case err != nil:
		return "", err
	case !isSet:
		return "", failure(fmt.Sprintf("the secret %q is not set", name), "Run `mcpipe secret set "+name+"`.")
	case stored.Items == 0:
		return stored.Value, nil
	}
	value, err := v.keyring.Get(ctx, keyring.UnlockTimeout, stored.item(), stored.Items)
	if err == nil {
		return string(value), nil
	}
	if again, _ := v.read(); again[name] != stored {
		return v.Get(ctx, name) // another process replaced the items meanwhile
	}
	remedy := "Unlock the keyring. If the secret is gone from it, run `mcpipe secret set " + name + "`."
	if errors.Is(err, keyring.ErrAbsent) {
		remedy = "Let the client pass DBUS_SESSION_BUS_ADDRESS on, or keep the secret in a file: run `mcpipe secret set " + name + "` with MCPIPE_KEYRING=off."
	}
	return "", failure(fmt.Sprintf("the secret %q cannot be read from the keyring: %v", name, err), remedy)
}

// Set stores all of the values, or none. Only a machine that has no keyring gets them in the file: a locked one is an error.
func (v *Vault) Set(ctx context.Context, values map[string]string) (secrets []Secret, err error) {
	var added, replaced []record
	err = v.change(ctx, func(records map[string]record) error {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			stored, err := v.store(ctx, name, values[name])
			if err != nil {
				return err
			}
			added = append(added, stored)
			replaced = append(replaced, records[name])
			records[name] = stored
			secrets = append(secrets, v.describe(name, stored))
		}
		return nil
	})
	if err != nil {
		v.discard(ctx, added)
		return nil, err
	}
	v.discard(ctx, replaced)
	return secrets, nil
}

// store gives the keyring new items, so that replacing the file is the one step that counts.
func (v *Vault) store(ctx context.Context, name, value string) (record, error) {
	if err := errors.Join(CheckName(name), checkValue(value)); err != nil {
		return record{}, err
	}
	stored := record{Revision: rand.Text()}
	var err error
	stored.Items, err = v.keyring.Set(ctx, keyring.UnlockTimeout, stored.item(), []byte(value))
	switch {
	case errors.Is(err, keyring.ErrAbsent):
		return record{Value: value}, nil
	case err != nil:
		return record{}, failure(fmt.Sprintf("the keyring does not take the secret %q: %v", name, err),
			"Nothing was changed. Unlock the keyring, or set MCPIPE_KEYRING=off to keep secrets in a private file.")
	}
	return stored, nil
}

func checkValue(value string) error {
	switch {
	case value == "":
		return failure("the value is empty", "Type it at the prompt, or pipe it in.")
	case len(value) > MaxSize:
		return failure(fmt.Sprintf("the value is over the limit of %d KiB", MaxSize>>10), "Give the server the path of a file in its place.")
	case strings.Contains(value, "\x00") || strings.ToValidUTF8(value, "") != value:
		return failure("the value is not text", "Encode it, with base64 for example.")
	}
	return nil
}

// discard removes items if it can. Those that stay are never read again.
func (v *Vault) discard(ctx context.Context, records []record) {
	for _, stored := range records {
		if stored.Items > 0 {
			_ = v.keyring.Remove(context.WithoutCancel(ctx), keyring.UnlockTimeout, stored.item(), stored.Items)
		}
	}
}

// Remove deletes a secret.
func (v *Vault) Remove(ctx context.Context, name string) error {
	return v.change(ctx, func(records map[string]record) error {
		stored, isSet := records[name]
		if !isSet {
			return failure(fmt.Sprintf("there is no secret %q", name), "`mcpipe secret list` names them.")
		}
		delete(records, name)
		if stored.Items == 0 {
			return nil
		}
		if err := v.keyring.Remove(ctx, keyring.UnlockTimeout, stored.item(), stored.Items); err != nil {
			return failure(fmt.Sprintf("the secret %q cannot be removed from the keyring: %v", name, err),
				"Nothing was changed. Unlock the keyring. If it is gone for good, set the secret anew, and then remove it.")
		}
		return nil
	})
}

func failure(summary, remedy string) sdk.Diagnostic {
	return sdk.Diagnostic{Severity: sdk.Error, Summary: summary, Remedy: remedy}
}
