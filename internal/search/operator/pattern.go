package operator

import (
	"strings"
	"unicode"
)

// Contains reports whether every index that the pattern inner matches is also matched by outer.
// In both, * matches any run of characters and ? any one. It never says yes wrongly. It may
// say no wrongly, but only if outer has a ?, or a pattern is not plain.
func Contains(outer, inner string) bool {
	return isPlain(outer) && isPlain(inner) && matches([]rune(outer), []rune(inner))
}

// isPlain reports whether both engines take a pattern as text with wildcards.
func isPlain(pattern string) bool {
	// These join patterns, name other clusters, or start an escape, a regular expression or a substitution.
	hasSyntax := strings.ContainsAny(pattern, `,:|\/$`) || strings.ContainsFunc(pattern, unicode.IsSpace)
	isDateMath := strings.HasPrefix(pattern, "<")
	isExclusion := strings.HasPrefix(pattern, "-")
	return !hasSyntax && !isDateMath && !isExclusion
}

// matches matches outer against inner as text, where only a * of outer can take a * of inner.
// path.Match will not do, since its ? takes a * too.
func matches(outer, inner []rune) bool {
	// star is the last * of outer so far, and taken is where the part of inner that it has taken ends.
	o, i, star, taken := 0, 0, -1, 0
	for i < len(inner) {
		switch {
		case o < len(outer) && outer[o] == '*':
			star = o
			taken = i
			o++
		case o < len(outer) && takes(outer[o], inner[i]):
			o++
			i++
		case star >= 0:
			taken++
			o = star + 1
			i = taken
		default:
			return false
		}
	}
	return strings.Trim(string(outer[o:]), "*") == ""
}

func takes(outer, inner rune) bool { return outer == inner || (outer == '?' && inner != '*') }
