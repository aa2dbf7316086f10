// Package relpath tells whether a path is in a folder. It goes by the text alone, and follows no link.
package relpath

import "path/filepath"

// From spells path from dir, with slashes. within says that it is dir or lies below it, and is false for an empty dir.
// A path that cannot be spelled from dir, such as one on another drive, gives "".
func From(dir, path string) (relative string, within bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), dir != "" && err == nil && filepath.IsLocal(relative)
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	_, within := From(dir, path)
	return within
}

// Below is [Within] without dir itself.
func Below(dir, path string) bool {
	relative, within := From(dir, path)
	return within && relative != "."
}
