package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/access"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/pass"
	"github.com/providerappstack/provider-appstack/internal/policy"
)

// withdrawWithin is the poll while credentials are being withdrawn.
const withdrawWithin = 5 * time.Second

// A verdict is the outcome of reviewing a reference across namespaces.
type verdict struct {
	// err is nil if access is granted.
	err error
	// refused is false if the review could not be made.
	refused bool
	// lapsed says that the refusal has outlasted --revocation-delay.
	lapsed bool
	// orphaning says that the resource is deleted, and asks to leave its credentials.
	orphaning bool
}

// review runs as a pass reads mg, so that neither a pause nor a policy evades it.
func review(ctx context.Context, env *Env, mg Managed, target *Target) *verdict {
	if target == nil || target.Object.GetNamespace() == mg.GetNamespace() {
		return nil
	}
	p, m := pass.From(ctx), noteOf(ctx).memory
	p.RecheckWithin(env.Poll)
	request := access.Request{
		ServiceAccount: client.ObjectKey{Namespace: mg.GetNamespace(), Name: target.ServiceAccount},
		Verb:           access.Use,
		Resource:       target.Resource,
		Target:         client.ObjectKeyFromObject(target.Object),
	}
	allowed, err := env.Access.Allowed(ctx, request)
	if err != nil {
		return &verdict{err: err}
	}
	if allowed {
		m.refusedSince, m.withdrawn = time.Time{}, false
		return &verdict{}
	}

	if m.refusedSince.IsZero() {
		m.refusedSince = time.Now()
		// The condition carries the time through a restart. It has whole seconds only.
		if c := mg.GetCondition(v1alpha1.TypeAuthorized); c.Status == corev1.ConditionFalse && c.LastTransitionTime.Add(time.Second).Before(m.refusedSince) {
			m.refusedSince = c.LastTransitionTime.Add(time.Second)
		}
	}
	v := &verdict{err: request.Refusal(), refused: true}
	if env.ObserveOnly {
		return v
	}
	v.err = fault.Invalidf("%w (any credentials are revoked when this has lasted %s)", v.err, env.RevocationDelay)
	deadline := m.refusedSince.Add(env.RevocationDelay)
	v.orphaning = meta.WasDeleted(mg) && !policy.Allows(mg, policy.Delete)
	if v.lapsed = !time.Now().Before(deadline); !v.lapsed {
		p.WakeAt(deadline)
	}
	if v.lapsed || v.orphaning {
		// These keep the runtime from ending the pass early. Neither is saved.
		meta.RemoveAnnotations(mg, meta.AnnotationKeyReconciliationPaused)
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
	}
	return v
}

func (v *verdict) hasLapsed() bool { return v != nil && v.lapsed }

func (v *verdict) failure() error {
	if v == nil {
		return nil
	}
	return v.err
}

// condition returns false if there was no review, or it decided nothing.
func (v *verdict) condition() (xpv2.Condition, bool) {
	c := xpv2.Condition{Type: v1alpha1.TypeAuthorized, Status: corev1.ConditionTrue, Reason: "Granted", LastTransitionTime: metav1.Now()}
	if v != nil && v.refused {
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, "Refused", v.err.Error()
	}
	return c, v != nil && (v.err == nil || v.refused)
}

// enforce acts on a review that granted nothing. It returns nil if the pass may go
// on, which it may only to delete.
func (c *connector[T]) enforce(ctx context.Context, mg T) error {
	n := noteOf(ctx)
	switch v := n.verdict; {
	case v.failure() == nil:
		return nil
	case v.lapsed:
		mg.SetConditions(xpv2.Unavailable())
		if !n.memory.withdrawn && c.despiteRefusal(ctx, mg, Withdrawer[T].Withdraw) {
			n.memory.withdrawn = true
			unbind(mg)
		}
	case v.orphaning && !unbound(mg):
		return fault.Queuedf("waiting for access to return before the credentials are left behind; otherwise they are revoked")
	case !meta.WasDeleted(mg) && !unbound(mg):
		c.despiteRefusal(ctx, mg, Withdrawer[T].EndLeak)
	}
	if meta.WasDeleted(mg) {
		return nil
	}
	return n.verdict.err
}

// despiteRefusal reports whether end succeeded. It skips the checks of other passes,
// which annotations that the referrer writes can fail.
func (c *connector[T]) despiteRefusal(ctx context.Context, mg T, end func(Withdrawer[T], context.Context, T) error) bool {
	cfg, err := c.env.Configs.Through(ctx, mg, c.target(mg).Object, noteOf(ctx).verdict.err)
	if err == nil {
		var inner managed.TypedExternalClient[T]
		inner, err = c.connect(ctx, mg, cfg)
		if w, ok := inner.(Withdrawer[T]); ok && err == nil {
			err = end(w, ctx, mg)
		}
	}
	if fault.Is(err, fault.Waiting) {
		pass.From(ctx).RecheckWithin(withdrawWithin)
	} else if err != nil {
		// Not in a condition, since it may describe the other namespace.
		log.FromContext(ctx).Info("Cannot end the credentials of a resource without access", "cause", err.Error())
	}
	return err == nil
}
