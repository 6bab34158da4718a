// Package scope lets the code that runs within one reconcile pass shape the next:
// it can arrange to be woken, hold a place in a queue, or ask to be polled soon.
package scope

import (
	"context"
	"slices"
	"time"
)

// A Subject is one resource across its passes. Its pointer is its identity.
// Passes of one resource never overlap, so only Wake is safe for concurrent use.
type Subject struct {
	wake func()
	held []Holding
	// kept has one pointer of each type that Recall was asked for.
	kept []any
}

// A Holding is something that a Subject can hold, such as a watch or a place in a
// queue. Equal values are the same thing.
type Holding interface{ Release(*Subject) }

// NewSubject returns a Subject that is woken by calling wake, which must not block.
func NewSubject(wake func()) *Subject { return &Subject{wake: wake} }

// Wake asks for a pass as soon as possible.
func (s *Subject) Wake() { s.wake() }

// Release lets go of all that the last pass held.
func (s *Subject) Release() { (&Pass{Subject: s}).End() }

// Begin starts a pass. The caller must End it.
func (s *Subject) Begin(ctx context.Context) (context.Context, *Pass) {
	p := &Pass{Subject: s, held: make([]Holding, 0, len(s.held))}
	return context.WithValue(ctx, contextKey{}, p), p
}

// A Pass is one run of the reconciler for one Subject.
type Pass struct {
	Subject *Subject
	// Urgent says that a user has edited the resource, and waits for this pass.
	Urgent bool
	// NeedsStatus says that the next pass goes on from the status that this one saves.
	NeedsStatus bool
	// Inputs, if a kind sets it, changes with what its writes depend on beside the spec.
	Inputs string

	held   []Holding
	within time.Duration
	wakeAt time.Time
}

type contextKey struct{}

// From returns the pass that ctx belongs to. Outside a pass it returns one whose
// Subject is never woken.
func From(ctx context.Context) *Pass {
	if p, ok := ctx.Value(contextKey{}).(*Pass); ok {
		return p
	}
	_, p := NewSubject(func() {}).Begin(ctx)
	return p
}

// Hold keeps h until the end of the first pass that does not hold it again. So nothing
// stays held by a resource that is paused, failing or gone. It reports whether h is new.
func (p *Pass) Hold(h Holding) bool {
	if slices.Contains(p.held, h) {
		return false
	}
	p.held = append(p.held, h)
	return !slices.Contains(p.Subject.held, h)
}

// RecheckWithin caps the delay before the next pass.
func (p *Pass) RecheckWithin(d time.Duration) {
	if p.within == 0 || d < p.within {
		p.within = d
	}
}

// WakeAt asks for a pass no later than t. The zero time asks for none.
func (p *Pass) WakeAt(t time.Time) {
	if !t.IsZero() && (p.wakeAt.IsZero() || t.Before(p.wakeAt)) {
		p.wakeAt = t
	}
}

// Cap returns delay, or less if RecheckWithin or WakeAt asked for that.
func (p *Pass) Cap(delay time.Duration) time.Duration {
	if p.within != 0 {
		delay = min(delay, p.within)
	}
	if !p.wakeAt.IsZero() {
		// A delay of zero would mean no pass at all.
		delay = min(delay, max(time.Until(p.wakeAt), time.Millisecond))
	}
	return delay
}

// Recall returns the one T that ctx's resource keeps between passes. A restart
// resets it, so it may only save calls or set a pace.
func Recall[T any](ctx context.Context) *T {
	s := From(ctx).Subject
	for _, kept := range s.kept {
		if value, ok := kept.(*T); ok {
			return value
		}
	}
	value := new(T)
	s.kept = append(s.kept, value)
	return value
}

// End releases what the previous pass held and this one did not.
func (p *Pass) End() {
	for _, h := range p.Subject.held {
		if !slices.Contains(p.held, h) {
			h.Release(p.Subject)
		}
	}
	p.Subject.held = p.held
}
