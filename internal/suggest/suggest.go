// Package suggest words the "did you mean" of a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const mostListed = 30

// Remedy names the known name nearest to the given one, or else lists them all.
func Remedy(given string, known []string) string {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	nearest, least := "", min(3, len(given))
	for _, name := range known {
		if distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(name), nil); distance < least {
			nearest, least = name, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(known) == 0:
		return "There are none to choose from."
	case len(known) > mostListed:
		known = append(known[:mostListed], "…")
	}
	return "Choose from: " + strings.Join(known, ", ") + "."
}
