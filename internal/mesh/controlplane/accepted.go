package controlplane

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

const (
	// maxAccepted leaves room for kubectl's copy of the spec, within the 256 KiB of all annotations.
	maxAccepted = 96 << 10

	notCompared = "the spec cannot be compared until it is rendered"
)

// accepted returns the last spec that the provider began to apply, or nil. It is kept on the
// resource, because whoever could forge it in the cluster would choose what a repair creates.
func (e *external) accepted() *v1alpha1.ControlPlaneParameters {
	var p v1alpha1.ControlPlaneParameters
	if json.Unmarshal([]byte(e.mg.Annotations[v1alpha1.AnnotationAccepted]), &p) != nil {
		return nil
	}
	return &p
}

// accept records the current spec, once nothing refuses it.
func (e *external) accept() {
	e.recordAccepted()
	// A spec that renders only with tolerance needs the accepted render on each reconcile.
	if e.state.renderings.current.err == nil {
		e.state.renderings.accepted = rendering{}
	}
}

func (e *external) recordAccepted() {
	if policy.ReadOnly(e.mg) {
		return
	}
	encoded, err := json.Marshal(e.mg.Spec.ForProvider)
	if err != nil || len(encoded) > maxAccepted {
		// An older spec must not be restored in its place.
		meta.RemoveAnnotations(e.mg, v1alpha1.AnnotationAccepted)
		return
	}
	meta.AddAnnotations(e.mg, map[string]string{v1alpha1.AnnotationAccepted: string(encoded)})
}

// recoverAccepted records the spec of a resource that has no record, if its status shows that the
// spec was applied. An earlier release of the provider kept none, and may have had fewer checks.
func (e *external) recoverAccepted() {
	last := e.mg.GetCondition(xpv2.TypeUpToDate)
	underWay := last.Reason == xpv2.UpdateRequested().Reason && last.Message != notCompared
	applied := last.Status == corev1.ConditionTrue || underWay
	if e.accepted() == nil && applied && last.ObservedGeneration == e.mg.Generation {
		e.recordAccepted()
	}
}

// recoverAcceptedFromMarks records the spec of a resource that has no record, if the marks on its
// objects show that the spec was applied. A resource from a backup or from Git has no status to go by.
func (e *external) recoverAcceptedFromMarks(ctx context.Context) error {
	if e.accepted() != nil || policy.ReadOnly(e.mg) {
		return nil
	}
	target, _, err := e.renderRunning(ctx, &e.mg.Spec.ForProvider)
	if err != nil {
		// The refusal of the spec says more.
		return nil
	}
	// The reads go by the target, which Observe has yet to choose.
	e.target = target
	defer func() { e.target = nil }()
	if err := e.readCluster(ctx); err != nil {
		return err
	}
	if !e.live.RunsOn(e.live.KeepHelmGateways(target)) {
		return nil
	}
	e.recordAccepted()
	// A repair needs the external name, which Git may lack.
	if meta.GetExternalName(e.mg) == "" {
		owner.FollowExternalName(e.mg, target.Name())
	}
	return nil
}

// planRepairs lets an observation of a refused spec go on to repair the mesh, from the last spec
// that was accepted. Update then reports the refusal.
func (e *external) planRepairs(ctx context.Context, o lifecycle.Observation) (lifecycle.Observation, error) {
	if !policy.Allows(e.mg, policy.Update) {
		return o, nil
	}
	target, _, err := e.renderAccepted(ctx)
	if err != nil || target.Name() != meta.GetExternalName(e.mg) {
		return o, nil //nolint:nilerr // The refusal of the current spec says more.
	}
	e.target = target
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
