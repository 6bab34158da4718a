package controlplane

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// successorTimeout lets a deletion end even if the next default revision is broken or paused.
const successorTimeout = 30 * time.Second

// observeDeleted uses only the marks and the inventory, so it needs no release and no valid spec.
func (e *external) observeDeleted(ctx context.Context) (lifecycle.Observation, error) {
	if err := e.ReadCluster(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	e.plan.Plan = e.Live.ReleaseShared()
	if !e.plan.Empty() {
		return lifecycle.Observation{ResourceExists: true}, nil
	}
	if !e.Resource.Spec.ForProvider.Force {
		proxies, err := e.attachedProxies(ctx, 0)
		if err != nil {
			return lifecycle.Observation{}, err
		}
		e.Resource.Status.AtProvider.AttachedProxies = proxies.count
		if proxies.count > 0 {
			return lifecycle.Observation{ResourceExists: true, Blocked: proxies.wait()}, nil
		}
		if wait := e.awaitSuccessor(ctx); wait != nil {
			return lifecycle.Observation{ResourceExists: true, Blocked: wait}, nil
		}
	}
	removals, blocked := e.Live.Teardown()
	e.plan.Removals = removals
	return lifecycle.Observation{ResourceExists: len(removals) > 0 || blocked != nil, Blocked: blocked}, nil
}

// awaitSuccessor keeps istiod until its successor injects pods, so that none misses its sidecar.
func (e *external) awaitSuccessor(ctx context.Context) error {
	deadline := e.Resource.GetDeletionTimestamp().Add(successorTimeout)
	if !e.Live.InjectsForSuccessor() || !e.env.Clock.Now().Before(deadline) {
		return nil
	}
	scope.From(ctx).RequeueAt(deadline)
	return fault.Queuedf("waiting for another ControlPlane to take the default revision")
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	err := e.prepare(ctx)
	if err == nil {
		err = e.remove(ctx)
	}
	return managed.ExternalDelete{AdditionalDetails: actions(&e.plan.Plan)}, err
}
