package fetch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpipe/mcpipe/sdk"
)

const (
	largestArchive  = 256 << 20
	downloadTimeout = 5 * time.Minute
)

// Archive returns the folder that holds the unpacked archive from a URL. It must
// have the published SHA-256 if there is one, and else the one that was pinned.
func (c *Cache) Archive(ctx context.Context, url, published string) (string, error) {
	key := Public(url)
	want := strings.ToLower(cmp.Or(published, strings.TrimPrefix(c.Pinned(key), "sha256:")))
	if want == "" || !Exists(c.Path("archives", want)) {
		if err := c.Online(key); err != nil {
			return "", err
		}
		data, err := Get(ctx, Request{URL: url, Limit: largestArchive, Timeout: downloadTimeout})
		if err != nil {
			return "", fmt.Errorf("cannot download %s: %w", key, err)
		}
		got := Digest(data)
		if want != "" && got != want {
			remedy := "It changed since it was pinned. If you trust the change, run `mcpipe update`."
			if published != "" {
				remedy = "It is not the file that was published. Tell its publisher."
			}
			return "", sdk.Diagnostic{Summary: fmt.Sprintf("wrong digest: %s has the SHA-256 %s, not %s", key, got, want), Remedy: remedy}
		}
		if _, err := c.unpacked(key, data); err != nil {
			return "", err
		}
		want = got
	}
	return c.Path("archives", want), c.Pin(key, "sha256:"+want)
}

// LocalArchive returns the folder that holds an unpacked file of this machine.
func (c *Cache) LocalArchive(path string) (string, error) {
	data, err := ReadArchive(path)
	if err != nil {
		return "", err
	}
	return c.unpacked(path, data)
}

// ReadArchive reads a file, unless it is larger than an archive may be.
func ReadArchive(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > largestArchive || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a plain file within the limit of %d MiB", filepath.Base(path), largestArchive>>20)
	}
	return os.ReadFile(path)
}

func (c *Cache) unpacked(name string, data []byte) (string, error) {
	dir := c.Path("archives", Digest(data))
	if err := WriteDir(dir, func(draft string) error { return Unpack(data, draft) }); err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return dir, nil
}
