package replies

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcpipe/mcpipe/internal/depend"
	pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"
)

// A file is this text, a seal in hex, a line break and a [storedResult] as gob. One of another version is a miss.
const resultHeader = "mcpipe result 1 "

// Result is the place of the result of one whole command.
type Result[T any] struct {
	store store
	key   string
}

type storedResult[T any] struct {
	Value T
	// Dependencies are protobuf, as in a reply.
	Dependencies []byte
}

// ResultOf returns the place for a request, which must hold all that is known before the command: the program too.
func ResultOf[T any](dir, request string) Result[T] {
	sum := sha256.Sum256([]byte(request))
	return Result[T]{store: store(dir), key: hex.EncodeToString(sum[:16])}
}

// Get returns the result, if one was kept and all that it depends on is unchanged.
func (r Result[T]) Get() (value T, ok bool) {
	rest, known := bytes.CutPrefix(r.store.read(r.key), []byte(resultHeader))
	seal, body, _ := bytes.Cut(rest, []byte("\n"))
	var stored storedResult[T]
	var dependencies pluginv1.Dependencies
	if !known || gob.NewDecoder(bytes.NewReader(body)).Decode(&stored) != nil || proto.Unmarshal(stored.Dependencies, &dependencies) != nil {
		return value, false
	}
	if string(seal) != r.seal(&dependencies, body) || !depend.Unchanged(&dependencies) {
		return value, false
	}
	return stored.Value, true
}

// Put keeps a result, in place of any earlier one.
func (r Result[T]) Put(value T, dependencies *pluginv1.Dependencies) error {
	// A hit skips the command's writes too, so it must have made none.
	if file := depend.Changed(dependencies); file != nil {
		return fmt.Errorf("%s changed meanwhile (%s)", file.GetPath(), file.GetAspect())
	}
	encoded, err := proto.Marshal(dependencies)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(storedResult[T]{Value: value, Dependencies: encoded}); err != nil {
		return err
	}
	return r.store.write(r.key, slices.Concat([]byte(resultHeader+r.seal(dependencies, body.Bytes())+"\n"), body.Bytes()))
}

// seal covers the variables' values, so that they are compared and never stored.
func (r Result[T]) seal(dependencies *pluginv1.Dependencies, body []byte) string {
	hash := sha256.New()
	fmt.Fprintln(hash, r.key)
	for _, name := range dependencies.GetVariables() {
		value, set := os.LookupEnv(name)
		fmt.Fprintf(hash, "%q %t\n", value, set)
	}
	hash.Write(body)
	return hex.EncodeToString(hash.Sum(nil))
}
