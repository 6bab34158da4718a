package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/clients/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/owner"
)

// show makes the resource stand for the current instance.
func (e *external) show(plan *sm.Plan) {
	o, mg := e.current, e.mg
	shown := btpv1alpha1.ServiceInstanceObservation{
		ID:                  o.ID,
		Name:                o.Name,
		SubaccountID:        o.Subaccount(),
		ServiceOfferingName: plan.Offering.Name,
		ServicePlanName:     plan.Name,
		ServicePlanID:       plan.ID,
		OfferingTags:        slices.Clone(plan.Offering.Tags),
		DashboardURL:        o.DashboardURL,
		Shared:              o.Shared,
		Labels:              btp.Shown(o.Labels),
	}
	if op := o.LastOperation; op != nil {
		shown.LastOperation = &btpv1alpha1.Operation{ID: op.ID, Type: strings.ToLower(op.Type), State: strings.ToLower(op.State)}
	}
	mg.Status.AtProvider = shown
	mg.SetConditions(readiness(o))
	owner.FollowExternalName(mg, o.ID)
	if o.Ready {
		meta.AddAnnotations(mg, map[string]string{btpv1alpha1.AnnotationProvisioned: o.ID})
	}
}

func readiness(o *sm.Object) xpv2.Condition {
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

// awaitBindings returns a wait that names the instance's bindings, if it has any.
// It asks Service Manager, so a ServiceBinding that was never bound holds nothing up.
func (e *external) awaitBindings(ctx context.Context) error {
	bindings, total, err := e.client.BindingsOf(ctx, e.current.ID)
	if len(bindings) == 0 {
		return err
	}
	var names []string
	for _, b := range bindings {
		name := fmt.Sprintf("%q (made elsewhere)", b.Name)
		if _, resource, marked := strings.Cut(cmp.Or(b.Labels[sm.LabelOwner]...), "/"); marked {
			name = "ServiceBinding " + resource
		}
		names = append(names, name)
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); total > len(bindings) {
		names = append(names, "and more")
	}
	return fault.Waitingf("waiting for the instance's bindings to be deleted: %s", strings.Join(names, ", "))
}
