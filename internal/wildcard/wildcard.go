// Package wildcard matches the patterns of policies and managed lists.
package wildcard

import "strings"

// Match reports whether text fits a pattern in which only * is special. It stands for any text, slashes too.
func Match(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	rest, fits := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 || !fits {
		return fits && rest == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		_, rest, fits = strings.Cut(rest, piece)
		if !fits {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}
