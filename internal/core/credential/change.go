package credential

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The keys of a change log entry's details.
const (
	detailIssue  = "mint"
	detailRevoke = "revoke"
	detailRepair = "repair"
)

// Create issues the first credential.
func (e *External[T]) Create(ctx context.Context, mg T) (managed.ExternalCreation, error) {
	if err := e.secret.Confirm(ctx); err != nil {
		return managed.ExternalCreation{}, err
	}
	id, err := e.issue(ctx)
	if err == nil {
		owner.FollowExternalName(mg, id)
	}
	if problem := cmp.Or(e.steps.problem, e.deliveryErr, e.checkTimes(), e.checkExpiry()); problem != nil {
		// Only the next reconcile reports it, and no status may be all green before that.
		mg.SetConditions(xpv2.Creating())
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{detailIssue: id}}, err
}

// Update takes every step, even if one fails. A leaked credential must be revoked when
// issuing fails, and a revocation that fails must not hold up a rotation.
func (e *External[T]) Update(ctx context.Context, _ T) (managed.ExternalUpdate, error) {
	details := managed.AdditionalDetails{}
	if err := e.secret.Confirm(ctx); err != nil {
		return managed.ExternalUpdate{}, err
	}

	var revokeErr, repairErr, issueErr error
	// Revoking goes first, because it frees a place where the number of credentials is capped.
	if len(e.steps.revoke) > 0 {
		details[detailRevoke] = strings.Join(e.steps.revoke, ", ")
		revokeErr = e.revoke(ctx)
	}
	if e.steps.repair != nil {
		details[detailRepair] = e.plan.Publish.Published
		repairErr = e.repair(ctx)
	}
	if e.steps.issue != nil {
		details[detailIssue], issueErr = e.issue(ctx)
	}
	e.setStatus()

	err := cmp.Or(issueErr, revokeErr, repairErr)
	if err == nil && !fault.Is(e.steps.problem, fault.Waiting) {
		err = e.steps.problem
	}
	return managed.ExternalUpdate{AdditionalDetails: details}, err
}

// Delete revokes every credential.
func (e *External[T]) Delete(ctx context.Context, _ T) (managed.ExternalDelete, error) {
	details := managed.AdditionalDetails{detailRevoke: strings.Join(e.steps.revoke, ", ")}
	return managed.ExternalDelete{AdditionalDetails: details}, e.revoke(ctx)
}

func (e *External[T]) repair(ctx context.Context) error {
	if err := e.confirmAccess(ctx); err != nil {
		return err
	}
	difference := e.steps.repair.Drift(e.record)
	if err := e.steps.repair.Repair(ctx, e.steps.revoke); err != nil {
		return err
	}
	e.recordRepaired("credential "+e.plan.Publish.Published, "the spec differs in "+difference.String())
	return nil
}

// issue issues a credential, and publishes it if it is ready at once.
func (e *External[T]) issue(ctx context.Context) (string, error) {
	e.State.lastSerial = e.steps.issue.Serial
	e.want.JustIssued = e.steps.issue.Serial
	id, err := e.Issuer.Issue(ctx, *e.steps.issue)
	e.State.issueBackoff.Tried(e.attempt, err)
	if err != nil {
		// A Secret whose credential is revoked has waited for this one. The next reconcile reports a failure to remove it.
		e.steps.issue = nil
		if e.publishedIsRevoked() {
			_ = e.followRevocation(ctx)
		}
		return "", err
	}
	e.recordIssued(id)
	e.publishIssued(ctx)
	if e.record.Published != id {
		scope.From(ctx).RequeueAfter(time.Second)
	}
	return id, nil
}

// publishIssued ignores errors, because the next reconcile meets them again and reports them.
func (e *External[T]) publishIssued(ctx context.Context) {
	if err := e.listAndDecide(ctx); err != nil {
		return
	}
	published := e.publish(ctx)
	if published.err != nil {
		return
	}
	if e.plan.Publish != nil {
		// The Secret is written, so the problems that Observe had with it are over.
		e.steps.problem = published.typeErr
	}
	e.setStatus()
}

// revoke tries to revoke each of the chosen credentials, and returns the first failure.
func (e *External[T]) revoke(ctx context.Context) error {
	e.State.revokeBackoff.Tried(e.want.Revoke, nil)
	var firstErr error
	for i, c := range e.credentials {
		if !slices.Contains(e.steps.revoke, c.ID) {
			continue
		}
		if err := e.Issuer.Revoke(ctx, c.ID); err != nil {
			if e.plan.Revocation.Covers(c.ID) {
				e.Limiter.revocationFailed(err, e.now())
			}
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		e.credentials[i].State = rotation.Revoking
		e.recordRevoked(c)
	}
	if firstErr == nil {
		e.recordCutoff()
	}
	return firstErr
}
