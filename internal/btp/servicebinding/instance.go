package servicebinding

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A boundInstance is what a binding is bound to.
type boundInstance struct {
	resource *btpv1alpha1.ServiceInstance
	object   *sm.Object
}

// waitFor is woken, since the instance is watched.
func (i *issuer) waitFor(state string) error {
	return fault.Queuedf("waiting for %s %s to %s", btpv1alpha1.ServiceInstanceKind, client.ObjectKeyFromObject(target(nil, i.mg).Object), state)
}

// findInstance believes the ServiceInstance's status only as far as Service Manager
// shows that the instance is that resource's, since a tenant can write a status.
func (i *issuer) findInstance(ctx context.Context) (*boundInstance, error) {
	si, exists := i.cfg.Target.(*btpv1alpha1.ServiceInstance)
	if !exists {
		return nil, i.waitFor("exist")
	}
	id, claim := si.Status.AtProvider.ID, i.cfg.TargetClaim()
	// A request to reconcile the binding is not one for its instance.
	fresh := sm.Freshness{Poll: cmp.Or(i.poll, time.Minute)}
	if id == "" || si.Annotations[btpv1alpha1.AnnotationProvisioned] != id && si.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
		return nil, i.waitFor("be Ready")
	}
	owned, err := i.client.Instances.Owned(ctx, claim, fresh)
	if err != nil {
		return nil, err
	}
	o := cmp.Or(slices.DeleteFunc(owned, func(o *sm.Object) bool { return o.ID != id })...)
	if o == nil {
		if o, err = i.client.Instances.Get(ctx, id, fresh); err != nil {
			return nil, err
		}
	}
	if o == nil || instance.CheckOwnership(claim, si, btp.ClusterID(i.cfg), o) != nil {
		return nil, i.waitFor("be Ready")
	}
	// An observer may look at another owner's instance, and must not get its credentials.
	if claim.Foreign(o.Mark(claim)) {
		return nil, fault.Invalidf("%s %q only observes an instance that another resource owns; bind to that resource instead", btpv1alpha1.ServiceInstanceKind, si.Name)
	}
	return &boundInstance{resource: si, object: o}, nil
}

// admitBinding returns why the instance takes no new binding now, if it takes none.
func (i *issuer) admitBinding() error {
	switch si := i.instance.resource; {
	case meta.WasDeleted(si) && len(i.objects) == 0:
		return i.waitFor("be made again, since it is being deleted")
	case !meta.WasDeleted(si) && si.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue:
		return i.waitFor("be Ready")
	case !i.instance.object.Ready:
		// Polled, since another shard may have seen it ready first, and no event would follow.
		return fault.Waitingf("%w", i.waitFor("be Ready"))
	default:
		return nil
	}
}

// revision changes when an update of the plan or the parameters has succeeded.
func (in *boundInstance) revision() string {
	op := in.object.LastOperation
	unconfirmed := in.object.PlanID != in.resource.Status.AtProvider.ServicePlanID
	if op.Running() || op.Failed() || unconfirmed {
		return ""
	}
	return owner.Hash(in.object.PlanID, payload.ParametersOf(in.object.Labels))
}

func (in *boundInstance) about(nameFrom btpv1alpha1.InstanceNameSource) payload.Instance {
	spec, status := in.resource.Spec.ForProvider, in.resource.Status.AtProvider
	about := payload.Instance{
		Name:     cmp.Or(status.Name, in.object.Name),
		ID:       in.object.ID,
		Offering: cmp.Or(status.ServiceOfferingName, spec.ServiceOfferingName),
		Plan:     cmp.Or(status.ServicePlanName, spec.ServicePlanName),
		Tags:     slices.Concat(status.OfferingTags, spec.CustomTags),
	}
	if nameFrom == btpv1alpha1.InstanceNameMetadata {
		about.Name = in.resource.Name
	}
	return about
}

func (i *issuer) Account(context.Context) (string, error) { return i.client.Login(), nil }

// Recognizes holds if the binding is in sight, or its instance has moved to this login.
func (i *issuer) Recognizes(ctx context.Context) (bool, error) {
	if si, exists := i.cfg.Target.(*btpv1alpha1.ServiceInstance); exists && si.Annotations[v1alpha1.AnnotationAccount] == i.client.Login() {
		if bound := i.mg.Status.AtProvider.InstanceID; bound == si.Status.AtProvider.ID || bound == "" && meta.GetExternalName(i.mg) == "" {
			return true, nil
		}
	}
	o, err := i.client.Bindings.Get(ctx, cmp.Or(i.mg.Status.AtProvider.ID, meta.GetExternalName(i.mg)), sm.Freshness{Poll: i.poll})
	return o != nil, err
}
