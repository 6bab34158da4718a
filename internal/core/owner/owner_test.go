package owner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Marks are stored in external systems, so these values may never change.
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
		claim Claim
		mark  Mark
		err   string
	}{
		"Ours":               {mark: ours},
		"SameNameUnmarked":   {claim: Claim{Trusted: true}, err: "adopt it with the annotation crossplane.io/external-name: apps"},
		"Adopted":            {claim: Claim{Trusted: true, Adopt: "apps"}},
		"AnotherAdopted":     {claim: Claim{Trusted: true, Adopt: "other"}, err: "has no owner mark"},
		"TheirsNotAdopted":   {claim: Claim{Trusted: true, Adopt: "apps"}, mark: theirs, err: "take-over-from: " + theirs},
		"TheirsObserved":     {claim: Claim{Trusted: true, Adopt: "apps", ReadOnly: true}, mark: theirs},
		"TakenOver":          {claim: Claim{Trusted: true, TakeOver: theirs}, mark: theirs},
		"WrongOwnerNamed":    {claim: Claim{Trusted: true, TakeOver: "prod/team-c/apps"}, mark: theirs, err: "belongs to " + theirs},
		"UntrustedAdopts":    {claim: Claim{Adopt: "apps"}, err: "trustedNamespaces"},
		"UntrustedObserves":  {claim: Claim{Adopt: "apps", ReadOnly: true}, mark: theirs, err: "trustedNamespaces"},
		"UntrustedTakesOver": {claim: Claim{TakeOver: theirs}, mark: theirs, err: "trustedNamespaces"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.claim.Mark = ours
			err := tc.claim.Admit("profile", "apps", tc.mark)
			if (err == nil) != (tc.err == "") || !strings.Contains(fmt.Sprint(err), tc.err) {
				t.Errorf("want the error %q, got %v", tc.err, err)
			}
			if !tc.claim.Trusted && strings.Contains(fmt.Sprint(err), theirs) {
				t.Errorf("a tenant was told of another: %v", err)
			}
		})
	}
}
