package credential

import (
	"context"
	"slices"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// listToConfirm lists the credentials so lately that a revocation may count as done.
func (e *External[T]) listToConfirm(ctx context.Context) error {
	if err := e.list(ctx, Query{MaxAge: finalListMaxAge, ConfirmsRevocation: true}); err != nil {
		return err
	}
	e.State.revokedBefore = time.Time{}
	return nil
}

// listForCutoff lists the credentials for a revoke-before. While revocations go first, it leaves
// the calls to them: it revokes by the usual list, and puts off the read that confirms.
func (e *External[T]) listForCutoff(ctx context.Context) error {
	wait := e.yieldToRevocations(ctx)
	if wait == nil {
		return e.listToConfirm(ctx)
	}
	if e.hasRevokedForCutoff() {
		return wait
	}
	if err := e.list(ctx, Query{}); err != nil {
		return err
	}
	e.decide(ctx)
	if slices.ContainsFunc(e.plan.Revoke, e.isBeforeCutoff) {
		return nil
	}
	return e.listToConfirm(ctx)
}

// yieldToRevocations returns a wait while revocations go first. A reconcile that has been let through
// keeps its turn. Otherwise it could confirm a revocation, be refused the new credential, and delete the Secret.
func (e *External[T]) yieldToRevocations(ctx context.Context) error {
	if e.hasTurn {
		return nil
	}
	wait := e.Limiter.yieldToRevocations(ctx, e.now())
	e.hasTurn = wait == nil
	return wait
}

// hasRevokedForCutoff reports whether all that is left of the latest revoke-before is to confirm it.
func (e *External[T]) hasRevokedForCutoff() bool {
	sent := e.State.revokedBefore
	return !sent.IsZero() && sent.Equal(e.want.RevokeBefore.Passed(e.now()))
}

func (e *External[T]) isBeforeCutoff(c rotation.Credential) bool {
	return rotation.Contains(e.plan.Revocation.BeforeCutoff, c.ID)
}

// recordCutoff notes that the external system has accepted the revocations of a reconcile.
func (e *External[T]) recordCutoff() {
	isLeft := func(c rotation.Credential) bool { return !slices.Contains(e.steps.revoke, c.ID) }
	old := e.plan.Revocation.BeforeCutoff
	if len(old) == 0 || slices.ContainsFunc(old, isLeft) {
		return
	}
	e.State.revokedBefore = e.want.RevokeBefore.Passed(e.now())
	if e.LimitsCalls {
		e.Limiter.revocationSent(e.now())
	}
}
