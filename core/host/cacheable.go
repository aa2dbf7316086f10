package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcpipe/mcpipe/core/host/replies"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// This file decides which replies may go into the cache.

var errSecret = errors.New("it may hold a secret")

// checkLoad refuses a reply with a literal secret, which people do write in a client's file.
func (e *exchange) checkLoad(result sdk.LoadResult) error {
	if err := e.checkReply(result.Diagnostics); err != nil {
		return err
	}
	for _, server := range result.Servers {
		if may := e.plugin.MayCache; may != nil && !may(server) {
			return errors.New("it holds an entry that the pipeline does not take")
		}
		if len(secret.Find(server)) > 0 || hasSecret(server.BuiltinOptions) {
			return errSecret
		}
		for _, extra := range server.Extra {
			if hasSecret(extra) {
				return errSecret
			}
		}
	}
	return nil
}

// checkEmit looks at what the emitter copied from the client's file. The entries that it made
// are as free of secrets as its request, since a request with secrets bypasses the cache.
func (e *exchange) checkEmit(result sdk.EmitResult) error {
	if err := e.checkReply(result.Diagnostics); err != nil {
		return err
	}
	for _, document := range result.Documents {
		for _, entry := range document.Entries {
			// Another's plugin may merge the file's fields into its own entry.
			if hasSecret(entry.SameAs) || !e.plugin.Builtin && hasSecret(entry.Value) {
				return errSecret
			}
		}
	}
	return nil
}

func hasSecret(value json.RawMessage) bool {
	if len(value) == 0 {
		return false
	}
	_, found := secret.HideJSON(value)
	return found
}

func (e *exchange) checkReply(diagnostics sdk.Diagnostics) error {
	dependencies := replies.Dependencies(e.reply)
	switch {
	case dependencies == nil:
		return errors.New("it depends on more than files and variables")
	case diagnostics.HasErrors():
		return errors.New("the call failed")
	}
	cache := e.plugin.host.Cache
	for _, file := range dependencies.Files {
		if len(cache.SecretFiles) > 0 && depend.IsContent(file) && slices.Contains(cache.SecretFiles, safefile.Real(file.Path)) {
			return errSecret
		}
	}
	var variables secret.Masker
	for _, name := range slices.Concat(e.plugin.Description.Env, dependencies.Variables) {
		variables.AddNamed(name, e.plugin.Env[name])
	}
	known := variables.Known()
	if cache.Secrets != nil {
		known = append(known, cache.Secrets.Known()...)
	}
	if len(known) == 0 {
		return nil
	}
	encoded, err := proto.Marshal(e.reply)
	if slices.ContainsFunc(known, func(value string) bool { return bytes.Contains(encoded, []byte(value)) }) {
		return errSecret
	}
	return err
}
