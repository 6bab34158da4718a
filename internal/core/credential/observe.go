package credential

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// recentlySeen is how lately a credential must have been listed before the Secret switches to it.
const recentlySeen = 10 * time.Second

// Observe resolves the inputs, lists the credentials, plans, writes the Secret, and chooses
// the steps for Create or Update.
func (e *External[T]) Observe(ctx context.Context, mg T) (lifecycle.Observation, error) {
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx)
	}
	if err := e.readAndRepairSecret(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	e.deliver(ctx)

	inputs := e.Issuer.Resolve(ctx)
	if inputs.TargetGone != nil {
		return lifecycle.Observation{Blocked: e.awaitTarget(ctx, inputs)}, nil
	}
	e.State.targetGoneSince = time.Time{}
	e.notReady = inputs.NotReady
	if inputs.Unreachable != nil {
		revokeErr := e.revokeDue(ctx)
		return e.cannotObserve(cmp.Or(revokeErr, inputs.Unreachable))
	}

	asked, specErr := e.wanted(inputs)
	e.attempt = lifecycle.Attempt(mg, asked.Inputs, asked.Revision, asked.Rotate, asked.Revoke)
	scope.From(ctx).Inputs = e.attempt
	e.want = asked
	mayUpdate := policy.Allows(mg, policy.Update)
	if !mayUpdate {
		// A revocation that the policies forbid must not affect the plan. It is reported as drift.
		e.want.Revoke = e.record.Revoke
		e.want.RevokeBefore = nil
	}
	if err := e.listAndDecide(ctx); err != nil {
		return e.cannotObserve(err)
	}
	var diff drift.Report
	switch {
	case mayUpdate:
	case len(rotation.Decide(asked, e.record, e.credentials, e.now()).Revoke) > len(e.plan.Revoke):
		diff.Add("credential", "a revocation", "managementPolicies that forbid Update")
	default:
		// A value that revokes nothing is recorded. After a restore it would otherwise count as an edit later.
		e.want = asked
		e.decide(ctx)
	}

	published := e.publish(ctx)
	issuerErr := e.Issuer.Check(ctx, nil)

	e.steps = chooseSteps(e.situation(ctx, mayUpdate))
	e.steps.problem = cmp.Or(published.err, issuerErr, specErr, published.typeErr, e.steps.problem, e.checkTimes())
	e.steps.drift = slices.Concat(diff, published.drift, e.steps.drift)

	blocked := cmp.Or(e.secret.CheckWritable(), specErr)
	if e.plan.Reason == rotation.Scheduled {
		// Only a scheduled rotation waits for the Secret. After an edit, the new template may
		// suit only the credential that the same edit asks for.
		blocked = cmp.Or(published.err, blocked)
	}
	e.checkIssue(ctx, blocked)
	e.awaitPending(ctx)
	revocationErr := e.followRevocation(ctx)
	e.steps.problem = cmp.Or(e.steps.problem, revocationErr, e.deliveryErr, e.checkExpiry())
	return e.observation(mayUpdate), nil
}

// cannotObserve leaves Ready alone while there is a Secret, which may well still work.
func (e *External[T]) cannotObserve(err error) (lifecycle.Observation, error) {
	if e.secret.Record() == "" || e.notReady != nil {
		e.mg.SetConditions(xpv2.Unavailable())
	}
	return lifecycle.Observation{}, err
}

// listAndDecide lists the credentials, and plans from them.
func (e *External[T]) listAndDecide(ctx context.Context) error {
	if err := e.listForPlan(ctx); err != nil {
		return err
	}
	e.decide(ctx)
	if e.plan.Revocation.EndsPublished || !e.listed(e.record.Published) {
		// A dead credential is not put back into a Secret that is edited or deleted.
		e.secret.Forget()
	}
	if e.plan.Publish == nil || e.plan.Publish.Published == e.record.Published {
		return nil
	}
	// The plan switches the Secret to another credential, so make sure that it still exists.
	if err := e.list(ctx, Query{MaxAge: recentlySeen}); err != nil {
		return err
	}
	e.decide(ctx)
	return nil
}

// listForPlan lists the credentials as lately as a request to revoke needs, if there is one.
func (e *External[T]) listForPlan(ctx context.Context) error {
	var err error
	newRequest := e.want.Revoke != "" && e.want.Revoke != e.want.HandledRevoke
	switch {
	case newRequest:
		err = e.listToConfirm(ctx)
	case e.forOwner || e.isUnconfirmed(e.want.RevokeBefore):
		err = e.listForCutoff(ctx)
	default:
		return e.list(ctx, Query{})
	}
	if newRequest || !e.hasRevokedForCutoff() {
		e.Limiter.revocationFailed(err, e.now())
	}
	return err
}

func (e *External[T]) list(ctx context.Context, query Query) (err error) {
	query.Published = Published{Record: e.record, Data: e.secret.Data(), Annotations: e.secret.Annotations()}
	e.credentials, err = e.Issuer.List(ctx, query)
	return err
}

