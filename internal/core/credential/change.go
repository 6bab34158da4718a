package credential

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// finalWithin is how old a list may be when a resource's credentials are all to go.
const finalWithin = 2 * time.Second

// Create mints the first credential.
func (e *External[T]) Create(ctx context.Context, mg T) (managed.ExternalCreation, error) {
	if err := e.slot.Confirm(ctx); err != nil {
		return managed.ExternalCreation{}, err
	}
	id, err := e.mint(ctx, mg)
	if err == nil {
		owner.FollowExternalName(mg, id)
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"mint": id}}, err
}

// Update takes every step, since a leak must end even if minting fails, and a
// revocation that fails must not hold up a rotation.
func (e *External[T]) Update(ctx context.Context, mg T) (managed.ExternalUpdate, error) {
	done := managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{}}
	if err := e.slot.Confirm(ctx); err != nil {
		return done, err
	}
	var unrevoked, unminted, unmended error
	if len(e.steps.revoke) > 0 {
		// First, because that frees a place where the number of credentials is capped.
		done.AdditionalDetails["revoke"] = strings.Join(e.steps.revoke, ", ")
		unrevoked = e.revoke(ctx, e.steps.revoke)
	}
	if e.steps.mend {
		done.AdditionalDetails["repair"] = e.plan.Publish.Published
		unmended = e.Mend(ctx, e.steps.revoke)
	}
	if e.steps.mint != nil {
		done.AdditionalDetails["mint"], unminted = e.mint(ctx, mg)
	}
	e.show(mg)
	if fault.Is(e.trouble, fault.Waiting) {
		e.trouble = nil
	}
	return done, cmp.Or(unminted, unrevoked, unmended, e.trouble)
}

// mint also publishes the credential, if it is ready at once.
func (e *External[T]) mint(ctx context.Context, mg T) (string, error) {
	id, err := e.Mint(ctx, *e.steps.mint)
	if scope.Recall[mintRetry](ctx).Tried(e.attempt, err); err != nil {
		return "", err
	}
	// Whatever goes wrong from here on, the next pass meets it again and reports it.
	if e.decide(ctx) == nil && e.publish(ctx, mg) == nil {
		e.show(mg)
	}
	if e.record.Published != id {
		scope.From(ctx).RecheckWithin(time.Second)
	}
	return id, nil
}

// revoke tries each credential, and returns the first failure.
func (e *External[T]) revoke(ctx context.Context, ids []string) error {
	scope.Recall[revokeRetry](ctx).Tried(e.want.Revoke, nil)
	var failure error
	for i, c := range e.credentials {
		if !slices.Contains(ids, c.ID) {
			continue
		}
		err := e.Revoke(ctx, c.ID)
		if failure = cmp.Or(failure, err); err == nil {
			e.credentials[i].State = rotation.Revoking
		}
	}
	return failure
}

// observeDeleted removes the Secret once no credential is left.
func (e *External[T]) observeDeleted(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	if err := e.chooseAll(ctx); err != nil || len(e.credentials) > 0 {
		return managed.ExternalObservation{ResourceExists: true}, err
	}
	return managed.ExternalObservation{}, e.removeSecrets(ctx, mg)
}

// chooseAll plans to revoke every credential. It returns an error if there are
// some, and none can be revoked now.
func (e *External[T]) chooseAll(ctx context.Context) error {
	var err error
	if e.credentials, err = e.List(ctx, e.held(), Look{Within: finalWithin, Final: true}); err != nil {
		return err
	}
	e.plan.Revoke = slices.DeleteFunc(slices.Clone(e.credentials), func(c rotation.Credential) bool { return c.State == rotation.Revoking })
	if e.chooseRevocations(ctx); len(e.credentials) == 0 || len(e.steps.revoke) > 0 {
		return nil
	}
	return cmp.Or(e.trouble, fault.Waitingf("waiting for credential %s to be deleted", e.credentials[0].ID))
}

func (e *External[T]) removeSecrets(ctx context.Context, mg T) error {
	if former := mg.CredentialStatus().SecretName; former != "" && former != mg.SecretName() {
		if err := e.removeSecret(ctx, mg, former); err != nil {
			return err
		}
	}
	return e.slot.Remove(ctx)
}

// Delete revokes every credential.
func (e *External[T]) Delete(ctx context.Context, _ T) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"revoke": strings.Join(e.steps.revoke, ", ")}}, e.revoke(ctx, e.steps.revoke)
}

// Disconnect implements the ExternalClient.
func (e *External[T]) Disconnect(context.Context) error { return nil }
