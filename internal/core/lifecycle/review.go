package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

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
	// granted are the links into other namespaces that were reviewed and allowed.
	granted []Link
	// lingering is the refusal of a lingering link, and lapsing says that half its time is up.
	lingering error
	lapsing   bool
}

// Lapsing reports whether a lingering link is about to cost the resource all that it has
// made, unless it first does away with what needs that link.
func Lapsing(ctx context.Context) bool {
	v := noteOf(ctx).verdict
	return v != nil && v.lapsing
}

// Granted reports whether this pass's review covers a link. A kind that follows a chain
// asks, since the chain may have changed after the review read it.
func Granted(ctx context.Context, mg Managed, link Link) bool {
	v := noteOf(ctx).verdict
	return link.Key.Namespace == mg.GetNamespace() || v != nil && slices.Contains(v.granted, link)
}

// A reviewer goes through the links of one resource.
type reviewer struct {
	env            *Env
	serviceAccount client.ObjectKey

	// crossed says that a link leads into another namespace.
	crossed bool
	granted []Link
	// refused is the first link that was, or else the first lingering one.
	refused *Link
}

func (r *reviewer) request(link Link) access.Request {
	return access.Request{ServiceAccount: r.serviceAccount, Verb: link.Verb, Resource: link.Resource, Target: link.Key}
}

func (r *reviewer) stopped() bool { return r.refused != nil && !r.refused.Lingering }

func (r *reviewer) check(ctx context.Context, links []Link) error {
	for _, link := range links {
		right := Link{Verb: link.Verb, Resource: link.Resource, Key: link.Key}
		if r.stopped() || link.Key.Namespace == r.serviceAccount.Namespace || slices.Contains(r.granted, right) {
			continue
		}
		r.crossed = true
		switch allowed, err := r.env.Access.Allowed(ctx, r.request(link)); {
		case err != nil:
			return err
		case allowed:
			r.granted = append(r.granted, right)
		case r.refused == nil || !link.Lingering:
			r.refused = &link
		}
	}
	return nil
}

// review runs as a pass reads mg, so that neither a pause nor a policy evades it.
func review(ctx context.Context, env *Env, mg Managed, target *Target) *verdict {
	if target == nil {
		return nil
	}
	r := &reviewer{env: env, serviceAccount: client.ObjectKey{Namespace: mg.GetNamespace(), Name: target.ServiceAccount}}
	err := r.check(ctx, target.Links)
	if err == nil && !r.stopped() && target.Chain != nil {
		var chain []Link
		if chain, err = target.Chain(ctx, env); err == nil {
			err = r.check(ctx, chain)
		}
	}
	p, m := scope.From(ctx), noteOf(ctx).memory
	if r.crossed {
		p.RecheckWithin(env.Poll)
	}
	switch {
	case r.refused != nil:
		return r.refuse(ctx, mg, err)
	case err != nil:
		return &verdict{err: err}
	}
	m.refusedSince, m.withdrawn = time.Time{}, false
	if !r.crossed && mg.GetCondition(v1alpha1.TypeAuthorized).Status != corev1.ConditionFalse {
		return nil
	}
	return &verdict{granted: r.granted}
}

// refuse times a refusal. unreviewed is what kept other links from being reviewed.
func (r *reviewer) refuse(ctx context.Context, mg Managed, unreviewed error) *verdict {
	env, p, m := r.env, scope.From(ctx), noteOf(ctx).memory
	if m.refusedSince.IsZero() {
		m.refusedSince = time.Now()
		// The condition carries the time through a restart. It has whole seconds only.
		if c := mg.GetCondition(v1alpha1.TypeAuthorized); c.Status == corev1.ConditionFalse && c.LastTransitionTime.Add(time.Second).Before(m.refusedSince) {
			m.refusedSince = c.LastTransitionTime.Add(time.Second)
		}
	}
	deadline := m.refusedSince.Add(env.RevocationDelay)
	lapsed := !time.Now().Before(deadline) && !env.ObserveOnly
	if time.Now().Before(deadline) {
		p.WakeAt(deadline)
	}
	if r.refused.Lingering && !lapsed && !meta.WasDeleted(mg) {
		half := m.refusedSince.Add(env.RevocationDelay / 2)
		v := &verdict{err: unreviewed, granted: r.granted, lingering: r.request(*r.refused).Refusal(), lapsing: !time.Now().Before(half)}
		if !v.lapsing {
			p.WakeAt(half)
		}
		return v
	}
	v := &verdict{err: r.request(*r.refused).Refusal(), refused: true, lapsed: lapsed}
	if env.ObserveOnly {
		return v
	}
	v.err = fault.Invalidf("%w (any credentials are revoked when this has lasted %s)", v.err, env.RevocationDelay)
	v.orphaning = meta.WasDeleted(mg) && !policy.Allows(mg, policy.Delete)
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
	if v != nil && v.lingering != nil {
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, "Lingering", "an earlier credential is about to be revoked: "+v.lingering.Error()
	}
	return c, v != nil && (v.err == nil || v.refused || v.lingering != nil)
}
