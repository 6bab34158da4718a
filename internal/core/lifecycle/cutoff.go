package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// enforceCutoff carries out a revoke-before of the target or the config, if the resource has kept the
// reconcile from doing so, as by a pause. A consumer could otherwise keep a credential that has leaked.
// While a move to another config is held up, it also carries out the resource's own request to revoke.
func (r *Reconciler[T, S]) enforceCutoff(ctx context.Context, rec *reconciliation, state *S) {
	holder, ok := rec.mg.(withCredential)
	if !ok || !rec.wasHeldBack() || !rec.hasStatus || r.env.ObserveOnly || Unbound(rec.mg) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	// This watches the target and the config, and reads their cutoffs even if the resource may not use them.
	_, _ = r.config(ctx, rec)
	cutoff, status := rec.ownersCutoffs.Passed(rec.now()), holder.CredentialStatus().Rotation
	// After a restore there is no status to go by.
	if restored := status == nil && !cutoff.IsZero(); restored || rotation.Unconfirmed(cutoff, status) {
		rec.noteRevocation(ctx, r.revoke(ctx, rec, state, Revoker.RevokeForOwner))
	}
	status = holder.CredentialStatus().Rotation
	stillPending := rec.revocationErr == nil && status != nil && rec.pendingRevocation(ctx, status) != ""
	if stillPending && rec.isMoving() {
		rec.noteRevocation(ctx, r.revoke(ctx, rec, state, Revoker.RevokeRequested))
	}
	// Nothing else has a paused resource reconciled again.
	switch err := rec.revocationErr; {
	case fault.Is(err, fault.Invalid):
		scope.From(ctx).RequeueAfter(r.env.Poll)
	case err != nil:
		scope.From(ctx).RequeueAfter(max(maxProgressDelay, fault.Of(err).RetryAfter))
	}
}

// wasHeldBack reports whether the reconcile may have ended before the kind could revoke anything.
func (rec *reconciliation) wasHeldBack() bool {
	reachedKind := rec.step == stepObserve || rec.step.writes()
	// Another finalizer stops a deletion before the kind's Observe.
	awaitsDeletion := meta.WasDeleted(rec.mg) && rec.step != stepDelete
	stoppedByMove := rec.step == stepObserve && rec.isMoving()
	return !reachedKind || awaitsDeletion || stoppedByMove || !policy.Allows(rec.mg, policy.Update)
}
