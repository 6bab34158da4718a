// Package pass lets the code that runs within one reconcile pass shape the next:
// it can arrange to be woken, hold a place in a queue, or ask to be polled soon.
package pass

import (
	"context"
	"reflect"
	"time"
)

// A Subject is one resource across its passes. Its pointer is its identity.
// Passes of one resource never overlap, so only Wake is safe for concurrent use.
type Subject struct {
	wake func()
	held map[string]func()
	kept map[reflect.Type]any
}

// NewSubject returns a Subject that is woken by calling wake, which must not block.
func NewSubject(wake func()) *Subject { return &Subject{wake: wake, kept: map[reflect.Type]any{}} }

// Wake asks for a pass as soon as possible.
func (s *Subject) Wake() { s.wake() }

// Release lets go of all that the last pass held.
func (s *Subject) Release() { (&Pass{Subject: s}).End() }

// Begin starts a pass. The caller must End it.
func (s *Subject) Begin(ctx context.Context) (context.Context, *Pass) {
	p := &Pass{Subject: s, held: map[string]func(){}}
	return context.WithValue(ctx, contextKey{}, p), p
}

// A Pass is one run of the reconciler for one Subject.
type Pass struct {
	Subject *Subject
	// Urgent says that a user has edited the resource, and waits for this pass.
	Urgent bool

	held   map[string]func()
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

// Hold keeps something, such as a watch or a place in a queue, until the end of
// the first pass that does not hold the same key again. So nothing stays held by
// a resource that is paused, failing or gone.
func (p *Pass) Hold(key string, release func()) { p.held[key] = release }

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
	kept, key := From(ctx).Subject.kept, reflect.TypeFor[T]()
	value, ok := kept[key].(*T)
	if !ok {
		value = new(T)
		kept[key] = value
	}
	return value
}

// End releases what the previous pass held and this one did not.
func (p *Pass) End() {
	for key, release := range p.Subject.held {
		if _, renewed := p.held[key]; !renewed {
			release()
		}
	}
	p.Subject.held = p.held
}
