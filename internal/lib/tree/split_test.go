package tree

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// lists has texts by how many cuts they take, if a piece has one item.
var lists = map[string]int{
	"apiVersion: v1\nitems:\n- a: 1\n  b: [1, 2]\n- c:\n  - d\n  - e\n-\n- - f\n  - g\nkind: List\n": 3,
	"  kind: List\n  'items':\n    # one\n    - a\n\n    - b # two\n  other:\n    - c\n    - d\n":    1,
	"- a\n- b\n---\n- c\n- d\n...\n":                                         2,
	"[a, {b: 1, c: 2},\n [d, e], ]":                                          3,
	`{"kind": "List", "items": [{"a":"x,\"y"},` + "\n" + `{"b":2}], "z": 1}`: 1,
	"kind: List\nitems: [a, b # c, d\n , e]\nz: [f, g]\n":                    2,
	"items:\n- &a {b: 1}\n- <<: *a\n  c: 2\n- *a\nz: *a\n":                   2,
	"items:\n- a: |\n    \"[\n    - b\n- >-\n '\n- c\n":                      2,
	"items:\n- \"a\n- b\"\n- 'it''s\n- c'\n- [d,\n e]\n":                     2,
	"items:\n- it's a\n  \"long [text\n- a#b\n- continued\n":                 2,
	"items:\n- a\n- b\nitems:\n- c\n- d\n":                                   2,
	"items: &all\n- a\n- b\nagain: *all\n":                                   0,
	"&all\nitems:\n- a\n- b\n":                                               0,
	"spec:\n  items:\n  - a\n  - b\n":                                        0,
	"text: |\n  items: [a, b]\n":                                             0,
	"%TAG !k! tag:yaml.org,2002:\n---\n- !k!str a\n- !k!str b\n":             0,
	"- a # b\u2028- c\n- d\n":                                                0,
}

func TestListsAreCutBetweenItems(t *testing.T) {
	for source, want := range lists {
		got, err := split(source, Parser{}.newTally(), 1)
		if err != nil || len(got.cuts) != want {
			t.Errorf("want %d cuts, got %d, %v:\n%s", want, len(got.cuts), err, got.text)
		}
	}
}

// FuzzSplit wants a text in pieces to give the same values and lines as the whole text.
func FuzzSplit(f *testing.F) {
	for source := range lists {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		parser := Parser{LargeAliases: true}
		whole, wholeErr := parser.parse(source, math.MaxInt)
		joined, err := parser.parse(source, 1)
		if wholeErr != nil {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(whole, joined, cmp.AllowUnexported(Node{})); diff != "" {
			t.Fatalf("-whole, +in pieces:\n%s", diff)
		}
	})
}

func TestErrorsInLaterPiecesHaveTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"[a, b]: [c]":                       "line 1: a key must be plain text",
		"# a\nb: c # d\n  e\n":              "line 1: not valid YAML",
		"items:\n- a\n- b\n- c: .inf\n":     "line 4: Kubernetes has no number",
		"items:\n- a\n- b\n- c: d: e\n":     "line 4: not valid YAML",
		"{items: [a,\nb,\n\"c\\q\"]}":       "line 3: not valid YAML",
		"items:\n- a\n- b\nkind: *absent\n": "line 4: not valid YAML: an alias",
	} {
		if _, err := (Parser{}).parse(source, 1); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", source, want, err)
		}
	}
}

func TestOnlyValuesCountTowardsAResource(t *testing.T) {
	dense := strings.Repeat("[a: b], - ", 20)
	parser := Parser{MaxResource: 10}
	for source, accepted := range map[string]bool{
		"a: '" + dense + "'\nb: |\n  " + dense + "\n# " + dense: true,
		"items:\n" + strings.Repeat("- {a: 1, b: 2}\n", 20):     true,
		strings.Repeat("---\na: [1, 2]\n", 20):                  true,
		"a:\n" + strings.Repeat("- 1\n", 20):                    false,
		"a: &a [1, 2, 3]\nb: [*a, *a, *a]":                      false,
	} {
		if _, err := parser.Parse(source); (err == nil) != accepted {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

func TestLines(t *testing.T) {
	documents, err := Parser{}.Parse("z: &z\n  k: 1\na.b:\n  c[0]: 1\na:\n  b:\n  - x\n  - <<: *z\n    d: 1\n    d: 2\n")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{"": 1, "a.b.c[0]": 4, "a.b[0]": 7, "a.b[1].d": 10, "a.b[1].k": 2, "a.b[2]": 0, "a.c": 0} {
		if got := documents[0].Line(path); got != want {
			t.Errorf("%s: want line %d, got %d", path, want, got)
		}
	}
	if diff := cmp.Diff([]string{"a.b[1].d"}, documents[0].Repeated()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
