package operator

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestContains(t *testing.T) {
	for patterns, want := range map[[2]string]bool{
		{"logs-*", "logs-a-*"}:     true,
		{"logs-*", "logs-"}:        true,
		{"logs-*", "logs*"}:        false,
		{"logs-*-*", "logs-*"}:     false,
		{"logs-*-*", "logs-*-a"}:   true,
		{"logs-?", "logs-*"}:       false,
		{"logs-?", "logs-ö"}:       true,
		{"logs-*", "Logs-a"}:       false,
		{"logs-[a]*", "logs-a"}:    false,
		{"*", "/.*/"}:              false,
		{"*", "a,b"}:               false,
		{"*", "remote:a"}:          false,
		{"*logs*", "<logs{now}>"}:  false,
		{"*", "-logs"}:             false,
		{"logs-*", `logs-\*`}:      false,
		{"logs-*", "logs-${user}"}: false,
	} {
		if got := Contains(patterns[0], patterns[1]); got != want {
			t.Errorf("%q: want %t, got %t", patterns, want, got)
		}
	}
}

// words returns every word of up to n letters.
func words(letters string, n int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < n; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

// matchedBy is the meaning of a pattern, by other means than Contains uses.
func matchedBy(pattern string, names []string) []bool {
	expression := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$")
	matched := make([]bool, len(names))
	for i, name := range names {
		matched[i] = expression.MatchString(name)
	}
	return matched
}

// The names have a letter that no pattern has, and are longer than the patterns. So if one
// pattern has a name that another lacks, such a name is among them.
func TestContainsAgreesWithTheNamesThatPatternsMatch(t *testing.T) {
	names, patterns := words("abx", 6), words("ab*?", 4)
	matched := map[string][]bool{}
	for _, pattern := range patterns {
		matched[pattern] = matchedBy(pattern, names)
	}
	for _, outer := range patterns {
		for _, inner := range patterns {
			escapes := false
			for i, byInner := range matched[inner] {
				if byInner && !matched[outer][i] {
					escapes = true
					break
				}
			}
			switch contains := Contains(outer, inner); {
			case contains && escapes:
				t.Fatalf("%q is said to contain %q, which matches more", outer, inner)
			case !contains && !escapes && !strings.Contains(outer, "?"):
				t.Fatalf("%q is said not to contain %q, which matches no more", outer, inner)
			}
		}
	}
}

func TestNarrowingAPatternKeepsItContained(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pattern := func(length int) string {
		letters := []rune("ab.ö*?")
		var p []rune
		for range random.IntN(length) {
			p = append(p, letters[random.IntN(len(letters))])
		}
		return string(p)
	}
	narrow := func(wide string) string {
		parts := strings.Split(wide, "")
		for i, part := range slices.Clone(parts) {
			if part == "*" {
				parts[i] = pattern(6)
			}
		}
		return strings.Join(parts, "")
	}
	for range 5000 {
		wide := pattern(30)
		middle := narrow(wide)
		narrowest := narrow(middle)
		if !Contains(wide, wide) || !Contains(wide, middle) || !Contains(wide, narrowest) {
			t.Fatalf("%q must contain itself, %q and %q", wide, middle, narrowest)
		}
	}
}
