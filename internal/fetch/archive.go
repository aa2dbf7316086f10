package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/track"
)

const (
	largestArchive  = 256 << 20
	largestFile     = 64 << 20
	downloadTimeout = 5 * time.Minute
)

// Archive returns the folder that holds the unpacked archive from a URL. It must
// have the published SHA-256 if there is one, and else the one that was pinned.
func (c *Cache) Archive(ctx context.Context, url, published string) (string, error) {
	return c.download(ctx, "archives", url, published, largestArchive, unpackTo)
}

// File returns the path of a downloaded file, which is pinned by its SHA-256.
func (c *Cache) File(ctx context.Context, url string) (string, error) {
	return c.download(ctx, "files", url, "", largestFile, WriteFile)
}

func (c *Cache) download(ctx context.Context, kind, url, published string, limit int64, store func(string, []byte) error) (string, error) {
	name := Public(url)
	key := pinKey(url)
	digest := strings.ToLower(cmp.Or(published, strings.TrimPrefix(c.Pinned(key), "sha256:")))
	if digest == "" || !Exists(c.Path(kind, digest)) {
		if err := c.Online(name); err != nil {
			return "", err
		}
		data, err := Get(ctx, Request{URL: url, Limit: limit, Timeout: downloadTimeout})
		if err != nil {
			return "", fmt.Errorf("cannot download %s: %w", name, err)
		}
		digest, err = verify(name, data, digest, published != "")
		if err != nil {
			return "", err
		}
		if err := store(c.Path(kind, digest), data); err != nil {
			return "", fmt.Errorf("cannot take %s: %w", name, err)
		}
	}
	return c.Path(kind, digest), c.Pin(key, "sha256:"+digest)
}

// pinKey holds a digest of the URL's query, because the query itself may be a secret.
func pinKey(url string) string {
	if _, query, found := strings.Cut(url, "?"); found {
		return fmt.Sprintf("%s (%s)", Public(url), Digest([]byte(query))[:8])
	}
	return Public(url)
}

// Keep unpacks an archive into Path("archives", digest), if it has the pinned digest or there is none.
func (c *Cache) Keep(name string, data []byte, pinned string) (digest string, err error) {
	digest, err = verify(name, data, pinned, false)
	if err != nil {
		return "", err
	}
	if err := unpackTo(c.Path("archives", digest), data); err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return digest, nil
}

// LocalArchive returns the folder that holds an unpacked file of this machine.
func (c *Cache) LocalArchive(path string) (string, error) {
	data, err := ReadArchive(path)
	if err != nil {
		return "", err
	}
	digest, err := c.Keep(path, data, "")
	return c.Path("archives", digest), err
}

// ReadArchive reads a file, unless it is larger than an archive may be.
func ReadArchive(path string) ([]byte, error) {
	refusal := fmt.Errorf("%s is not a plain file within the limit of %d MiB", filepath.Base(path), largestArchive>>20)
	if info, err := track.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, refusal
	}
	data, err := depend.ReadAtMost(path, largestArchive)
	if errors.Is(err, depend.ErrTooLarge) {
		return nil, refusal
	}
	return data, err
}

func verify(name string, data []byte, want string, published bool) (string, error) {
	got := Digest(data)
	if want == "" || got == want {
		return got, nil
	}
	remedy := "It changed since it was pinned. If you trust the change, run `mcpipe update`."
	if published {
		remedy = "It is not the file that was published. Tell its publisher."
	}
	return "", sdk.Diagnostic{Summary: fmt.Sprintf("wrong digest: %s has the SHA-256 %s, not %s", name, got, want), Remedy: remedy}
}

func unpackTo(dir string, data []byte) error {
	return WriteDir(dir, func(draft string) error { return Unpack(data, draft) })
}
