package controlplane

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

// observeDeleted goes by marks and the inventory alone, so it needs no archive and no valid spec.
func (e *external) observeDeleted(ctx context.Context) (lifecycle.Observation, error) {
	if err := e.survey(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if e.plan = e.world.ReleaseShared(); !e.plan.Empty() {
		return lifecycle.Observation{ResourceExists: true}, nil
	}
	if !e.mg.Spec.ForProvider.Force {
		proxies, err := e.countProxies(ctx, 0)
		if err != nil {
			return lifecycle.Observation{}, err
		}
		if e.mg.Status.AtProvider.AttachedProxies = proxies.count; proxies.count > 0 {
			return lifecycle.Observation{ResourceExists: true}, proxies.wait()
		}
	}
	var wait error
	e.plan.Removals, wait = e.world.Teardown()
	return lifecycle.Observation{ResourceExists: len(e.plan.Removals) > 0 || wait != nil}, wait
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	err := e.prepare(ctx)
	if err == nil {
		err = e.remove(ctx)
	}
	return managed.ExternalDelete{AdditionalDetails: e.actions()}, err
}
