// Package sources tests search, add, remove and update, and the sources that fetch, through the real program.
// It is not part of the Go API that mcpipe offers.
package sources
