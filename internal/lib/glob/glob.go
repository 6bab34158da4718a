// Package glob matches names against a list of allowed patterns.
package glob

import (
	"fmt"
	"path"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxListed = 400

// Allows reports whether a pattern matches name, in the same letter case. No wildcard matches
// a slash. A nil list allows every name, and an empty one allows none.
func Allows[P ~string](patterns []P, name string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(p P) bool {
		matches, err := path.Match(string(p), name)
		return matches && err == nil
	})
}

// List formats patterns for a message.
func List[P ~string](patterns []P) string { return text.Shorten(fmt.Sprint(patterns), maxListed) }
