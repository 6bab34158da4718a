package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// maxIneffective is more than one, because the read that follows a write can lag.
const maxIneffective = 2

// repeatedWrites follows a resource's writes until a read confirms them.
type repeatedWrites struct {
	// attempt changes when the user edits the resource, or its other inputs.
	attempt string
	inputs  string
	streak  streak
	// failed is the last operation that the kind reported as failed, and tries again.
	failed error
}

// A streak is one write, accepted several times in a row. It has had no effect if
// Observe asks for it once more.
type streak struct {
	// cause is what Observe last asked to have done.
	cause cause
	// actions are what the write did.
	actions string
	count   int

	backoff scope.Retry
	// failure is set from the first backoff on.
	failure error
}

// A cause is a step, and the difference that calls for it. The zero value calls for none.
type cause struct {
	step step
	diff string
}

func causeOf(mg Managed, o managed.ExternalObservation) cause {
	switch deleted := meta.WasDeleted(mg); {
	case deleted && o.ResourceExists:
		return cause{step: stepDelete, diff: "the external resource still exists"}
	case deleted:
		return cause{}
	case !o.ResourceExists && policy.Allows(mg, policy.Create):
		return cause{step: stepCreate, diff: Absent().Diff}
	case o.ResourceExists && !o.ResourceUpToDate && policy.Allows(mg, policy.Update):
		return cause{step: stepUpdate, diff: o.Diff}
	default:
		return cause{}
	}
}

// failure returns what Synced is to say while a write is tried again, or nil.
func (r *repeatedWrites) failure() error { return cmp.Or(r.streak.failure, r.failed) }

// observed takes Observe's result. It returns err, or else a failure while the
// next write must wait.
func (r *repeatedWrites) observed(ctx context.Context, mg Managed, o managed.ExternalObservation, err error) error {
	// An Observe that fails early has not read the inputs.
	r.inputs = cmp.Or(scope.From(ctx).Inputs, r.inputs)
	attempt := Attempt(mg, r.inputs)
	current := causeOf(mg, o)
	creating := mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating

	confirmed := err == nil && current == cause{} && !creating
	created := r.streak.cause.step == stepCreate && o.ResourceExists
	progressed := err == nil && current != r.streak.cause
	switch {
	case fault.Of(err).Retried:
		r.attempt, r.streak, r.failed = attempt, streak{}, err
	case attempt != r.attempt, confirmed, fault.Is(err, fault.Invalid):
		r.attempt, r.streak, r.failed = attempt, streak{}, nil
	case created, progressed:
		r.streak = streak{}
	}
	if err != nil {
		return err
	}

	r.streak.cause = current
	if r.streak.count < maxIneffective {
		return nil
	}
	r.streak.failure = fault.Retriedf("a change was accepted but had no effect, or something keeps undoing it (%s); remove the cause, or make the spec agree", current.diff)
	if r.streak.backoff.HoldOff(scope.From(ctx), attempt, time.Now()) {
		return r.streak.failure
	}
	return nil
}

// wrote takes the result of a Create, an Update or a Delete.
func (r *repeatedWrites) wrote(details managed.AdditionalDetails, err error) {
	if err != nil {
		return
	}
	// A credential gets another ID each time that it is issued.
	details = maps.Clone(details)
	delete(details, "mint")

	if actions := fmt.Sprint(details); actions != r.streak.actions {
		r.streak = streak{cause: r.streak.cause, actions: actions}
	}
	r.streak.count++
	r.streak.backoff.Tried(r.attempt, nil)
}
