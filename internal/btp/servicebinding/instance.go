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
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A boundInstance is what a binding is bound to.
type boundInstance struct {
	resource *btpv1alpha1.ServiceInstance
	object   *sm.Object
}

// awaitInstance returns a wait that needs no polling, because the ServiceInstance is watched.
func awaitInstance(key client.ObjectKey, state string) error {
	return fault.Queuedf("waiting for %s %s to %s", btpv1alpha1.ServiceInstanceKind, key, state)
}

// findInstance checks with Service Manager that the instance in the ServiceInstance's status
// belongs to that resource, because a tenant can write a status.
func (i *issuer) findInstance(ctx context.Context) (*boundInstance, error) {
	key := btp.InstanceKey(i.mg)
	si, exists := i.cfg.Target.(*btpv1alpha1.ServiceInstance)
	if !exists {
		return nil, fault.MissingTarget(awaitInstance(key, "exist"))
	}
	id := si.Status.AtProvider.ID
	provisioned := si.Annotations[btpv1alpha1.AnnotationProvisioned] == id || lifecycle.IsReady(si)
	if id == "" || !provisioned {
		return nil, awaitInstance(key, "be Ready")
	}

	claim := i.cfg.TargetClaim()
	// A request to reconcile the binding does not force a new read of its instance.
	fresh := sm.Freshness{Poll: cmp.Or(i.maxAge, time.Minute)}
	owned, err := i.client.Instances.Owned(ctx, claim, fresh)
	if err != nil {
		return nil, err
	}
	owned = slices.DeleteFunc(owned, func(o *sm.Object) bool { return o.ID != id })
	o := cmp.Or(owned...)
	if o == nil {
		o, err = i.client.Instances.Get(ctx, id, fresh)
	}
	switch {
	case err != nil:
		return nil, err
	case o == nil || instance.CheckOwnership(claim, si, btp.ClusterID(i.cfg), o) != nil:
		return nil, awaitInstance(key, "be Ready")
	case claim.Foreign(o.Mark(claim)):
		// An observer may read another owner's instance, but must not get its credentials.
		return nil, fault.Invalidf("%s %q only observes an instance that another resource owns; bind to that resource instead", btpv1alpha1.ServiceInstanceKind, si.Name)
	default:
		return &boundInstance{resource: si, object: o}, nil
	}
}

// readInstanceSecrets returns the secrets among the instance's parameters, which its broker knows
// too. It reports false if the broker may have others.
func readInstanceSecrets(ctx context.Context, env *lifecycle.Env, cfg *config.Config) (secrets []string, complete bool) {
	si, exists := cfg.Target.(*btpv1alpha1.ServiceInstance)
	if !exists {
		return nil, false
	}
	parameters, err := payload.ReadParameters(si.Spec.ForProvider.BrokerInput, env.Secrets.In(ctx, si.Namespace))
	applied := si.GetCondition(xpv2.TypeUpToDate).Status == corev1.ConditionTrue
	return parameters.Secrets, err == nil && (applied || len(parameters.Secrets) == 0)
}

// checkBindable returns why the instance takes no new binding now, or nil. While it is being
// deleted, only a resource that has a binding already may rotate that.
func (b *boundInstance) checkBindable(hasBindings bool) error {
	key, deleted := client.ObjectKeyFromObject(b.resource), meta.WasDeleted(b.resource)
	switch {
	case deleted && !hasBindings:
		return awaitInstance(key, "be made again, since it is being deleted")
	case !deleted && !lifecycle.IsReady(b.resource):
		return awaitInstance(key, "be Ready")
	case !b.object.Ready:
		// This wait is polled. Another shard may have seen the instance ready first, so no event would follow.
		return fault.Waitingf("%w", awaitInstance(key, "be Ready"))
	default:
		return nil
	}
}

// revision changes when an update of the plan or the parameters has succeeded. It is empty until then.
func (b *boundInstance) revision() string {
	op := b.object.LastOperation
	unconfirmed := b.object.PlanID != b.resource.Status.AtProvider.ServicePlanID
	if op.Running() || op.Failed() || unconfirmed {
		return ""
	}
	return owner.Hash(b.object.PlanID, payload.ParametersOf(b.object.Labels))
}

// templateData returns what a binding's Secret may say about the instance.
func (b *boundInstance) templateData(nameFrom btpv1alpha1.InstanceNameSource) payload.Instance {
	data := payload.InstanceOf(b.resource, nameFrom)
	data.Name = cmp.Or(data.Name, b.object.Name)
	return data
}

func (i *issuer) Account(context.Context) (string, error) { return i.client.Login(), nil }

// Recognizes reports whether the binding's instance has moved to this login, or the login sees the binding.
func (i *issuer) Recognizes(ctx context.Context) (bool, error) {
	status, externalName := i.mg.Status.AtProvider, meta.GetExternalName(i.mg)
	if si, exists := i.cfg.Target.(*btpv1alpha1.ServiceInstance); exists {
		moved := si.Annotations[v1alpha1.AnnotationAccount] == i.client.Login()
		sameInstance := status.InstanceID == si.Status.AtProvider.ID
		neverBound := status.InstanceID == "" && externalName == ""
		if moved && (sameInstance || neverBound) {
			return true, nil
		}
	}
	o, err := i.bindings.Get(ctx, cmp.Or(status.ID, externalName), sm.Freshness{Poll: i.maxAge})
	if o != nil || err != nil {
		return o != nil, err
	}
	// A consumer can remove the external name, but the status still shows that a create was accepted.
	if status.ID != "" && externalName == "" {
		return false, nil
	}
	return i.bindings.MayChangeLogin(ctx)
}
