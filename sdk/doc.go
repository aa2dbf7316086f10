// Package sdk is what a plugin for mcpipe imports.
//
// A plugin is a program whose main function passes a [Loader] or an [Emitter]
// to [Serve]. A loader turns some source into a list of [Server] values; an
// emitter turns servers into the entries of a client's file. Neither changes
// a user's file: mcpipe does the editing, keeps track of what it owns, and
// bridges the servers that a client cannot express.
//
// This package, those below it and the protocol in proto/ are the Go API that
// mcpipe offers. Every other package of the module may change at any time.
package sdk
