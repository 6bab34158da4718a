package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// authorize decides whether the resource may use its target, if that is in another namespace.
func (r *Reconciler[T, S]) authorize(ctx context.Context, rec *reconciliation) access.Decision {
	mg, state := rec.mg, rec.state
	target := r.target(r.typed(rec))
	if target == nil {
		return access.Decision{}
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	poll := min(r.env.Poll, r.env.PollOf(mg))
	var maxAge time.Duration
	if rec.atRest {
		// With half a poll, consumers whose polls are apart come to share one review. None goes by an answer twice.
		maxAge = min(poll/2, rec.now().Sub(state.lastReview))
	}
	review := r.env.Access.ReviewSharing(ctx, mg.GetNamespace(), target, maxAge)
	rec.review = &review
	state.lastReview = rec.now()
	if review.CrossesNamespaces {
		// Nothing watches RBAC, so the review is repeated on every poll.
		scope.From(ctx).RequeueAfter(r.env.Poll)
	}
	if !review.SharedFrom.IsZero() {
		// The age of a shared grant must not delay the news that it is withdrawn.
		scope.From(ctx).RequeueAt(review.SharedFrom.Add(poll))
	}

	authorized := mg.GetCondition(v1alpha1.TypeAuthorized)
	switch {
	case review.Denial != nil && state.deniedSince.IsZero():
		state.deniedSince = startOfDenial(authorized, rec.now())
	case review.Denial == nil && review.Err == nil:
		state.deniedSince = time.Time{}
		state.revokedAll = false
		if !review.CrossesNamespaces && authorized.Status != corev1.ConditionFalse {
			return access.Decision{}
		}
	}

	switch {
	case review.Denial != nil:
		knewNamespace := authorized.Status == corev1.ConditionTrue || authorized.Reason == access.ReasonNamespaceDeleted || hasCredential(mg)
		r.env.Access.ExplainDenial(ctx, &review, knewNamespace)
	case review.CrossesNamespaces && r.isDeleted(ctx, target):
		r.env.Access.ExplainGrant(ctx, &review, target.Object.GetNamespace())
	}

	decision := access.Decide(review, access.Consumer{
		DeniedSince: state.deniedSince,
		GracePeriod: r.env.RevocationDelay,
		Deleted:     meta.WasDeleted(mg),
		MayDelete:   policy.Allows(mg, policy.Delete),
		ObserveOnly: r.env.ObserveOnly,
	}, rec.now())
	scope.From(ctx).RequeueAt(decision.RequeueAt)
	return decision
}

// confirmAccess returns a wait if the review went by a shared grant that no longer holds.
// The next reconcile then has a review of its own, and reports that.
func (rec *reconciliation) confirmAccess(ctx context.Context) error {
	if rec.review == nil || rec.env.Access.Confirm(ctx, rec.review) {
		return nil
	}
	scope.From(ctx).RequeueAfter(time.Millisecond)
	return fault.Waitingf("waiting for access to be reviewed again")
}

// isDeleted reports whether the target is one of our resources, and is being deleted or is gone.
func (r *Reconciler[T, S]) isDeleted(ctx context.Context, target *access.Target) bool {
	if target.Object == nil {
		return false
	}
	cached, ok := target.Object.DeepCopyObject().(client.Object)
	if !ok {
		return false
	}
	err := r.client.Get(ctx, client.ObjectKeyFromObject(cached), cached, client.UnsafeDisableDeepCopy)
	return kerrors.IsNotFound(err) || (err == nil && meta.WasDeleted(cached))
}

// target returns nil for a kind that has no targets, and for a resource that names none yet.
func (r *Reconciler[T, S]) target(mg T) *access.Target {
	if r.kind.Target == nil {
		return nil
	}
	return r.kind.Target(r.env, mg)
}

// startOfDenial takes the time from the Authorized condition, so that a restart does not extend the grace period.
func startOfDenial(authorized xpv2.Condition, now time.Time) time.Time {
	// The condition's time is rounded down to a second.
	recorded := authorized.LastTransitionTime.Add(time.Second)
	if authorized.Status == corev1.ConditionFalse && recorded.Before(now) {
		return recorded
	}
	return now
}
