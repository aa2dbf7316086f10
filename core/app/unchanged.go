package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/mcpipe/mcpipe/core/host"
	"github.com/mcpipe/mcpipe/core/host/replies"
	"github.com/mcpipe/mcpipe/core/pipeline"
	"github.com/mcpipe/mcpipe/core/secret"
	"github.com/mcpipe/mcpipe/internal/depend"
)

// unlessUnchanged makes a call, unless the same one found nothing to change and all that it read is as it was.
func unlessUnchanged(env Env, options pipeline.RunOptions, command string, call func() (Changes, error)) (Changes, error) {
	if env.ReplyDir() == "" || options.Expect != "" {
		return call()
	}
	here, _ := os.Getwd() // PATH may hold relative folders
	request := fmt.Sprintf("%#v", []any{
		host.OwnStamp(), here, command, env.Dirs, env.Offline, env.Profile, options.Path, options.Targets, options.Force, options.Probe,
	})
	place := replies.ResultOf[Changes](env.ReplyDir(), request)
	if changes, ok := place.Get(); ok {
		env.Logger.Debug("result taken from the cache")
		// gob makes nil of an empty list, which JSON would show as null.
		changes.Envelope = NewEnvelope(changes.Diagnostics)
		changes.Bridged = append([]Bridged{}, changes.Bridged...)
		return changes, nil
	}

	recording := depend.Record()
	changes, err := call()
	dependencies := recording.Stop(nil)
	if err != nil || changes.Changed || changes.Diagnostics.HasErrors() {
		return changes, err
	}
	var refusal error
	switch {
	case dependencies == nil:
		refusal = errors.New("it depends on more than files and variables")
	case metSecret(env, changes):
		refusal = errors.New("it involves a secret")
	default:
		refusal = place.Put(changes, dependencies)
	}
	if refusal != nil {
		env.Logger.Debug("result not cached", "cause", refusal)
	}
	return changes, nil
}

// metSecret reports whether the command learned a secret, or printed something like one. A record would hold
// a hash to test guesses against, and a hit would leave the masker without what the command taught it.
func metSecret(env Env, changes Changes) bool {
	text, err := json.Marshal(changes)
	return err != nil || len(env.Secrets.Known()) > 0 || new(secret.Masker).HideInJSON(string(text)) != string(text)
}
