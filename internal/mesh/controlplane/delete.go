package controlplane

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
)

// observeDeleted goes by marks and the inventory alone, so it needs no archive and no valid spec.
func (e *external) observeDeleted(ctx context.Context) (managed.ExternalObservation, error) {
	if err := e.survey(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if e.plan = e.world.ReleaseShared(); !e.plan.Empty() {
		return managed.ExternalObservation{ResourceExists: true}, nil
	}
	if !e.mg.Spec.ForProvider.Force {
		proxies, err := e.countProxies(ctx, 0)
		if err != nil {
			return managed.ExternalObservation{}, err
		}
		if e.mg.Status.AtProvider.AttachedProxies = proxies.count; proxies.count > 0 {
			return managed.ExternalObservation{ResourceExists: true}, proxies.wait()
		}
	}
	var wait error
	e.plan.Removals, wait = e.world.Teardown()
	return managed.ExternalObservation{ResourceExists: len(e.plan.Removals) > 0 || wait != nil}, wait
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	err := e.prepare(ctx)
	if err == nil {
		err = e.remove(ctx)
	}
	return managed.ExternalDelete{AdditionalDetails: e.actions()}, err
}