func (e *External[T]) listed(id string) bool { return rotation.Contains(e.credentials, id) }

func (e *External[T]) decide(ctx context.Context) {
	e.want.Delivered = e.delivered
	e.plan = rotation.Decide(e.want, e.record, e.credentials, e.now())
	scope.From(ctx).RequeueAt(e.plan.RequeueAt)
}

// situation gathers the facts for chooseSteps. Asking a backoff or the limiter also arranges
// the requeue, so each is asked only if it applies.
func (e *External[T]) situation(ctx context.Context, mayUpdate bool) situation {
	s := situation{plan: e.plan, hasCredentials: len(e.credentials) > 0, mayCreate: policy.Allows(e.mg, policy.Create), mayUpdate: mayUpdate}
	if mayUpdate && slices.ContainsFunc(e.plan.Revoke, s.isFailedIssue) {
		s.issueBackingOff = e.State.issueBackoff.ShouldWait(scope.From(ctx), e.attempt, e.now())
	}
	if mayUpdate && slices.ContainsFunc(e.plan.Revoke, func(c rotation.Credential) bool { return c.RevokeFailed }) {
		s.revokeBackingOff = e.State.revokeBackoff.ShouldWait(scope.From(ctx), e.want.Revoke, e.now())
	}
	if e.plan.Reason.ComesInBulk() && e.plan.Issue != nil {
		turn := e.Limiter.reserve(&e.State.reservation, e.plan.Publish.Published, e.now())
		s.rateLimited = e.now().Before(turn)
		if s.rateLimited {
			scope.From(ctx).RequeueAt(turn)
		}
	}
	return s
}

// checkIssue drops the step that issues a credential, if that is known to fail.
func (e *External[T]) checkIssue(ctx context.Context, blocked error) {
	if e.steps.issue == nil {
		return
	}
	if blocked == nil {
		blocked = e.yieldToRevocations(ctx)
	}
	if blocked == nil {
		blocked = e.Issuer.Check(ctx, e.steps.issue)
	}
	if blocked == nil {
		blocked = e.State.issueBackoff.LastRejection(scope.From(ctx), e.attempt, e.now())
	}
	if blocked == nil {
		blocked = e.confirmAccess(ctx)
	}
	switch {
	case blocked != nil:
		e.steps.issue = nil
		e.steps.problem = blocked
	case e.BeforeIssue != nil:
		e.BeforeIssue(*e.steps.issue)
	}
}

// checkExpiry returns an error if the credential has expired, and nothing will replace it.
func (e *External[T]) checkExpiry() error {
	expiry := e.plan.Stored.Expiry
	expired := !expiry.At.IsZero() && !e.now().Before(expiry.At)
	end := expiry.At.UTC().Format(time.RFC3339)
	switch {
	case !expired, e.plan.Reason != "":
		return nil
	case expiry.Futile:
		return fault.Invalidf("the credential expired at %s; %s", end, sameExpiry)
	case !e.want.Renews:
		return fault.Invalidf("the credential expired at %s; %s", end, lifecycle.AdviceWithoutRotation)
	default:
		return nil
	}
}

// awaitPending reports the wait for a credential that the external system is still creating.
func (e *External[T]) awaitPending(ctx context.Context) {
	if e.steps.pending == "" {
		return
	}
	// Another failure would back off, and leave the new credential unpublished meanwhile.
	if e.steps.problem != nil || len(e.steps.revoke) > 0 {
		scope.From(ctx).RequeueAfter(recentlySeen)
	}
	e.steps.problem = cmp.Or(e.steps.problem, fault.Waitingf("waiting for credential %s to be created", e.steps.pending))
}

func (e *External[T]) observation(mayUpdate bool) lifecycle.Observation {
	steps := &e.steps
	if len(e.credentials) == 0 {
		if steps.issue != nil {
			return lifecycle.Observation{}
		}
		return lifecycle.Observation{Blocked: steps.problem}
	}

	e.setStatus()
	if repairer, ok := e.Issuer.(Repairer); ok && e.plan.Publish != nil {
		repairable := repairer.Drift(e.record)
		steps.drift = append(steps.drift, repairable...)
		if len(repairable) > 0 {
			steps.repair = repairer
		}
	}

	o := lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(steps.drift) == 0, Diff: steps.drift.String()}
	hasSteps := len(steps.revoke) > 0 || steps.issue != nil || steps.repair != nil
	switch {
	case mayUpdate && hasSteps:
		// Update reports the problem, after it has done what it can.
	case mayUpdate && !o.ResourceUpToDate && steps.problem == nil:
		o.Blocked = fault.Invalidf("no credential can be used, and managementPolicies forbid creating one; allow Create")
	default:
		o.Blocked = steps.problem
	}
	return o
}
