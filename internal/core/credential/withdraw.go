package credential

import (
	"cmp"
	"context"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// goneSince starts again after a restart, which only postpones the withdrawal.
type goneSince struct{ time.Time }

// outlive waits for a target that has vanished, since a restore or a sync may bring it
// back, and then withdraws the credentials. It returns what Observe is to report.
func (e *External[T]) outlive(ctx context.Context, mg T, inputs Inputs) error {
	p, since := scope.From(ctx), scope.Recall[goneSince](ctx)
	if since.IsZero() {
		since.Time = time.Now()
	}
	deadline := since.Add(e.env.RevocationDelay)
	switch {
	case !policy.Allows(mg, policy.Update), e.record.Published == "" && !inputs.ForGood:
		return inputs.Gone
	case time.Now().Before(deadline) && !inputs.ForGood:
		p.WakeAt(deadline)
		return cmp.Or(e.endDue(ctx, mg), fault.Queuedf("%w (the Secret is withdrawn when this has lasted %s)", inputs.Gone, e.env.RevocationDelay))
	}
	err := e.Withdraw(ctx, mg)
	if err == nil && inputs.ForGood {
		p.RecheckWithin(time.Millisecond)
	}
	return cmp.Or(err, inputs.Gone)
}

// Withdraw implements lifecycle.Withdrawer. The Secret goes even while the
// outside system cannot be reached.
func (e *External[T]) Withdraw(ctx context.Context, mg T) error {
	if err := e.open(ctx, mg, false); err != nil {
		return err
	}
	unremoved := e.removeSecrets(ctx, mg)
	if err := cmp.Or(e.chooseAll(ctx), unremoved); len(e.credentials) > 0 || err != nil {
		return cmp.Or(e.revoke(ctx, e.steps.revoke), err, fault.Waitingf("waiting for the credentials to be deleted"))
	}
	*mg.CredentialStatus() = v1alpha1.CredentialObservation{}
	e.Show("")
	return nil
}

// EndLeak implements lifecycle.Withdrawer.
func (e *External[T]) EndLeak(ctx context.Context, mg T) error {
	if err := e.open(ctx, mg, false); err != nil || !e.leaked(mg) {
		return err
	}
	return e.endDue(ctx, mg)
}

func (e *External[T]) leaked(mg T) bool {
	return revokeRequest(mg) != "" && revokeRequest(mg) != e.record.Revoke
}

// endDue revokes what has leaked or is past its overlap, while nothing can be published.
func (e *External[T]) endDue(ctx context.Context, mg T) error {
	if !policy.Allows(mg, policy.Update) || !e.leaked(mg) && len(e.record.Retired) == 0 {
		return nil
	}
	schedule, _ := rotation.ParsePolicy(mg.RotationPolicy())
	e.want = rotation.Want{Policy: schedule, Revoke: revokeRequest(mg)}
	if err := e.decide(ctx); err != nil {
		return err
	}
	if e.chooseRevocations(ctx); len(e.steps.revoke) == 0 {
		return nil
	}
	err := e.revoke(ctx, e.steps.revoke)
	if err == nil && e.plan.Publish == nil {
		mg.SetConditions(xpv2.Unavailable())
	}
	return err
}
