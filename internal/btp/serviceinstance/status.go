package serviceinstance

import (
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// setStatus puts the current instance in the resource's status and annotations.
func (e *external) setStatus() {
	o, plan, mg := e.have.Object, e.have.Plan, e.mg
	status := btpv1alpha1.ServiceInstanceObservation{
		ID:                  o.ID,
		Adoption:            instance.Adoption(e.claim, o),
		Confirmed:           mg.Status.AtProvider.Confirmed,
		Name:                e.have.Confirmed.Name,
		SubaccountID:        o.Subaccount(),
		ServiceOfferingName: plan.Offering.Name,
		ServicePlanName:     plan.Name,
		ServicePlanID:       plan.ID,
		OfferingTags:        slices.Clone(plan.Offering.Tags),
		DashboardURL:        o.DashboardURL,
		Shared:              o.Shared,
		Labels:              payload.Shown(o.Labels),
		Warnings:            e.limits.Warnings(plan),
	}
	if e.claim.ReadOnly && mg.Status.AtProvider.ID == o.ID {
		status.Adoption = mg.Status.AtProvider.Adoption
	}
	if op := o.LastOperation; op != nil {
		status.LastOperation = &btpv1alpha1.Operation{ID: op.ID, Type: strings.ToLower(op.Type), State: strings.ToLower(op.State)}
	}
	mg.Status.AtProvider = status
	mg.SetConditions(readyCondition(o))
	recordInstance(mg, o)
}

// recordInstance sets the annotations by which the resource finds its instance again.
func recordInstance(mg *resource, o *sm.Object) {
	owner.FollowExternalName(mg, o.ID)
	if o.Ready {
		meta.AddAnnotations(mg, map[string]string{btpv1alpha1.AnnotationProvisioned: o.ID})
	}
}

func readyCondition(o *sm.Object) xpv2.Condition {
	switch op := o.LastOperation; {
	case op.Is(sm.Delete) && op.Running():
		return xpv2.Deleting()
	case !o.Ready && o.Busy():
		return xpv2.Creating()
	case !o.Ready:
		return xpv2.Unavailable().WithMessage("the instance's last operation failed")
	case o.Usable != nil && !*o.Usable:
		return xpv2.Unavailable().WithMessage("Service Manager says that the instance is not usable")
	default:
		return xpv2.Available()
	}
}
