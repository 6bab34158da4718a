package serviceinstance

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// find is findOwned within the config's limits. It fails if the resource would adopt an instance
// whose plan is not allowed. Such an instance was never the resource's, so a deletion leaves it.
func (e *external) find(ctx context.Context) ([]*sm.Object, error) {
	found, err := e.findOwned(ctx)
	if err != nil || e.limits.Plans == nil {
		return found, err
	}
	var allowed []*sm.Object
	for _, o := range found {
		switch err := e.checkAdoption(ctx, o); {
		case err == nil:
			allowed = append(allowed, o)
		case !meta.WasDeleted(e.mg) || !fault.Is(err, fault.Invalid):
			return nil, err
		}
	}
	return allowed, nil
}

func (e *external) checkAdoption(ctx context.Context, o *sm.Object) error {
	if e.claim.Holds(e.mg, o.Mark(e.claim), o.ID == e.mg.Status.AtProvider.ID) {
		return nil
	}
	plan, err := e.client.Plan(ctx, sm.PlanQuery{PlanID: cmp.Or(o.PlanID, drift.None), DataCenter: e.mg.Spec.ForProvider.DataCenter})
	switch {
	case fault.Is(err, fault.Invalid) && !fault.IsAboutCredentials(err):
		plan = &sm.Plan{ID: o.PlanID, Offering: payload.OfferingOf(o.Labels)}
	case err != nil:
		return err
	}
	return e.limits.Check(plan, e.mg.Status.Exemption)
}
