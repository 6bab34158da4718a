package controlplane

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// planRepairs lets an observation of a refused spec go on to repair the mesh, from the last spec
// that was accepted. Update then reports the refusal.
func (e *external) planRepairs(ctx context.Context, o lifecycle.Observation) (lifecycle.Observation, error) {
	if !policy.Allows(e.Resource, policy.Update) {
		return o, nil
	}
	target, _, err := e.RenderAccepted(ctx)
	if err != nil || target.Name() != meta.GetExternalName(e.Resource) {
		return o, nil //nolint:nilerr // The refusal of the current spec says more.
	}
	e.Target = target
	if err := e.decide(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	e.plan = e.plan.Repairs()
	if e.plan.Action != install.Update || e.checkBackoff(ctx) != nil {
		return o, nil //nolint:nilerr // Likewise, and the backoff has asked for a requeue.
	}
	e.refusal = o.Blocked
	o.Blocked = nil
	o.ResourceUpToDate = false
	return o, nil
}

// withRepairError keeps a refusal in Synced during a repair, and adds the repair's failure.
func withRepairError(refusal, repairErr error) error {
	if repairErr == nil || fault.Is(repairErr, fault.Waiting) {
		return refusal
	}
	return fmt.Errorf("%w; and the mesh cannot be repaired: %w", refusal, repairErr)
}
