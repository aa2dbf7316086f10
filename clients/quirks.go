package clients

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
)

// variablesIn names the variables that a server refers to in the given fields, or in any if none is given.
func variablesIn(server sdk.Server, fields ...sdk.Field) []string {
	var names []string
	server.VisitValues(func(field sdk.Field, _ string, value sdk.Value) {
		for _, part := range value {
			if part.Kind == sdk.PartVariable && (fields == nil || slices.Contains(fields, field)) && !slices.Contains(names, part.Text) {
				names = append(names, part.Text)
			}
		}
	})
	return names
}

// wholeVariable returns the name of the variable, without a default, that makes up the value after a prefix.
func wholeVariable(value sdk.Value, prefix string) (string, bool) {
	if len(value) == 0 {
		return "", false
	}
	last := value[len(value)-1]
	before, isLiteral := value[:len(value)-1].Literal()
	return last.Text, isLiteral && before == prefix && last.Kind == sdk.PartVariable && last.Default == nil
}

// alwaysArgs finishes a local server's entry for a client that requires "args".
func alwaysArgs(w *dialect.Writing) {
	w.Described()
	if w.Server.Transport == sdk.Stdio && w.Get("args") == nil {
		w.Set("args", []string{})
	}
}

// emptyToolListIsNoFilter reads an entry of a client in which an empty list offers every tool.
func emptyToolListIsNoFilter(r *dialect.Reading) {
	r.Described()
	if len(r.Server.Tools) == 0 {
		r.Server.Tools = nil
	}
}

// refuseEmptyToolList is for a client in which an empty list of tools does not hide them all.
func refuseEmptyToolList(w *dialect.Writing) {
	if w.Server.Tools != nil && !slices.ContainsFunc(w.Server.Tools, w.Server.Offers) {
		w.Server.Tools, w.Server.ExcludeTools = nil, nil
		w.FilterGap("cannot hide all of a server's tools")
	}
}

// ownOAuth lets a hook change the server's OAuth settings, and returns nil if there are none.
func ownOAuth(w *dialect.Writing) *sdk.OAuth {
	if w.Server.OAuth != nil {
		w.Server.OAuth = new(*w.Server.OAuth)
	}
	return w.Server.OAuth
}

// oauthOf returns the OAuth settings of a server that is being read, and gives it some if it has none.
func oauthOf(r *dialect.Reading) *sdk.OAuth {
	if r.Server.OAuth == nil {
		r.Server.OAuth = &sdk.OAuth{}
	}
	return r.Server.OAuth
}

// fileContent stands for a client's reference to a file's text, which is mostly a token.
// Secret commands run in the project root.
func fileContent(path, folder string, settings sdk.Settings) sdk.Value {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(settings.Home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if way, err := filepath.Rel(settings.ProjectRoot, path); err == nil && filepath.IsLocal(way) {
		path = "./" + filepath.ToSlash(way)
	}
	return sdk.SecretCommand("cat", path)
}

// isSharedFile reports whether both Claude Code and Copilot CLI read the file.
// There the two must spell a server alike, or it would be bridged for no reason.
func isSharedFile(config dialect.Config) bool { return filepath.Base(config.Path) == ".mcp.json" }

// writeShared finishes an entry. In the shared file it gets what either client
// needs, since each ignores the other's fields.
func writeShared(w *dialect.Writing, own, other string) {
	if isSharedFile(w.Config) && slices.Contains(w.Config.Targets, "qoder") {
		suitQoder(w)
	}
	w.Described()
	if !isSharedFile(w.Config) {
		return
	}
	if address := w.Get("url"); address != nil && slices.Contains(w.Config.Targets, "kimi") && !parsesUnexpanded(address.Text) {
		w.Refuse("shares its file with Kimi Code, which loads no server at all if a URL there does not parse")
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
