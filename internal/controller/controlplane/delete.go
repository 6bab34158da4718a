package controlplane

import (
	"context"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/fault"
)

// observeDeleted goes by marks and the inventory alone, so it needs no archive and no valid spec.
func (e *external) observeDeleted(ctx context.Context) (managed.ExternalObservation, error) {
	if err := e.survey(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if !e.mg.Spec.ForProvider.Force {
		proxies, err := e.countProxies(ctx, 0)
		if err != nil {
			return managed.ExternalObservation{}, err
		}
		if e.mg.Status.AtProvider.AttachedProxies = proxies.count; proxies.count > 0 {
			count := strconv.Itoa(int(proxies.count))
			if len(proxies.some) > 0 {
				count += " (" + few(proxies.some, int(proxies.count)) + ")"
			}
			return managed.ExternalObservation{ResourceExists: true}, fault.Waitingf(
				"waiting for the attached proxies, of which there are %s; restart their pods under another revision or outside the mesh, or set spec.forProvider.force", count)
		}
	}
	var wait error
	e.plan.Removals, wait = e.world.Teardown()
	return managed.ExternalObservation{ResourceExists: len(e.plan.Removals) > 0 || wait != nil}, wait
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{AdditionalDetails: e.actions()}, e.remove(ctx)
}
