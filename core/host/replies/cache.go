package replies

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcpipe/mcpipe/internal/depend"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// A file is this text, a seal in hex, a line break and the reply as protobuf. One of another version is a miss.
const header = "mcpipe reply 1 "

var errTooLarge = errors.New("it is too large")

// Cache holds the replies of one plugin program.
//
// A reply's key covers what is known before the call: the program and the request. The reply names
// the files and variables that the plugin then read. Its seal covers the key, the reply, those
// variables' values and the program's content, so a change in any of them looks like damage.
type Cache struct {
	Dir string
	// Program tells the program from others, and is quick to work out.
	Program string
	// Content covers what Program does not. It may be slow, and is called only when there is a reply to check or to keep.
	Content func() string
	// Named are the variables that the plugin asks for by name. Others count only if a reply names them.
	Named []string
}

// Entry is the place of the reply to one request.
type Entry struct {
	cache   Cache
	request proto.Message
	key     string
}

// Entry returns the place for a request, which must not change afterwards.
func (c Cache) Entry(request proto.Message) Entry {
	return Entry{cache: c, request: request, key: c.key(request, isOffline(request))}
}

// Get fills in the reply, if one was kept and all that it depends on is unchanged.
func (e Entry) Get(reply proto.Message) bool {
	// A reply that needed no network when it was allowed holds offline too. The reverse is not true.
	return isOffline(e.request) && e.read(e.cache.key(e.request, false), reply) || e.read(e.key, reply)
}

func (e Entry) read(key string, reply proto.Message) bool {
	rest, known := bytes.CutPrefix(store(e.cache.Dir).read(key), []byte(header))
	seal, body, _ := bytes.Cut(rest, []byte("\n"))
	holds := known && proto.Unmarshal(body, reply) == nil && depend.Unchanged(Dependencies(reply)) && string(seal) == e.seal(key, reply, body)
	if !holds {
		proto.Reset(reply)
	}
	return holds
}

// Put keeps a reply, in place of any earlier one.
func (e Entry) Put(reply proto.Message) error {
	body, err := proto.Marshal(reply)
	if err != nil {
		return err
	}
	return store(e.cache.Dir).write(e.key, slices.Concat([]byte(header+e.seal(e.key, reply, body)+"\n"), body))
}

// key changes the request while it works, which saves a copy of every server.
func (c Cache) key(request proto.Message, offline bool) string {
	if settings := settingsOf(request); settings != nil {
		all := settings.Env
		defer func() { settings.Env = all }()
		settings.Env = maps.Clone(all)
		maps.DeleteFunc(settings.Env, func(name, _ string) bool { return !slices.Contains(c.Named, name) })
	}
	if load, ok := request.(*pluginv1.LoadRequest); ok {
		asked := load.Offline
		defer func() { load.Offline = asked }()
		load.Offline = offline
	}
	// A request that cannot be encoded cannot be sent either, so no reply is ever kept for it.
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(request)
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %t\n", c.Program, proto.MessageName(request), err == nil)
	hash.Write(encoded)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (e Entry) seal(key string, reply proto.Message, body []byte) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q\n", key, e.cache.Content())
	for _, name := range Dependencies(reply).GetVariables() {
		value, set := settingsOf(e.request).GetEnv()[name]
		fmt.Fprintf(hash, "%q %t\n", value, set)
	}
	hash.Write(body)
	return hex.EncodeToString(hash.Sum(nil))
}

// Dependencies returns those of a reply to Load or Emit. They are nil if the plugin did not give them.
func Dependencies(reply proto.Message) *pluginv1.Dependencies {
	if reply, ok := reply.(interface{ GetDependencies() *pluginv1.Dependencies }); ok {
		return reply.GetDependencies()
	}
	return nil
}

func settingsOf(request proto.Message) *pluginv1.Settings {
	if request, ok := request.(interface{ GetSettings() *pluginv1.Settings }); ok {
		return request.GetSettings()
	}
	return nil
}

func isOffline(request proto.Message) bool {
	load, _ := request.(*pluginv1.LoadRequest)
	return load.GetOffline()
}
