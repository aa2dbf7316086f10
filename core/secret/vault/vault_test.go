package vault

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpipe/mcpipe/internal/keyring"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

// smallKeyring is full after two items.
type smallKeyring map[string]string

func (k smallKeyring) Get(item string) (string, error) { return k[item], nil }

func (k smallKeyring) Set(item, value string) error {
	if len(k) == 2 {
		return errors.New("it is full")
	}
	k[item] = value
	return nil
}

func (k smallKeyring) Remove(item string) error {
	delete(k, item)
	return nil
}

func newVault(dir string, items smallKeyring) *Vault {
	v := New(dir)
	v.keyring = &keyring.Keyring{Backend: items, Unusable: func() error {
		if items == nil {
			return keyring.ErrAbsent
		}
		return nil
	}}
	return v
}

// Later versions must open this file, so never change it: add a new one.
func TestFormat1StillOpens(t *testing.T) {
	v := newVault(filepath.Join("testdata", "format1"), smallKeyring{"secret-SAMPLEREVISION-0": "c2FtcGxl", "secret-SAMPLEREVISION-1": "IHZhbHVl"})
	for _, name := range []string{"in-file", "in-keyring"} {
		if value, err := v.Get(t.Context(), name); value != "sample value" {
			t.Errorf("%s: got %q, %v", name, value, err)
		}
	}
}

func TestSetStoresAllOrNone(t *testing.T) {
	items := smallKeyring{}
	v := newVault(t.TempDir(), items)
	_, err := v.Set(t.Context(), map[string]string{"a": "1", "b": "2", "c": "3"})
	if stored, _ := v.List(); err == nil || len(stored)+len(items) > 0 {
		t.Errorf("got %v, and kept %v and %v", err, stored, items)
	}
}

func TestTheFileIsPrivateAndNeverOverwrittenUnread(t *testing.T) {
	v := newVault(t.TempDir(), nil)
	if _, err := v.Set(t.Context(), map[string]string{"a": "1"}); err != nil {
		t.Fatal(err)
	}
	testkit.WantPrivate(t, v.path)
	for content, want := range map[string]string{`{"version": 2, "secrets": []}`: "newer mcpipe", `{"version": 1, "secrets": {"a": {"val`: "damaged", "": "damaged"} {
		if err := os.WriteFile(v.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := v.Set(t.Context(), map[string]string{"b": "2"})
		if left, _ := os.ReadFile(v.path); err == nil || !strings.Contains(err.Error(), want) || string(left) != content {
			t.Errorf("%q gave %v, and became %q", content, err, left)
		}
	}
}
