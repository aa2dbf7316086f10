package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpipe/mcpipe/internal/safefile"
	"github.com/mcpipe/mcpipe/sdk"
)

// DefaultName is the pipeline file that commands look for.
const DefaultName = "pipeline.hcl"

// WorkingFolder is the working folder without the symbolic links that a shell may have come through.
func WorkingFolder() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return safefile.Spelled(safefile.Real(dir)), nil
}

// Place returns the absolute path of a pipeline, which need not exist, from its name or its folder's.
// Links to the folder are followed, so that a project has one root however it is reached.
// A link to the file is not: projects that share a pipeline each keep their own root.
func Place(name string) (string, error) {
	if info, err := os.Stat(name); name == "" || err == nil && info.IsDir() {
		name = filepath.Join(name, DefaultName)
	}
	dir := filepath.Dir(name)
	if dir == ".." || strings.HasPrefix(dir, ".."+string(filepath.Separator)) {
		// Abs would go up from the link, where the system goes up from its target.
		here, err := WorkingFolder()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(here, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return safefile.Spelled(filepath.Join(safefile.Real(dir), filepath.Base(name))), nil
}

// Find returns the [Place] of the named pipeline, or with no name of the nearest one at or above the working folder.
func Find(name string) (string, error) {
	if name != "" {
		return Place(name)
	}
	dir, err := WorkingFolder()
	if err != nil {
		return "", err
	}
	if path := Nearest(dir); path != "" {
		return path, nil
	}
	return "", sdk.Diagnostic{
		Severity: sdk.Error, Summary: "there is no " + DefaultName + " in this folder or above it",
		Remedy: "Run `mcpipe init` to make one, or name one with -f.",
	}
}

// Nearest returns the pipeline at or above an absolute folder, or "".
func Nearest(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, DefaultName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
