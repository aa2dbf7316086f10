package clients

import (
	"encoding/json"
	"maps"
	"path/filepath"

	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// isSharedFile reports whether both Claude Code and Copilot CLI read the file.
// There the two must spell a server alike, or it would be bridged for no reason.
func isSharedFile(config dialect.Config) bool { return filepath.Base(config.Path) == ".mcp.json" }

// shareExtra writes both clients' vendor fields to the file that they share. Each ignores the other's.
func shareExtra(w *dialect.Writing, own, other string) {
	if !isSharedFile(w.Config) || w.Server.Extra[other] == nil {
		return
	}
	var mine, theirs map[string]json.RawMessage
	if json.Unmarshal(w.Server.Extra[other], &theirs) != nil || theirs == nil {
		return
	}
	if extra := w.Server.Extra[own]; extra != nil && json.Unmarshal(extra, &mine) != nil {
		return
	}
	maps.Copy(theirs, mine)
	if both, err := json.Marshal(theirs); err == nil {
		w.Server.Extra = map[string]json.RawMessage{own: both}
	}
}
