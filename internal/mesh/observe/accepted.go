package observe

import (
	"context"
	"encoding/json"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
)

const (
	// maxAccepted leaves room for kubectl's copy of the spec, within the 256 KiB of all annotations.
	maxAccepted = 96 << 10

	// NotCompared is UpToDate's message while the spec cannot be rendered.
	NotCompared = "the spec cannot be compared until it is rendered"
)

// Accepted returns the last spec that the provider began to apply, or nil. It is kept on the
// resource, because whoever could forge it in the cluster would choose what a repair creates.
func (ob *Observer) Accepted() *v1alpha1.ControlPlaneParameters {
	var p v1alpha1.ControlPlaneParameters
	if json.Unmarshal([]byte(ob.Resource.Annotations[v1alpha1.AnnotationAccepted]), &p) != nil {
		return nil
	}
	return &p
}

// Accept records the current spec, once nothing refuses it.
func (ob *Observer) Accept() {
	ob.recordAccepted()
	// A spec that renders only with tolerance needs the accepted render on each reconcile.
	if ob.Cache.renderings.current.err == nil {
		ob.Cache.renderings.accepted = rendering{}
	}
}

func (ob *Observer) recordAccepted() {
	if policy.ReadOnly(ob.Resource) {
		return
	}
	encoded, err := json.Marshal(ob.Resource.Spec.ForProvider)
	if err != nil || len(encoded) > maxAccepted {
		// An older spec must not be restored in its place.
		meta.RemoveAnnotations(ob.Resource, v1alpha1.AnnotationAccepted)
		return
	}
	meta.AddAnnotations(ob.Resource, map[string]string{v1alpha1.AnnotationAccepted: string(encoded)})
}

// recoverAccepted records the spec of a resource that has no record, if its status shows that the
// spec was applied. An earlier release of the provider kept none, and may have had fewer checks.
func (ob *Observer) recoverAccepted() {
	last := ob.Resource.GetCondition(xpv2.TypeUpToDate)
	underWay := last.Reason == xpv2.UpdateRequested().Reason && last.Message != NotCompared
	applied := last.Status == corev1.ConditionTrue || underWay
	if ob.Accepted() == nil && applied && last.ObservedGeneration == ob.Resource.Generation {
		ob.recordAccepted()
	}
}

// recoverAcceptedFromMarks records the spec of a resource that has no record, if the marks on its
// objects show that the spec was applied. A resource from a backup or from Git has no status to go by.
func (ob *Observer) recoverAcceptedFromMarks(ctx context.Context) error {
	if ob.Accepted() != nil || policy.ReadOnly(ob.Resource) || ob.Offline {
		return nil
	}
	target, _, err := ob.renderRunning(ctx, &ob.Resource.Spec.ForProvider)
	if err != nil {
		// The refusal of the spec says more.
		return nil
	}
	// The reads go by the target, which SetTarget has yet to choose.
	ob.Target = target
	defer func() { ob.Target = nil }()
	if err := ob.ReadCluster(ctx); err != nil {
		return err
	}
	if !ob.Live.RunsOn(ob.Live.KeepHelmGateways(target)) {
		return nil
	}
	ob.recordAccepted()
	// A repair needs the external name, which Git may lack.
	if meta.GetExternalName(ob.Resource) == "" {
		owner.FollowExternalName(ob.Resource, target.Name())
	}
	return nil
}
