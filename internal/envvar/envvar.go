// Package envvar says what the name of an environment variable looks like.
package envvar

import "strings"

// NamePattern is [IsName] as a regular expression.
const NamePattern = `[A-Za-z_][A-Za-z0-9_]*`

// IsName reports whether every shell takes text as the name of a variable.
func IsName(text string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return text != "" && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789") == ""
}
