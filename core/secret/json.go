package secret

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// HideJSON masks the secrets in a client's entry, going by the names of the
// fields and flags around them, and reports whether there were any.
func HideJSON(value json.RawMessage) (hidden json.RawMessage, found bool) {
	return new(Masker).HideJSON(value)
}

// HideJSON is the function [HideJSON], but shows the values that are marked as not sensitive.
func (m *Masker) HideJSON(value json.RawMessage) (hidden json.RawMessage, found bool) {
	root, err := document.Parse("", value, sdk.JSON)
	if err != nil {
		return json.RawMessage(`"` + Mask + `"`), true
	}
	if !m.hideNode("", root) {
		return value, false
	}
	return root.JSON(), true
}

func (m *Masker) hideNode(name string, node *document.Node) (found bool) {
	if node.Kind == document.String || node.Kind == document.Number {
		hidden := m.HideNamed(name, node.Text)
		found = hidden != node.Text
		if found {
			node.Kind, node.Text = document.String, hidden
		}
	}
	var args arguments
	for _, item := range node.Items {
		found = m.hideNode(args.nameOf(item.Text), item) || found
	}
	for _, member := range node.Members {
		// The values under such a key are the names of variables.
		if member.Key != "env_http_headers" {
			found = m.hideNode(member.Key, member.Value) || found
		}
	}
	return found
}

// HideInJSON is [Masker.Hide] for JSON text. It changes only what is inside strings, so the result still parses.
func (m *Masker) HideInJSON(text string) string {
	// A server may escape any character, and only the decoded string then shows the secret.
	hasRareEscapes := strings.Contains(text, `\u`) || strings.Contains(text, `\/`)
	if !hasRareEscapes && m.Hide(text) == text {
		return text
	}
	// A key is matched with its colon, so it does not decode and stays as it is.
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`).ReplaceAllStringFunc(text, func(quoted string) string {
		var value string
		if json.Unmarshal([]byte(quoted), &value) != nil || m.Hide(value) == value {
			return quoted
		}
		hidden, _ := json.Marshal(m.Hide(value)) // a string always marshals
		return string(hidden)
	})
}
