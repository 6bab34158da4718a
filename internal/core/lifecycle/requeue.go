package lifecycle

import (
	"context"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// While an operation is in progress, the delay is a tenth of the time that it has taken.
	// So we notice its end at most a tenth late.
	progressShare    = 10
	minProgressDelay = 650 * time.Millisecond
	maxProgressDelay = 15 * time.Second

	// Behind a backlog the delay is longer, since polls of progress would take workers from it.
	delayPerQueued  = 2 * time.Millisecond
	maxBacklogDelay = 5 * time.Second

	firstRetryDelay = time.Second
	maxRetryDelay   = time.Minute
	maxDoublings    = 20

	// A conflict needs no backoff, because the next reconcile reads from the API server.
	conflictDelay = 20 * time.Millisecond
	// jitter spreads the reconciles of resources that were created, or throttled, together.
	jitter  = 0.1
	minPoll = time.Second
)

// requeue returns the delay and the priority of the next reconcile.
func (r *Reconciler[T, S]) requeue(ctx context.Context, rec *reconciliation) reconcile.Result {
	s, now := scope.From(ctx), rec.now()
	o := rec.outcome()
	o.queued = r.queue.backlogOf(requestFor(rec.mg))
	markSpan(trace.SpanFromContext(ctx), o.err)

	pausedOrGone := rec.result.IsZero()
	switch {
	case rec.state.conflicted:
		return reconcile.Result{RequeueAfter: conflictDelay}
	case pausedOrGone && (rec.access.Reviewed || s.WantsRequeue()):
		return rec.requeueAfter(s.Cap(r.env.Poll, now), priorityNew)
	case pausedOrGone:
		return reconcile.Result{}
	}

	delay, atRest := rec.state.requeuePolicy.next(o, now)
	if atRest || fault.Is(o.err, fault.Throttled) {
		delay = wait.Jitter(delay, jitter)
	}
	if atRest {
		delay = s.CapPoll(delay, now)
	}
	if sooner := s.Cap(delay, now); sooner < delay {
		return rec.requeueAfter(sooner, priorityProgress)
	}
	switch {
	case atRest:
		return rec.requeueAfter(delay, priorityPoll)
	case o.err != nil && !fault.Is(o.err, fault.Waiting):
		return rec.requeueAfter(delay, priorityNew)
	default:
		return rec.requeueAfter(delay, priorityProgress)
	}
}

// requeueAfter raises the priority of a reconcile that reviews access, so that new resources do not delay a denial.
func (rec *reconciliation) requeueAfter(delay time.Duration, priority int) reconcile.Result {
	if rec.review != nil && rec.review.CrossesNamespaces {
		priority = max(priority, priorityProgress)
	}
	return reconcile.Result{RequeueAfter: delay, Priority: &priority}
}

// An outcome is what a reconcile means for the timing of the next.
type outcome struct {
	err error
	// fromWrite says that err came from Create, Update or Delete.
	fromWrite bool
	// progress names what is in progress in the external system, if anything is.
	progress   string
	generation int64
	poll, took time.Duration
	// queued is how many reconciles wait for the same workers.
	queued int
}

func (rec *reconciliation) outcome() outcome {
	o := outcome{err: rec.err, fromWrite: rec.step.writes(), poll: rec.env.Poll, took: rec.now().Sub(rec.began)}
	if !rec.statusSaved {
		// Crossplane gave up without an error, as it does after a conflict over a Secret.
		if o.err == nil && !rec.result.IsZero() {
			o.progress = "retry"
		}
		return o
	}

	mg := rec.mg
	o.generation = mg.GetGeneration()
	o.poll = rec.env.PollOf(mg)

	// Crossplane sets RequeueAfter for a poll. Without it, Synced False is a failure of its own.
	synced := mg.GetCondition(xpv2.TypeSynced)
	failed := synced.Status == corev1.ConditionFalse && synced.Reason != xpv2.ReasonReconcilePaused
	if o.err == nil && failed && rec.result.RequeueAfter == 0 {
		o.err = errors.New(synced.Message)
	}

	switch reason := mg.GetCondition(xpv2.TypeReady).Reason; {
	case reason == xpv2.ReasonCreating, reason == xpv2.ReasonDeleting:
		o.progress = string(reason)
	case rec.wrote():
		o.progress = string(rec.step)
	}
	return o
}

// A requeuePolicy turns one resource's outcomes into delays.
type requeuePolicy struct {
	progress      string
	progressSince time.Time

	generation int64
	failures   int
}

// next returns the delay before the next reconcile, and whether that is only a poll.
func (p *requeuePolicy) next(o outcome, now time.Time) (delay time.Duration, atRest bool) {
	f := fault.Of(o.err)
	// A wait counts as progress. One that a write returned has cost API writes, so it backs off.
	if f.Class == fault.Waiting && !o.fromWrite {
		o.progress = o.err.Error()
		o.err = nil
	}

	edited := o.generation != p.generation
	p.generation = o.generation
	if edited || o.progress != p.progress {
		p.progress = o.progress
		p.progressSince = now
	}
	if edited || o.err == nil {
		p.failures = 0
	}

	switch {
	case o.err != nil:
		return p.afterFailure(f, o.poll)
	case o.progress == "", f.Watched:
		return o.poll, true
	default:
		backlogDelay := min(time.Duration(o.queued)*delayPerQueued, maxBacklogDelay)
		longest := max(maxProgressDelay-o.took, minProgressDelay)
		delay = max(now.Sub(p.progressSince)/progressShare, minProgressDelay, backlogDelay)
		return min(delay, longest, o.poll), false
	}
}

func (p *requeuePolicy) afterFailure(f fault.Error, poll time.Duration) (delay time.Duration, atRest bool) {
	delay = min(firstRetryDelay<<min(p.failures, maxDoublings), poll)
	p.failures++
	switch f.Class {
	case fault.Invalid:
		// This is retried at all because the fix may be external, such as a higher quota.
		return delay, delay == poll
	case fault.Waiting:
		return min(delay, maxProgressDelay), false
	default:
		return max(min(delay, maxRetryDelay), f.RetryAfter), false
	}
}
