package controlplane

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

// observeDeleted uses only the marks and the inventory, so it needs no release and no valid spec.
func (e *external) observeDeleted(ctx context.Context) (lifecycle.Observation, error) {
	if err := e.readCluster(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	e.plan.Plan = e.live.ReleaseShared()
	if !e.plan.Empty() {
		return lifecycle.Observation{ResourceExists: true}, nil
	}
	if !e.mg.Spec.ForProvider.Force {
		proxies, err := e.attachedProxies(ctx, 0)
		if err != nil {
			return lifecycle.Observation{}, err
		}
		e.mg.Status.AtProvider.AttachedProxies = proxies.count
		if proxies.count > 0 {
			return lifecycle.Observation{ResourceExists: true, Blocked: proxies.wait()}, nil
		}
	}
	removals, blocked := e.live.Teardown()
	e.plan.Removals = removals
	return lifecycle.Observation{ResourceExists: len(removals) > 0 || blocked != nil, Blocked: blocked}, nil
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	err := e.prepare(ctx)
	if err == nil {
		err = e.remove(ctx)
	}
	return managed.ExternalDelete{AdditionalDetails: actions(&e.plan.Plan)}, err
}
