package replies

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

func newCache(dir string) Cache {
	return Cache{Dir: dir, Program: "program", Content: func() string { return "content" }, Named: []string{"NAMED"}}
}

func newRequest() *pluginv1.LoadRequest {
	env := map[string]string{"NAMED": "1", "READ": "2", "IGNORED": "3"}
	return &pluginv1.LoadRequest{Settings: &pluginv1.Settings{ProjectRoot: "/project", Env: env}}
}

func newReply() *pluginv1.LoadResponse {
	return &pluginv1.LoadResponse{Servers: []*pluginv1.Server{{Name: "db"}}, Dependencies: &pluginv1.Dependencies{Variables: []string{"READ", "UNSET"}}}
}

func put(t *testing.T, request *pluginv1.LoadRequest, reply *pluginv1.LoadResponse) Cache {
	t.Helper()
	cache := newCache(t.TempDir())
	if err := cache.Entry(request).Put(reply); err != nil {
		t.Fatal(err)
	}
	return cache
}

func TestVersion1StillOpens(t *testing.T) {
	var reply pluginv1.LoadResponse
	if !newCache(filepath.Join("testdata", "v1")).Entry(newRequest()).Get(&reply) || !proto.Equal(&reply, newReply()) {
		t.Errorf("got %v", &reply)
	}
}

func TestWhatAReplyDependsOn(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Cache, *pluginv1.LoadRequest)
		hit    bool
	}{
		"a variable that was not read": {func(_ *Cache, r *pluginv1.LoadRequest) { r.Settings.Env["IGNORED"] = "x" }, true},
		"going offline":                {func(_ *Cache, r *pluginv1.LoadRequest) { r.Offline = true }, true},
		"a named variable":             {func(_ *Cache, r *pluginv1.LoadRequest) { r.Settings.Env["NAMED"] = "x" }, false},
		"a variable that was read":     {func(_ *Cache, r *pluginv1.LoadRequest) { r.Settings.Env["READ"] = "x" }, false},
		"a variable that was unset":    {func(_ *Cache, r *pluginv1.LoadRequest) { r.Settings.Env["UNSET"] = "" }, false},
		"an option":                    {func(_ *Cache, r *pluginv1.LoadRequest) { r.Settings.Options = []byte("{}") }, false},
		"a pin":                        {func(_ *Cache, r *pluginv1.LoadRequest) { r.Pins = map[string]string{"a": "b"} }, false},
		"the program":                  {func(c *Cache, _ *pluginv1.LoadRequest) { c.Program = "x" }, false},
		"the program's content":        {func(c *Cache, _ *pluginv1.LoadRequest) { c.Content = func() string { return "x" } }, false},
	} {
		request := newRequest()
		cache := put(t, request, newReply())
		test.change(&cache, request)
		before := proto.Clone(request)
		if hit := cache.Entry(request).Get(&pluginv1.LoadResponse{}); hit != test.hit {
			t.Errorf("after %s: hit is %t", name, hit)
		}
		if !proto.Equal(before, request) {
			t.Errorf("after %s: the request became %v", name, request)
		}
	}
}

func TestAnOfflineReplyHoldsOnlyOffline(t *testing.T) {
	offline := newRequest()
	offline.Offline = true
	cache := put(t, offline, newReply())
	if !cache.Entry(offline).Get(&pluginv1.LoadResponse{}) || cache.Entry(newRequest()).Get(&pluginv1.LoadResponse{}) {
		t.Error("want a hit offline, and a miss online")
	}
}

// eachDamage cuts a file short at each byte, and flips a bit of each.
func eachDamage(t *testing.T, path string, check func(damaged []byte)) {
	t.Helper()
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for at := range whole {
		flipped := []byte(string(whole))
		flipped[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], flipped} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			check(damaged)
		}
	}
}

func TestAnyDamageIsAMiss(t *testing.T) {
	cache := put(t, newRequest(), newReply())
	eachDamage(t, store(cache.Dir).path(cache.key(newRequest(), false)), func(damaged []byte) {
		var reply pluginv1.LoadResponse
		if cache.Entry(newRequest()).Get(&reply) || proto.Size(&reply) > 0 {
			t.Fatalf("%q gave %v", damaged, &reply)
		}
	})
}

func TestTheOldestFilesMakeRoom(t *testing.T) {
	for size, want := range map[int]int{1: maxFolderFiles, maxFolderBytes / 3: 3} {
		s := store(t.TempDir())
		for i := range want + 2 {
			key := fmt.Sprint("a", i)
			written := time.Unix(int64(1e9+i), 0)
			if err := s.write(key, []byte(strings.Repeat("x", size))); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(s.path(key), written, written); err != nil {
				t.Fatal(err)
			}
		}
		left, _ := os.ReadDir(filepath.Dir(s.path("a")))
		if len(left) != want || s.read("a1") != nil || s.read("a2") == nil {
			t.Errorf("%d files of %d bytes are left, want the newest %d", len(left), size, want)
		}
	}
	if store(t.TempDir()).write("a", make([]byte, maxFolderBytes+1)) == nil {
		t.Error("a reply larger than a folder was kept")
	}
}
