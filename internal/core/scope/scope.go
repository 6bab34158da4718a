// Package scope lets the code that runs within one reconcile arrange the next one. It can
// set the requeue time, keep a watch open, or keep a place in a queue.
package scope

import (
	"context"
	"slices"
	"time"
)

// A Resource stands for one managed resource across its reconciles. Its pointer is its identity.
// Reconciles of one resource never overlap, so only Enqueue is safe for concurrent use.
type Resource struct {
	enqueue func()
	held    []Holding
}

// A Holding is something that a Resource can hold, such as a watch or a place in a
// queue. Equal values are the same thing.
type Holding interface{ Release(*Resource) }

// NewResource returns a Resource that is reconciled by calling enqueue, which must not block.
func NewResource(enqueue func()) *Resource { return &Resource{enqueue: enqueue} }

// Enqueue asks for a reconcile as soon as possible.
func (r *Resource) Enqueue() { r.enqueue() }

// Release releases all that the last reconcile held.
func (r *Resource) Release() { (&Scope{Resource: r}).End() }

// Begin starts a reconcile, and puts its Scope in the context. The caller must End it.
func (r *Resource) Begin(ctx context.Context) (context.Context, *Scope) {
	s := &Scope{Resource: r, held: make([]Holding, 0, len(r.held))}
	return context.WithValue(ctx, contextKey{}, s), s
}

// A Scope belongs to one reconcile of one Resource.
type Scope struct {
	Resource *Resource
	// Urgent says that a user has edited the resource, and waits for this reconcile.
	Urgent bool
	// NeedsStatus says that the next reconcile depends on the status that this one saves.
	NeedsStatus bool
	// Inputs is a digest of what the kind's writes depend on beside the spec. It is optional.
	Inputs string

	secrets      []func() []string
	held         []Holding
	requeueAfter time.Duration
	requeueAt    time.Time
	pollAt       time.Time
}

type contextKey struct{}

// From returns the Scope in ctx. Without one, as in the CLI, it returns a Scope whose
// Resource is never enqueued.
func From(ctx context.Context) *Scope {
	if s, ok := ctx.Value(contextKey{}).(*Scope); ok {
		return s
	}
	return &Scope{Resource: NewResource(func() {})}
}

// Detach returns a context for work that may outlast the reconcile. It has no Scope, and is never cancelled.
func Detach(ctx context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(ctx), contextKey{}, nil)
}

// Hold keeps h until the end of the first reconcile that does not hold it again. So a
// resource that is paused, failing or gone holds nothing. It reports whether h is new.
func (s *Scope) Hold(h Holding) bool {
	if slices.Contains(s.held, h) {
		return false
	}
	s.held = append(s.held, h)
	return !slices.Contains(s.Resource.held, h)
}

// Hide adds secrets that no message of this reconcile may repeat. They are read only when a
// server's words are quoted.
func (s *Scope) Hide(secrets func() []string) { s.secrets = append(s.secrets, secrets) }

// Secrets returns all that Hide was given.
func (s *Scope) Secrets() []string {
	var all []string
	for _, read := range s.secrets {
		all = append(all, read()...)
	}
	return all
}

// RequeueAfter asks for the next reconcile within d.
func (s *Scope) RequeueAfter(d time.Duration) {
	if s.requeueAfter == 0 || d < s.requeueAfter {
		s.requeueAfter = d
	}
}

// RequeueAt asks for the next reconcile no later than t, by the controllers' clock.
// It ignores the zero time.
func (s *Scope) RequeueAt(t time.Time) {
	if t.IsZero() {
		return
	}
	if s.requeueAt.IsZero() || t.Before(s.requeueAt) {
		s.requeueAt = t
	}
}

// PollAt brings the next poll forward to t. Unlike RequeueAt, it leaves that reconcile behind other work.
func (s *Scope) PollAt(t time.Time) {
	if s.pollAt.IsZero() || t.Before(s.pollAt) {
		s.pollAt = t
	}
}

// CapPoll returns the delay of a poll, or less if PollAt asked for that.
func (s *Scope) CapPoll(delay time.Duration, now time.Time) time.Duration {
	return capAt(delay, s.pollAt, now)
}

// WantsRequeue reports whether RequeueAfter or RequeueAt has asked for a reconcile.
func (s *Scope) WantsRequeue() bool { return s.requeueAfter != 0 || !s.requeueAt.IsZero() }

// Cap returns delay, or less if RequeueAfter or RequeueAt asked for that.
func (s *Scope) Cap(delay time.Duration, now time.Time) time.Duration {
	if s.requeueAfter != 0 {
		delay = min(delay, s.requeueAfter)
	}
	return capAt(delay, s.requeueAt, now)
}

// capAt shortens a delay so that it ends by a deadline, unless that is zero.
func capAt(delay time.Duration, deadline, now time.Time) time.Duration {
	if deadline.IsZero() {
		return delay
	}
	// To controller-runtime, a delay of zero means no reconcile at all.
	return min(delay, max(deadline.Sub(now), time.Millisecond))
}

// End releases what the previous reconcile held and this one did not.
func (s *Scope) End() {
	for _, h := range s.Resource.held {
		if !slices.Contains(s.held, h) {
			h.Release(s.Resource)
		}
	}
	s.Resource.held = s.held
}
