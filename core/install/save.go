package install

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"github.com/mcpipe/mcpipe/core/config"
	"github.com/mcpipe/mcpipe/core/state"
	"github.com/mcpipe/mcpipe/internal/safefile"
)

// Save replaces the pipeline, and the lock file if edit changes it. The caller holds [state.Store.Hold].
// The lock file goes first: a pin without its block does no harm, but a block without its pin would float.
func Save(before, after *config.Pipeline, edit func(*state.Lock)) error {
	if present, err := os.ReadFile(before.Path); err != nil || !bytes.Equal(present, before.Text) {
		return failure("the pipeline changed while mcpipe was working on it, so nothing was saved", "Run the command again.")
	}
	lock, err := state.ReadLock(after.Path, after.Text)
	if err != nil {
		return err
	}
	unchanged := lock.Encode()
	if edit(lock); !bytes.Equal(unchanged, lock.Encode()) {
		if err := lock.Save(after.Path); err != nil {
			return err
		}
	}
	if bytes.Equal(before.Text, after.Text) {
		return nil
	}
	return safefile.Write(after.Path, after.Text, 0o644)
}

// SetPins records a source's pins, and leaves the rest of its record.
func SetPins(lock *state.Lock, source string, pins map[string]string) {
	record := lock.Sources[source]
	if maps.Equal(record.Pins, pins) {
		return
	}
	if lock.Sources == nil {
		lock.Sources = map[string]state.Source{}
	}
	record.Pins = pins
	lock.Sources[source] = record
}

// Forget drops the pins of a server that was removed, and of the sources that the pipeline no longer has.
// What mcpipe wrote for them stays on record, so that the next run can take it out.
func Forget(lock *state.Lock, pipeline *config.Pipeline, server string) {
	delete(lock.Tools, server)
	delete(lock.Transports, server)
	maps.DeleteFunc(lock.Sources, func(id string, _ state.Source) bool {
		return !slices.ContainsFunc(pipeline.Sources, func(source config.Source) bool { return source.ID == id })
	})
}
