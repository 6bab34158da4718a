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
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const maxNamed = 8

// show makes the resource stand for the current instance.
func (e *external) show(plan *sm.Plan) {
	o, mg := e.current, e.mg
	shown := btpv1alpha1.ServiceInstanceObservation{
		ID:                  o.ID,
		Adoption:            instance.Adoption(e.claim, o),
		Confirmed:           mg.Status.AtProvider.Confirmed,
		Name:                e.confirmed.Name,
		SubaccountID:        o.Subaccount(),
		ServiceOfferingName: plan.Offering.Name,
		ServicePlanName:     plan.Name,
		ServicePlanID:       plan.ID,
		OfferingTags:        slices.Clone(plan.Offering.Tags),
		DashboardURL:        o.DashboardURL,
		Shared:              o.Shared,
		Labels:              payload.Shown(o.Labels),
	}
	if e.claim.ReadOnly && mg.Status.AtProvider.ID == o.ID {
		shown.Adoption = mg.Status.AtProvider.Adoption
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
	bindings, err := e.client.BindingsOf(ctx, e.current.ID, e.claim.Mark, e.fresh, &e.state.serviceManager)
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
func (e *external) failure() string {
	op, reason := e.current.LastOperation, sm.Withheld
	if e.confirmed.MayQuoteBroker(e.current, e.parameters) {
		reason = op.Reason(e.parameters.Secrets)
	}
	return fmt.Sprintf("Service Manager could not %s the instance: %s", strings.ToLower(op.Type), reason)
}

// retriedFailure is the error for a failed last operation that will be tried again.
func (e *external) retriedFailure() error {
	return fault.WithCorrelationID(fault.Retriedf("%s", e.failure()), e.current.LastOperation.Correlation())
}

// clearingFailure is the error while a try is due, and Service Manager's own retries hold it up.
func (e *external) clearingFailure() error {
	err := fault.Retriedf("%s (it is itself asking the broker to delete it)", e.failure())
	return fault.WithCorrelationID(err, e.current.LastOperation.Correlation())
}
