package profile

import (
	"strconv"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestNewDesired(t *testing.T) {
	type spec = eksv1alpha1.FargateProfileParameters
	type result struct {
		Name           string
		Named, Replace bool
		Team           string
		Fault          fault.Class
	}
	const generated = "team-a-apps-ed37da2c"
	mostTags := v1alpha1.AWSTags{}
	for i := range MaxTags {
		mostTags[strconv.Itoa(i)] = ""
	}
	replace := spec{ClusterName: "c", OnImmutableChange: eksv1alpha1.ImmutableChangeReplace}

	cases := map[string]struct {
		spec     spec
		adopt    string
		noDelete bool
		want     result
	}{
		"Defaults":            {spec: spec{ClusterName: "c"}, want: result{Name: generated, Team: "default"}},
		"Named":               {spec: spec{ClusterName: "c", Name: "n"}, want: result{Name: "n", Named: true, Team: "default"}},
		"Adopted":             {spec: spec{ClusterName: "c"}, adopt: "n", want: result{Name: "n", Named: true, Team: "default"}},
		"AdoptedSuccessor":    {spec: spec{ClusterName: "c", Name: "n"}, adopt: "n-0123abcd", want: result{Name: "n", Named: true, Team: "default"}},
		"TagOverridesDefault": {spec: spec{ClusterName: "c", Tags: v1alpha1.AWSTags{"team": "a"}}, want: result{Name: generated, Team: "a"}},
		"Replace":             {spec: replace, want: result{Name: generated, Replace: true, Team: "default"}},
		"ReplaceNeedsDelete":  {spec: replace, noDelete: true, want: result{Name: generated, Team: "default"}},
		"NoCluster":           {want: result{Name: generated, Team: "default", Fault: fault.Waiting}},
		"IllegalExternalName": {spec: spec{ClusterName: "c"}, adopt: "c:n", want: result{Name: "c:n", Named: true, Team: "default", Fault: fault.Invalid}},
		"NamesDisagree":       {spec: spec{ClusterName: "c", Name: "n"}, adopt: "m", want: result{Name: "n", Named: true, Team: "default", Fault: fault.Invalid}},
		"DefaultTagsCount":    {spec: spec{ClusterName: "c", Tags: mostTags}, want: result{Name: generated, Team: "default", Fault: fault.Invalid}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			mg := &eksv1alpha1.FargateProfile{}
			mg.SetNamespace("team-a")
			mg.SetName("apps")
			mg.Spec.ForProvider = tc.spec
			mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
			if tc.noDelete {
				mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate})
			}
			d, err := NewDesired(mg, owner.Claim{Adopt: tc.adopt}, v1alpha1.AWSTags{"team": "default"})
			got := result{Name: d.Name, Named: d.Named, Replace: d.Replace, Team: d.Tags["team"], Fault: fault.Of(err).Class}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("NewDesired (-want +got):\n%s", diff)
			}
		})
	}
}
