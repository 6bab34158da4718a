package credential

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// finalListMaxAge is how old a list may be when all of a resource's credentials are to be revoked.
const finalListMaxAge = 2 * time.Second

// observeDeleted removes the Secret once no credential is left.
func (e *External[T]) observeDeleted(ctx context.Context) (lifecycle.Observation, error) {
	if err := e.readSecret(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if err := e.chooseAll(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if len(e.credentials) > 0 {
		return lifecycle.Observation{ResourceExists: true, Blocked: e.nothingToRevoke()}, nil
	}
	return lifecycle.Observation{Blocked: e.removeSecrets(ctx)}, nil
}

// chooseAll lists the credentials, and chooses to revoke every one that can be revoked now.
func (e *External[T]) chooseAll(ctx context.Context) error {
	if err := e.list(ctx, Query{MaxAge: finalListMaxAge, Final: true}); err != nil {
		return err
	}
	e.chooseRevocations(ctx, slices.DeleteFunc(slices.Clone(e.credentials), func(c rotation.Credential) bool { return c.State == rotation.Revoking }))
	return nil
}

// chooseRevocations chooses steps that only revoke.
func (e *External[T]) chooseRevocations(ctx context.Context, revoke []rotation.Credential) {
	e.plan = rotation.Plan{Revoke: revoke, Revocation: e.plan.Revocation, Await: e.plan.Await}
	e.steps = chooseSteps(e.situation(ctx, true))
}

// nothingToRevoke says why none of the remaining credentials can be revoked now. It returns nil if one can.
func (e *External[T]) nothingToRevoke() error {
	if len(e.steps.revoke) > 0 {
		return nil
	}
	return cmp.Or(e.steps.problem, fault.Waitingf("waiting for credential %s to be deleted", e.credentials[0].ID))
}

// RevokeAll implements lifecycle.Revoker. It removes the Secret even while the external
// system cannot be reached.
func (e *External[T]) RevokeAll(ctx context.Context) error {
	if err := e.readSecret(ctx); err != nil {
		return err
	}
	removeErr := e.removeSecrets(ctx)
	if err := e.chooseAll(ctx); err != nil {
		return err
	}
	if len(e.credentials) > 0 {
		if err := e.nothingToRevoke(); err != nil {
			return err
		}
		revokeErr := e.revoke(ctx)
		return cmp.Or(revokeErr, removeErr, fault.Waitingf("waiting for the credentials to be deleted"))
	}
	// Under another ownerID, finding no credential proves nothing.
	if err := cmp.Or(removeErr, e.claim.CheckOwnerID(e.mg)); err != nil {
		return err
	}
	*e.mg.CredentialStatus() = v1alpha1.CredentialObservation{}
	e.SetStatus("")
	return nil
}

// awaitTarget waits for a target that has vanished, because a restore or a sync may bring it
// back. After the revocation delay it revokes all credentials. It returns what blocks the resource.
func (e *External[T]) awaitTarget(ctx context.Context, inputs Inputs) error {
	if e.State.targetGoneSince.IsZero() {
		e.State.targetGoneSince = e.now()
	}
	neverPublished := e.record.Published == ""
	if !policy.Allows(e.mg, policy.Update) || (neverPublished && !inputs.RevokeNow) {
		return inputs.TargetGone
	}

	if policy.Protected(e.mg) && !inputs.RevokeNow {
		if err := e.revokeDue(ctx); err != nil && !fault.Is(err, fault.Waiting) {
			return err
		}
		return fault.Queuedf("%w (the annotation %s keeps the Secret)", inputs.TargetGone, v1alpha1.AnnotationProtected)
	}

	deadline := e.State.targetGoneSince.Add(e.env.RevocationDelay)
	if e.now().Before(deadline) && !inputs.RevokeNow {
		scope.From(ctx).RequeueAt(deadline)
		if err := e.revokeDue(ctx); err != nil && !fault.Is(err, fault.Waiting) {
			return err
		}
		return fault.Queuedf("%w (the Secret is withdrawn when this has lasted %s)", inputs.TargetGone, e.env.RevocationDelay)
	}

	e.targetEnded = true
	if err := e.RevokeAll(ctx); err != nil {
		return err
	}
	// Nothing is left under the old mark, and the target may come back with another config.
	meta.RemoveAnnotations(e.mg, v1alpha1.AnnotationOwnerID)
	if inputs.RevokeNow {
		// The next reconcile can issue a credential on the new target.
		scope.From(ctx).RequeueAfter(time.Millisecond)
	}
	return inputs.TargetGone
}
