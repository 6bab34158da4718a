package glob

import "testing"

func TestAllows(t *testing.T) {
	for name, tc := range map[string]struct {
		patterns []string
		name     string
		want     bool
	}{
		"Omitted":         {nil, "a/b", true},
		"Empty":           {[]string{}, "a/b", false},
		"AnyOfSeveral":    {[]string{"x/y", "a/*"}, "a/b", true},
		"Prefix":          {[]string{"a/b"}, "a/bc", false},
		"LetterCase":      {[]string{"role/pods"}, "role/Pods", false},
		"PathOfARole":     {[]string{"role/pods-*"}, "role/pods-a/admin", false},
		"WildcardInName":  {[]string{"a/b"}, "a/*", false},
		"MalformedAllows": {[]string{"a/["}, "a/[", false},
	} {
		if got := Allows(tc.patterns, tc.name); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
