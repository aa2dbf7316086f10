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

// writeShared finishes an entry. In the shared file it gets what either client
// needs, since each ignores the other's fields.
func writeShared(w *dialect.Writing, own, other string) {
	w.Described()
	if !isSharedFile(w.Config) {
		return
	}
	if id := w.Get("oauth.clientId"); id != nil && w.Get("oauth.scopes") != nil { // Copilot does not read nested scopes
		w.Set("oauthClientId", id)
		w.Set("oauthScopes", w.Server.OAuth.Scopes)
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
