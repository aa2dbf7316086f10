package listings

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpipe/mcpipe/core/mcp/jsonrpc"
	"github.com/mcpipe/mcpipe/core/resolve"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

const (
	probedFile = "probed.json"
	// maxAge is how long the listings of a definition stay after they last changed.
	maxAge = 90 * 24 * time.Hour
	// shortestInherited keeps a variable such as USE_AUTH=true from counting as a secret.
	shortestInherited = 12
)

// Store keeps a folder for each definition, and in it a file for each kind of client.
type Store struct {
	// Dir is mcpipe's cache folder.
	Dir      string
	Resolver resolve.Resolver
	Logger   hclog.Logger
}

// Memory is what is remembered of one definition. The zero value remembers nothing.
type Memory struct {
	store  Store
	server string
	dir    string
}

// Of returns the memory of a server as it resolves now. One that does not resolve, or that is refused, has none.
func (s Store) Of(ctx context.Context, server sdk.Server) Memory {
	if s.Dir == "" {
		return Memory{}
	}
	resolved, err := s.Resolver.Admitted(ctx, withoutSecretLookups(server))
	if err != nil {
		return Memory{}
	}
	forwarded := map[string]string{}
	for _, name := range server.Forward {
		forwarded[name] = os.Getenv(name)
	}
	values := [][3]string{}
	resolved.VisitValues(func(field sdk.Field, key string, value sdk.Value) {
		values = append(values, [3]string{string(field), key, value.String()})
	})
	key := digest([]any{s.Resolver.Root, values, forwarded})
	return Memory{store: s, server: server.Name, dir: filepath.Join(s.Dir, "listings", key)}
}

// withoutSecretLookups has a secret command or a stored secret stand for its value.
// To fetch that may take long, or ask for a fingerprint, which a server that is not used must not cause.
func withoutSecretLookups(server sdk.Server) sdk.Server {
	return server.MapValues(func(_ sdk.Field, _ string, value sdk.Value) sdk.Value {
		value = slices.Clone(value)
		for i, part := range value {
			if part.Kind == sdk.PartSecretCommand {
				value[i] = sdk.Part{Kind: sdk.PartText, Text: digest(part.Command)}
			}
		}
		return value
	})
}

func digest(value any) string {
	sum := sha256.Sum256(jsonrpc.Marshal(value))
	return hex.EncodeToString(sum[:16])
}

func (c Client) file() string { return digest([]any{c.Revision, c.Capabilities.JSON()}) + ".json" }

// Recall returns what the server last told such a client, or else a probe that stands for one.
func (m Memory) Recall(client Client) (Listing, bool) {
	if own, _, found := m.read(client.file()); found {
		return own, true
	}
	probed, anyClient, found := m.read(probedFile)
	return probed, found && (len(client.Capabilities) == 0 || anyClient && client.withinWidest())
}

// Fullest returns the listing that has the most tools, whichever client it was for.
func (m Memory) Fullest() (fullest Listing, found bool) {
	entries, _ := os.ReadDir(m.dir) // A missing folder holds nothing.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		listing, _, ok := m.read(entry.Name())
		if ok && (!found || len(listing.Tools()) > len(fullest.Tools())) {
			fullest = listing
			found = true
		}
	}
	return fullest, found
}

func (m Memory) read(name string) (listing Listing, anyClient, found bool) {
	if m.dir == "" {
		return Listing{}, false, false
	}
	path := filepath.Join(m.dir, name)
	data, err := os.ReadFile(path)
	if err == nil {
		listing, anyClient, err = decode(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.store.Logger.Warn("a remembered listing cannot be used, so the server is asked", "server", m.server, "file", path, "error", err)
	}
	return listing, anyClient, err == nil
}

// Remember keeps what the server told a client.
func (m Memory) Remember(client Client, listing Listing) error {
	return m.write(client.file(), listing, false)
}

// RememberProbed keeps what the server told a client with no capability, given
// also what it told one with [WidestCapabilities]. If the two agree, it serves any client.
func (m Memory) RememberProbed(plain, widest Listing) error {
	if m.dir == "" {
		return nil
	}
	// What clients were told may be older than this.
	if !m.knows(plain) {
		if err := os.RemoveAll(m.dir); err != nil {
			return err
		}
	}
	return m.write(probedFile, plain, same(plain, widest))
}

func (m Memory) knows(plain Listing) bool {
	before, _, found := m.read(probedFile)
	return found && same(before, plain)
}

func same(a, b Listing) bool { return bytes.Equal(encode(a, false), encode(b, false)) }

func (m Memory) write(name string, listing Listing, anyClient bool) error {
	if _, listed := listing.Items[mcp.MethodToolsList]; !listed || m.dir == "" {
		return nil
	}
	path := filepath.Join(m.dir, name)
	if holdsSecret(listing, m.store.Resolver.Secrets) {
		_ = os.Remove(path) // There may be none.
		return errors.New("what it lists holds a secret, or text that looks like one")
	}
	data := encode(listing, anyClient)
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	removeOld(filepath.Dir(m.dir))
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	return safefile.Write(path, data, 0o600)
}

// holdsSecret also looks for the secrets in the environment, which a server inherits unnamed.
func holdsSecret(listing Listing, secrets *secret.Masker) bool {
	var inherited secret.Masker
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortestInherited && secret.HideNamed(name, value) != value {
			inherited.Add(value)
		}
	}
	text := strings.Join(listing.texts(), "\n")
	return inherited.Hide(secrets.Hide(text)) != text
}

func removeOld(dir string) {
	entries, _ := os.ReadDir(dir) // A missing folder holds nothing.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // The next write tries again.
		}
	}
}
