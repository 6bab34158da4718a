package instance

import (
	"testing"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
)

func TestOnlyAPlanThatRanIsExempt(t *testing.T) {
	forbidden := &sm.Plan{ID: "id-large", Name: "large", Offering: &sm.Offering{Name: "postgres"}}
	for name, tc := range map[string]struct {
		// runs is the plan that Service Manager shows, whatever the resource's annotation says.
		runs, config string
		allowed      bool
	}{
		"Ran":                {"id-large", "shared", true},
		"ForgedAnnotation":   {"id-small", "shared", false},
		"UnderAnotherConfig": {"id-large", "own", false},
	} {
		mg := &btpv1alpha1.ServiceInstance{}
		mg.Spec.ForProvider.ServicePlanID = forbidden.ID
		want := Desired{Resource: mg, Limits: Limits{Config: tc.config, Plans: []v1alpha1.NamePattern{"postgres/small"}}}
		have := Observed{Object: &sm.Object{Ready: true, PlanID: tc.runs}, Plan: forbidden}
		mg.Status.Exemption = Exemption(want, have)

		want.Limits.Config = "shared"
		have.Object.PlanID = "id-small"
		repair := &Plan{Patch: sm.Patch{PlanID: forbidden.ID}}
		if err := repair.checkPlanChange(want, have); (err == nil) != tc.allowed {
			t.Errorf("%s: got %v, want allowed to be %t", name, err, tc.allowed)
		}
	}
}
