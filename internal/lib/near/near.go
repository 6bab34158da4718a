// Package near finds the name that a misspelt one was meant to be.
package near

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxEdits = 3

// Name returns the other name that is most like name, whatever their letter case. It returns ""
// if each differs in over a third of name's letters. Two letters that are swapped are always near.
func Name(name string, others []string) string {
	best, fewest := "", min(maxEdits, len(name)/3)+1
	for _, other := range slices.Sorted(slices.Values(others)) {
		if other == name || len(name) > len(other)+maxEdits {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(other)); d < fewest {
			best = other
			fewest = d
		}
	}
	return best
}

func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	sameLetters := slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
	if d == 2 && sameLetters {
		return 1
	}
	return d
}
