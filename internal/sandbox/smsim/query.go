package smsim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	// A backslash pairs with the next character, and a key has no dot.
	literal  = `'(?:[^'\\\n]|\\.|'')*'`
	termText = regexp.MustCompile(`^([A-Za-z0-9_/\\-]+) (?:(eq|ne) (` + literal + `)|(in|notin) \((` + literal + `(?:, ?` + literal + `)*)\))( and |$)`)
	literals = regexp.MustCompile(literal)
)

type term struct {
	key     string
	negated bool
	values  sets.Set[string]
}

// A query is terms that must all match.
type query []term

func parseQuery(text string) (query, error) {
	var q query
	for text != "" {
		m := termText.FindStringSubmatch(text)
		endsWithAnd := m != nil && m[6] != "" && m[0] == text
		if m == nil || endsWithAnd {
			return nil, errors.New("error while parsing the query")
		}
		if slices.ContainsFunc(q, func(t term) bool { return t.key == m[1] }) {
			return nil, errors.Errorf("duplicate key in the query: %s", m[1])
		}
		t := term{key: m[1], negated: m[2] == "ne" || m[4] == "notin", values: sets.New[string]()}
		for _, quoted := range literals.FindAllString(m[3]+m[5], -1) {
			// As in the open-source server, quotes at either end are lost even if doubled.
			t.values.Insert(strings.ReplaceAll(strings.Trim(quoted, "'"), "''", "'"))
		}
		q, text = append(q, t), text[len(m[0]):]
	}
	return q, nil
}

func (q query) matches(values Labels) bool {
	return !slices.ContainsFunc(q, func(t term) bool { return !slices.ContainsFunc(values[t.key], t.matches) })
}

// matches checks one value. A label matches if any of its values does, also for ne and notin.
func (t term) matches(value string) bool { return t.values.Has(value) != t.negated }

// unknown returns a key of q that is not among the fields, or "".
func (q query) unknown(fields ...string) string {
	if i := slices.IndexFunc(q, func(t term) bool { return !slices.Contains(fields, t.key) }); i >= 0 {
		return q[i].key
	}
	return ""
}
