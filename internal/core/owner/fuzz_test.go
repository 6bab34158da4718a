package owner

import (
	"strings"
	"testing"
)

// FuzzParseMark checks that a mark copied into take-over-from names the same owner.
func FuzzParseMark(f *testing.F) {
	f.Add(" prod/team-a/db\n", "x")
	f.Add("prod/team-a/"+strings.Repeat("a", 253), "b")
	f.Fuzz(func(t *testing.T, text, more string) {
		mark := ParseMark(text)
		if len(mark) > maxMark || ParseMark(string(mark)) != mark {
			t.Fatalf("%q gives %q, and then %q", text, mark, ParseMark(string(mark)))
		}
		if other := strings.TrimSpace(text) + more + "x"; ParseMark(other) == mark {
			t.Fatalf("%q and %q have one mark", text, other)
		}
	})
}
