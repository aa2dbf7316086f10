// Package pluginv1 is the protocol between mcpipe and its plugins. It is part
// of the Go API that mcpipe offers; Go plugins use it through package sdk.
package pluginv1

// The go-plugin handshake.
const (
	// ProtocolVersion is the second field of the line that a plugin prints at its start.
	ProtocolVersion = 1
	// CookieKey names the variable by which a program knows that mcpipe started it.
	CookieKey = "MCPIPE_PLUGIN"
	// CookieValue is that variable's value.
	CookieValue = "mcpipe.plugin.v1"
	// MaxMessageSize bounds a request or a reply, in bytes.
	MaxMessageSize = 128 << 20
)
