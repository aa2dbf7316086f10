//go:build external

// Package compat checks that today's program carries on where the last release left off.
package compat

import (
	"path/filepath"
	"testing"

	"github.com/mcpipe/mcpipe/internal/testing/testkit"
)

func TestUpgrade(t *testing.T) {
	release := buildRelease(t)
	for name, check := range map[string]func(*testing.T, *project){
		"NothingChanges":   nothingChanges,
		"EntriesStayOurs":  entriesStayOurs,
		"UndoRestores":     undoRestores,
		"PinsHold":         pinsHold,
		"LoginIsUsed":      loginIsUsed,
		"BridgesAnswer":    bridgesAnswer,
		"OldPluginsWork":   oldPluginsWork,
		"CommandsAreTaken": commandsAreTaken,
		"JSONKeysStay":     jsonKeysStay,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newProject(t, release))
		})
	}
}

// buildRelease returns a folder with the release's program, and two plugins built on its SDK.
func buildRelease(t *testing.T) string {
	source := testkit.ReleaseSource(t)
	release := t.TempDir()
	for program, dir := range map[string]string{
		"mcpipe":                  "cmd/mcpipe",
		"mcpipe-loader-catalogue": "examples/plugins/catalogue",
		"mcpipe-emitter-quill":    "examples/plugins/vendor-emitter",
	} {
		output := filepath.Join(release, program)
		testkit.Exec(t, filepath.Join(source, dir), "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", output)
	}
	return release
}
