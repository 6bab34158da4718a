package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/access"
	"github.com/providerappstack/provider-appstack/internal/config"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/pass"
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
	switch deadline := m.refusedSince.Add(env.RevocationDelay); {
	case env.ObserveOnly:
	case time.Now().Before(deadline):
		p.WakeAt(deadline)
	default:
		v.lapsed = true
		// For this pass only; neither change is saved.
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

// withdraw ends the credentials of a resource whose access has lapsed. It skips
// the checks of other passes, which annotations that the referrer writes can fail.
func (c *connector[T]) withdraw(ctx context.Context, mg T) error {
	n := noteOf(ctx)
	mg.SetConditions(xpv2.Unavailable())
	if n.memory.withdrawn {
		return n.verdict.err
	}
	cfg, err := c.env.Configs.Through(ctx, mg, c.target(mg).Object, n.verdict.err)
	if err == nil {
		err = c.withdrawWith(ctx, mg, cfg)
	}
	if n.memory.withdrawn = err == nil; err != nil {
		// Not in a condition, since it may describe the other namespace.
		log.FromContext(ctx).V(1).Info("The credentials are not withdrawn yet", "cause", err.Error())
		if fault.Is(err, fault.Waiting) {
			pass.From(ctx).RecheckWithin(withdrawWithin)
		}
	}
	return n.verdict.err
}

func (c *connector[T]) withdrawWith(ctx context.Context, mg T, cfg *config.Config) error {
	inner, err := c.connect(ctx, mg, cfg)
	if w, ok := inner.(Withdrawer[T]); ok && err == nil {
		return w.Withdraw(ctx, mg)
	}
	return err
}
