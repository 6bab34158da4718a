package profile

import (
	"strings"
	"testing"
)

// Names are stored in EKS, so these values may never change.
func TestDefaultName(t *testing.T) {
	cases := map[string]struct{ namespace, name, want string }{
		"Plain":        {"team-a", "apps", "team-a-apps-ed37da2c"},
		"SameText":     {"team", "a.apps", "team-a-apps-f238168d"},
		"Reserved":     {"eks", "apps", "x-eks-apps-5debdf15"},
		"LongestLegal": {"n", strings.Repeat("a", 253), "n-" + strings.Repeat("a", 43) + "-ebdb1c99"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := DefaultName(tc.namespace, tc.name); got != tc.want || !Legal(got) {
				t.Errorf("want %s, got %s", tc.want, got)
			}
		})
	}
}

func TestSuccessorName(t *testing.T) {
	want := &Desired{Name: "apps", Settings: Settings{
		Location: Location{"eu-west-1", "demo"}, Role: "role", Subnets: []string{"b", "a"},
		Selectors: []Selector{{Namespace: "y", Labels: map[string]string{"k": "v"}}, {Namespace: "x"}},
	}}
	if got := want.SuccessorName(); got != "apps-866c6901" {
		t.Errorf("the stored format has changed: got %s", got)
	}
	for _, name := range []string{"eks", "eks_", "a_", strings.Repeat("a", 100), DefaultName("eks", strings.Repeat("a.", 126)+"a")} {
		want.Name = name
		if got := want.SuccessorName(); !Legal(got) || len(got) > 63 || !InFamily(got, want.Name) || InFamily(got, "other") {
			t.Errorf("the successor of %s is %s", want.Name, got)
		}
	}
}
