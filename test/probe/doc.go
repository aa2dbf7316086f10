// Package probe tests the commands probe and call, and the pipeline's probe stage, through the real program.
// It is not part of the Go API that mcpipe offers.
package probe
