package owner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Marks are stored outside, so these values may never change.
func TestMarkFormat(t *testing.T) {
	long := strings.Repeat("a", 253)
	want := []Mark{"prod/team-a/apps", Mark("prod/team-a/" + long[:210] + ":984b2ba6e57fa00e6d7e80af97e37e90")}
	if diff := cmp.Diff(want, []Mark{NewMark("prod", "team-a", "apps"), NewMark("prod", "team-a", long)}); diff != "" {
		t.Errorf("marks (-want +got):\n%s", diff)
	}
	if got := ParseMark(" " + string(want[1]) + "\n"); got != want[1] {
		t.Errorf("a shortened mark was read as %s", got)
	}
}

func TestAdmit(t *testing.T) {
	const ours, theirs = "prod/team-a/apps", "prod/team-b/apps"
	cases := map[string]struct {
		claim   Claim
		mark    Mark
		refusal string
	}{
		"Ours":               {mark: ours},
		"Namesake":           {claim: Claim{Trusted: true}, refusal: "adopt it with the annotation crossplane.io/external-name: apps"},
		"Adopted":            {claim: Claim{Trusted: true, Adopt: "apps"}},
		"AnotherAdopted":     {claim: Claim{Trusted: true, Adopt: "other"}, refusal: "has no owner mark"},
		"TheirsNotAdopted":   {claim: Claim{Trusted: true, Adopt: "apps"}, mark: theirs, refusal: "take-over-from: " + theirs},
		"TheirsObserved":     {claim: Claim{Trusted: true, Adopt: "apps", ReadOnly: true}, mark: theirs},
		"TakenOver":          {claim: Claim{Trusted: true, TakeOver: theirs}, mark: theirs},
		"WrongOwnerNamed":    {claim: Claim{Trusted: true, TakeOver: "prod/team-c/apps"}, mark: theirs, refusal: "belongs to " + theirs},
		"UntrustedAdopts":    {claim: Claim{Adopt: "apps"}, refusal: "trustedNamespaces"},
		"UntrustedObserves":  {claim: Claim{Adopt: "apps", ReadOnly: true}, mark: theirs, refusal: "trustedNamespaces"},
		"UntrustedTakesOver": {claim: Claim{TakeOver: theirs}, mark: theirs, refusal: "trustedNamespaces"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.claim.Mark = ours
			err := tc.claim.Admit("profile", "apps", tc.mark)
			if (err == nil) != (tc.refusal == "") || !strings.Contains(fmt.Sprint(err), tc.refusal) {
				t.Errorf("want refusal %q, got %v", tc.refusal, err)
			}
			if !tc.claim.Trusted && strings.Contains(fmt.Sprint(err), theirs) {
				t.Errorf("a tenant was told of another: %v", err)
			}
		})
	}
}
