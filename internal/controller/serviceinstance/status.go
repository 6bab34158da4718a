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

const (
	maxNamed = 8
	retried  = "this is tried again, less and less often"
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
	bindings, err := e.client.BindingsOf(ctx, e.current.ID, e.claim.Mark, e.fresh)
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
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > maxNamed {
		names = append(names[:maxNamed], "and more")
	}
	return fault.Waitingf("waiting for the instance's bindings to be deleted: %s", strings.Join(names, ", "))
}

// failure words the failed last operation. It quotes the broker only if that had the
// current parameters, whose secrets can be taken out.
func (e *external) failure(remedy string) error {
	op, reason, want := e.current.LastOperation, sm.Withheld, e.parameters.Digest()
	sent := e.mg.Annotations[btpv1alpha1.AnnotationUnconfirmed]
	if sent == "" || sent == noParameters {
		sent = tag(btp.ParametersOf(e.current.Labels))
	}
	if sent == tag(want) || sent == tag("") {
		reason = op.Reason(e.parameters.Secrets)
	}
	return fault.Invalidf("Service Manager could not %s the instance: %s; %s", strings.ToLower(op.Type), reason, remedy)
}
