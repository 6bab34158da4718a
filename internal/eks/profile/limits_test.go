package profile

import (
	"testing"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestExemptionIsForOneConfigAndItsSettings(t *testing.T) {
	limits := Limits{Config: "shared", Namespace: "team", AWS: &v1alpha1.AWS{Selectors: v1alpha1.SelectorsOwnNamespace}}
	running := Settings{Location: Location{"eu-west-1", "apps"}, Role: "pods", Selectors: []Selector{{Namespace: "team-*"}}}
	exemption := limits.Exemption(running)
	for name, tc := range map[string]struct {
		edit    func(*Limits, *Settings)
		allowed bool
	}{
		"Same":          {func(*Limits, *Settings) {}, true},
		"OtherSubnets":  {func(_ *Limits, s *Settings) { s.Subnets = []string{"subnet-0a"} }, true},
		"WithinLimits":  {func(_ *Limits, s *Settings) { s.Selectors = []Selector{{Namespace: "team"}} }, true},
		"OneOfTwo":      {func(_ *Limits, s *Settings) { s.Selectors = []Selector{{Namespace: "team"}, {Namespace: "tea?"}} }, false},
		"OtherCluster":  {func(_ *Limits, s *Settings) { s.Cluster = "production" }, false},
		"OtherRole":     {func(_ *Limits, s *Settings) { s.Role = "admin" }, false},
		"AnotherConfig": {func(l *Limits, _ *Settings) { l.Config = "stricter" }, false},
	} {
		l, s := limits, running
		tc.edit(&l, &s)
		if err := l.Check(s, exemption); (err == nil) != tc.allowed {
			t.Errorf("%s: got %v, want allowed to be %t", name, err, tc.allowed)
		}
	}
}
