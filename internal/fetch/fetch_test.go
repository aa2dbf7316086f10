package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/testing/loadertest"
	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func tarOf(t *testing.T, headers ...tar.Header) *bytes.Buffer {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, header := range headers {
		if header.Linkname != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	return &data
}

func TestArchiveStaysInItsFolder(t *testing.T) {
	scratch := t.TempDir()
	dir := filepath.Join(scratch, "in")
	for _, name := range []string{"../out", "a/../../out", `..\out`, filepath.Join(scratch, "out")} {
		err := unpackTo(dir, []byte(loadertest.Zip(t, map[string]string{"!first": "x", name: "x"})))
		if err == nil || !strings.Contains(err.Error(), "outside its folder") {
			t.Errorf("%s gives %v", name, err)
		}
	}
	err := WriteDir(dir, func(draft string) error {
		return UnpackTar(tarOf(t, tar.Header{Name: "link", Linkname: scratch}, tar.Header{Name: "link/out"}), draft)
	})
	if left, _ := os.ReadDir(scratch); err == nil || len(left) > 0 {
		t.Errorf("writing through a link gives %v, and leaves %v", err, left)
	}
}

func TestOnlyLinksThatStayInsideAreKept(t *testing.T) {
	testkit.Symlink(t, ".", filepath.Join(t.TempDir(), "links can be made"))
	dir := t.TempDir()
	err := UnpackTar(tarOf(t,
		tar.Header{Name: "bin/run", Mode: 0o4755}, tar.Header{Name: "good", Linkname: "bin/run"}, tar.Header{Name: "here", Linkname: "."},
		tar.Header{Name: "chain", Linkname: "here/.."}, tar.Header{Name: "absolute", Linkname: t.TempDir()},
	), dir)
	if files := loadertest.Files(dir); err != nil || !slices.Equal(files, []string{"bin/run", "good", "here"}) {
		t.Fatalf("got %q, %v", files, err)
	}
	if info, err := os.Stat(filepath.Join(dir, "good")); err != nil || runtime.GOOS != "windows" && info.Mode()&0o100 == 0 || info.Mode()&os.ModeSetuid != 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestArchiveSizeIsLimited(t *testing.T) {
	zipOf := func(declared uint64, content string) []byte {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		file, _ := archive.CreateRaw(&zip.FileHeader{Name: "big", UncompressedSize64: declared, CompressedSize64: uint64(len(content))})
		_, _ = file.Write([]byte(content))
		_ = archive.Close()
		return data.Bytes()
	}
	for want, err := range map[string]error{
		"limit of 1024 MiB":    Unpack(zipOf(1<<40, ""), t.TempDir()),
		"over the limit":       UnpackTar(tarOf(t, tar.Header{Name: "big", Size: largestUnpacked + 1}), t.TempDir()),
		"not a valid zip file": Unpack(zipOf(1, "more than it declares"), t.TempDir()),
		"neither a zip":        Unpack([]byte("<html>"), t.TempDir()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGet(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("token:" + r.Header.Get("Authorization")))
	}))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/moved", http.RedirectHandler(other.URL, http.StatusFound))
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20+1)) })
	mux.HandleFunc("/later", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	get := func(path string) ([]byte, error) {
		return Get(t.Context(), Request{URL: server.URL + path + "?key=canary", Header: http.Header{"Authorization": {"x"}}, Limit: 1 << 20, Timeout: time.Minute})
	}
	if body, err := get("/moved"); string(body) != "token:" {
		t.Errorf("another host saw %q, %v", body, err)
	}
	for path, want := range map[string]string{"/large": "limit of 1 MiB", "/later": "429", "/absent": "404"} {
		if _, err := get(path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

func TestPlainHTTPIsForThisMachine(t *testing.T) {
	for address, allowed := range map[string]bool{"https://example.com": true, "http://[::1]:1": true, "http://example.com": false, "file:///a": false} {
		parsed, _ := url.Parse(address)
		if err := checkScheme(parsed); (err == nil) != allowed {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
