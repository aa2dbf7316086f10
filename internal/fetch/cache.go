// Package fetch downloads, unpacks, pins and caches what the built-in loaders
// take from elsewhere. It is not part of the Go API that mcpipe offers.
package fetch

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

// Cache serves one Load. A pin's key names what was asked for, so the
// old pin no longer applies when a block asks for something else.
type Cache struct {
	// Pins are those to return from Load.
	Pins    map[string]string
	request sdk.LoadRequest
}

// NewCache returns the cache of a request.
func NewCache(request sdk.LoadRequest) *Cache {
	return &Cache{Pins: map[string]string{}, request: request}
}

// Pinned returns the lock file's pin. Offline and without one, it returns what
// the key last resolved to on this machine.
func (c *Cache) Pinned(key string) string {
	pin := c.request.Pins[key]
	if pin == "" && c.request.Offline {
		last, _ := track.ReadFile(c.Path("last", key)) // absent until the first fetch
		return string(last)
	}
	return pin
}

// Pin records what a key resolves to.
func (c *Cache) Pin(key, pin string) error {
	c.Pins[key] = pin
	if c.request.Pins[key] == pin || c.request.Offline {
		return nil
	}
	return WriteFile(c.Path("last", key), []byte(pin))
}

// Path returns where an item is cached. Its id may be any text.
func (c *Cache) Path(kind, id string) string {
	return filepath.Join(c.request.CacheDir, kind, Digest([]byte(id))[:32])
}

// Online returns an error that names what is missing, if the network is forbidden.
func (c *Cache) Online(what string) error {
	if !c.request.Offline {
		return nil
	}
	return sdk.Diagnostic{
		Summary: what + " is not in the cache, and mcpipe is offline",
		Remedy:  "Run `mcpipe run` once with the network, and without --offline.",
	}
}

// Digest is the SHA-256 of the data, in hex.
func Digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Exists reports whether there is a file or folder at the path.
func Exists(path string) bool {
	_, err := track.Stat(path)
	return err == nil
}

// WriteFile puts a file in the cache, whole or not at all.
func WriteFile(path string, data []byte) error {
	return writeAtomically(path, func(draft string) error { return os.WriteFile(draft, data, 0o644) })
}

// WriteDir puts the folder that fill makes in the cache, whole or not at all.
// A folder's path follows from its content, so one that is there already stays.
func WriteDir(path string, fill func(dir string) error) error {
	if Exists(path) {
		return nil
	}
	err := writeAtomically(path, func(draft string) error {
		if err := os.Mkdir(draft, 0o755); err != nil {
			return err
		}
		return fill(draft)
	})
	if _, renaming := errors.AsType[*os.LinkError](err); renaming && Exists(path) {
		return nil // another mcpipe was faster
	}
	return err
}

func writeAtomically(path string, write func(draft string) error) error {
	track.Uncacheable() // A reply from mcpipe's cache would skip this write.
	parent := filepath.Dir(path)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return fmt.Errorf("cannot make the cache folder: %w", err)
	}
	stage, err := os.MkdirTemp(parent, ".draft")
	if err != nil {
		return fmt.Errorf("cannot write to the cache: %w", err)
	}
	draft := filepath.Join(stage, "content")
	err = write(draft)
	if err == nil {
		err = safefile.Rename(draft, path)
	}
	return cmp.Or(err, os.RemoveAll(stage))
}
