package credential

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// RevokeRequested implements lifecycle.Revoker.
func (e *External[T]) RevokeRequested(ctx context.Context) error {
	if err := e.readSecret(ctx); err != nil {
		return err
	}
	// A deletion that protection holds up may last, so an overlap must still end.
	hasOverlap := meta.WasDeleted(e.mg) && len(e.record.Retired) > 0
	if !e.hasRevokeRequest() && !hasOverlap {
		return nil
	}
	if err := e.claim.CheckOwnerID(e.mg); err != nil {
		return err
	}
	e.deliver(ctx)
	return e.revokeDue(ctx)
}

// RevokeForOwner implements lifecycle.Revoker. It heeds nothing that the resource itself says.
func (e *External[T]) RevokeForOwner(ctx context.Context) error {
	if err := e.readSecret(ctx); err != nil {
		return err
	}
	e.forOwner = true
	e.want, _ = e.wanted(Inputs{})
	e.want.Revoke = e.record.Revoke
	e.want.RevokeBefore, _ = e.config.Cutoffs(v1alpha1.AnnotationRevokeBefore)
	if err := e.listAndDecide(ctx); err != nil {
		return err
	}
	isNewer := func(c rotation.Credential) bool { return !e.isBeforeCutoff(c) }
	return e.revokeAndFollow(ctx, slices.DeleteFunc(e.plan.Revoke, isNewer))
}

func (e *External[T]) isUnconfirmed(cutoffs rotation.Cutoffs) bool {
	return rotation.Unconfirmed(cutoffs.Passed(e.now()), e.mg.CredentialStatus().Rotation)
}

// hasRevokeRequest reports whether revoke or revoke-before is yet to be carried out, or confirmed.
func (e *External[T]) hasRevokeRequest() bool {
	revoke := rotation.Request(e.mg, v1alpha1.AnnotationRevoke)
	handled := revoke == e.record.Revoke && revoke == rotation.HandledRevoke(e.mg)
	cutoffs, _ := e.cutoffs(v1alpha1.AnnotationRevokeBefore)
	return (revoke != "" && !handled) || e.isUnconfirmed(cutoffs)
}

// revokeDue revokes the credentials that the user has asked to revoke, and those whose
// overlap has ended. It is for a reconcile that cannot publish anything.
func (e *External[T]) revokeDue(ctx context.Context) error {
	mayBeDue := e.hasRevokeRequest() || len(e.record.Retired) > 0
	if !mayBeDue || !policy.Allows(e.mg, policy.Update) {
		return nil
	}
	// An invalid schedule is reported once the target can be read again.
	e.want, _ = e.wanted(Inputs{})
	if err := e.listAndDecide(ctx); err != nil {
		return err
	}
	return e.revokeAndFollow(ctx, e.plan.Revoke)
}

func (e *External[T]) revokeAndFollow(ctx context.Context, credentials []rotation.Credential) error {
	e.chooseRevocations(ctx, credentials)
	if len(e.steps.revoke) > 0 {
		if err := e.revoke(ctx); err != nil {
			return err
		}
	}
	if e.plan.Revocation.EndsPublished {
		e.setRevoked()
	}
	return e.followRevocation(ctx)
}

// followRevocation shows in the status how far revoke and revoke-before have come. It withdraws
// the Secret if its credential has been revoked, and no other is on its way. It returns a wait
// while the external system is still at work.
func (e *External[T]) followRevocation(ctx context.Context) error {
	revocation := e.plan.Revocation
	e.setRevocationStatus()
	for _, c := range e.credentials {
		if revocation.Covers(c.ID) && c.State == rotation.Revoking {
			return fault.Waitingf("waiting for credential %s to be deleted", c.ID)
		}
		if outOfReach := c.Irrevocable || c.Observed; outOfReach && rotation.Contains(revocation.BeforeCutoff, c.ID) {
			return fault.Invalidf("the annotation %s covers credential %s, which this resource did not issue and cannot revoke; change or delete it where it comes from",
				v1alpha1.AnnotationRevokeBefore, c.ID)
		}
	}

	successorIsPending := e.plan.Await != nil && e.plan.Await.State == rotation.Pending
	mayWithdraw := e.forOwner || policy.Allows(e.mg, policy.Update)
	if !e.publishedIsRevoked() || successorIsPending || !mayWithdraw {
		return nil
	}
	if e.steps.issue != nil {
		// The Secret switches to the credential that is about to be issued.
		e.setRevoked()
		return nil
	}
	if err := e.removeSecrets(ctx); err != nil {
		return err
	}
	e.State.withdrawn = e.record
	e.mg.CredentialStatus().ID = ""
	e.setRevoked()
	return nil
}

// setRevoked gives the generation itself, since nothing else does for a paused resource.
func (e *External[T]) setRevoked() {
	e.mg.SetConditions(xpv2.Unavailable().WithMessage("the credential is revoked").WithObservedGeneration(e.mg.GetGeneration()))
}

// publishedIsRevoked reports whether revoke or revoke-before has ended the credential in the Secret.
func (e *External[T]) publishedIsRevoked() bool {
	return e.plan.Revocation.EndsPublished && !e.listed(e.record.Published)
}

// setRevocationStatus calls a request handled only while no older credential is left.
func (e *External[T]) setRevocationStatus() {
	revocation, status := e.plan.Revocation, e.mg.CredentialStatus()
	if revocation.History == "" && revocation.Cutoff.IsZero() {
		return
	}
	rotated := cmp.Or(status.Rotation, &v1alpha1.RotationStatus{})
	status.Rotation = rotated

	mayWork := func(c rotation.Credential) bool { return c.State != rotation.Failed }
	cameBack := rotated.HandledRevoke == revocation.Request && slices.ContainsFunc(revocation.Remaining, mayWork)
	switch {
	case len(revocation.Remaining) == 0:
		rotated.HandledRevoke = revocation.Request
		rotated.Revocations = string(revocation.Stored())
	case cameBack, e.publishedIsRevoked():
		// The history keeps the request in force, even if the Secret and the annotation go.
		rotated.HandledRevoke = ""
		rotated.Revocations = string(revocation.History)
	}
	switch {
	case revocation.Cutoff.IsZero():
	case slices.ContainsFunc(revocation.BeforeCutoff, mayWork):
		rotated.HandledRevokeBefore = nil
	case len(revocation.BeforeCutoff) == 0:
		rotated.HandledRevokeBefore = timeOrNil(revocation.Cutoff)
	}
	if e.publishedIsRevoked() {
		// Without a switch time, the status no longer vouches for that credential.
		*rotated = requestsIn(rotated)
	}
}
