package lifecycle

import (
	"cmp"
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

// maxIneffective is how often a write may have no effect before it backs off. It is more
// than one, because the read that follows a write can lag.
const maxIneffective = 2

// repeatedWrites follows a resource's writes until a read confirms them. It backs off a
// write that is accepted and has no effect, and keeps a failure in Synced during the retries.
type repeatedWrites struct {
	// attempt changes when the user edits the resource, or its other inputs.
	attempt string
	inputs  string
	streak  streak
	// failed is the last operation that the kind reported as failed, and tries again.
	failed error
}

// A streak is one write that was accepted several times in a row.
type streak struct {
	// cause is what Observe last asked to have done.
	cause cause
	// actions are what the write did.
	actions string
	count   int

	backoff scope.Backoff
	// failure is set from the first backoff on.
	failure error
}

// A cause is a step, and the difference that calls for it. The zero value calls for none.
type cause struct {
	step step
	diff string
}

func causeOf(mg Managed, o Observation) cause {
	switch deleted := meta.WasDeleted(mg); {
	case deleted && o.ResourceExists:
		return cause{step: stepDelete, diff: "the external resource still exists"}
	case deleted:
		return cause{}
	case !o.ResourceExists && policy.Allows(mg, policy.Create):
		return cause{step: stepCreate, diff: absentMessage}
	case o.ResourceExists && !o.ResourceUpToDate && policy.Allows(mg, policy.Update):
		return cause{step: stepUpdate, diff: o.Diff}
	default:
		return cause{}
	}
}

// failure returns what Synced is to say while a write is tried again, or nil.
func (r *repeatedWrites) failure() error { return cmp.Or(r.streak.failure, r.failed) }

// afterObserve takes Observe's result, with its error or what blocks it. It returns err, or
// else a failure while the next write must wait.
func (r *repeatedWrites) afterObserve(s *scope.Scope, mg Managed, o Observation, err error, now time.Time) error {
	// An Observe that fails early has not read the inputs.
	r.inputs = cmp.Or(s.Inputs, r.inputs)
	attempt := Attempt(mg, r.inputs)
	current := causeOf(mg, o)
	creating := mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating

	edited := attempt != r.attempt
	confirmed := err == nil && current == cause{} && !creating
	created := r.streak.cause.step == stepCreate && o.ResourceExists
	progressed := err == nil && current != r.streak.cause
	r.attempt = attempt
	switch {
	case fault.Of(err).Retried:
		r.streak = streak{}
		r.failed = err
	case edited, confirmed, fault.Is(err, fault.Invalid):
		r.streak = streak{}
		r.failed = nil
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
	if r.streak.backoff.ShouldWait(s, attempt, now) {
		return r.streak.failure
	}
	return nil
}

// afterWrite takes the result of a Create, an Update or a Delete.
func (r *repeatedWrites) afterWrite(details managed.AdditionalDetails, err error) {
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
