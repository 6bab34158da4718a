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
		lengthsDiffer := len(name) > len(other)+maxEdits || len(other) > len(name)+maxEdits
		if other == name || lengthsDiffer {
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
	if d == 2 && slices.Equal(sortedLetters(a), sortedLetters(b)) {
		return 1
	}
	return d
}

func sortedLetters(s string) []rune { return slices.Sorted(slices.Values([]rune(s))) }
