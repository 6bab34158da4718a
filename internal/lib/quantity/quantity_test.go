package quantity

import (
	"strings"
	"testing"
)

func TestHuge(t *testing.T) {
	for s, want := range map[string]bool{
		"500m":                  false,
		"1Ei":                   false,
		"1e99":                  false,
		"1e100":                 true,
		" -1.5E-999999999 ":     true, //nolint:gocritic // A quantity may have spaces around it.
		"1e100abc":              false,
		strings.Repeat("1", 40): false,
		strings.Repeat("1", 41): true,
	} {
		if got := Huge(s); got != want {
			t.Errorf("Huge(%q) = %t", s, got)
		}
	}
}

func TestCompare(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b  string
		order int
		ok    bool
	}{
		"Equal":         {"2048Mi", "2Gi", 0, true},
		"Less":          {"500m", "1", -1, true},
		"Greater":       {"1Gi", "1G", 1, true},
		"FirstInvalid":  {a: "1GB", b: "1"},
		"SecondInvalid": {a: "1", b: ""},
		"FirstHuge":     {a: "1e-100", b: "1"},
		"SecondHuge":    {a: "1", b: "1e100"},
	} {
		t.Run(name, func(t *testing.T) {
			order, ok := Compare(tc.a, tc.b)
			if ok != tc.ok || (ok && order != tc.order) {
				t.Errorf("want %d, %t, got %d, %t", tc.order, tc.ok, order, ok)
			}
		})
	}
}
