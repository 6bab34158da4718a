package harness

import (
	"cmp"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// steppedAnnotation means nothing to the provider, so a change to it starts a reconcile
// and, unlike Crossplane's reconcile request, clears no backoff.
const steppedAnnotation = "example.test/clock-offset"

// A clock runs with real time, ahead of it by the sum of a test's steps.
type clock struct {
	offset atomic.Int64
	// stoppedAt is nil while the clock runs.
	stoppedAt atomic.Pointer[time.Time]
}

func (c *clock) Now() time.Time {
	now := cmp.Or(c.stoppedAt.Load(), new(time.Now()))
	return now.Add(time.Duration(c.offset.Load()))
}

func (c *clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Now returns the time that the controllers of Start's providers read.
func (e *Env) Now() time.Time { return e.clock.Now() }

// StopClock holds that time still, so that a slow machine cannot miss one of the provider's deadlines.
// resume lets it catch up with real time.
func (e *Env) StopClock() (resume func()) {
	e.clock.stoppedAt.Store(new(time.Now()))
	return func() { e.clock.stoppedAt.Store(nil) }
}

// Step moves that time forward. The work queues' timers are real, so it also annotates
// the objects to have them reconciled. Clients, simulators and StartBinary keep real time.
func (e *Env) Step(d time.Duration, objects ...client.Object) {
	e.Helper()
	offset := time.Duration(e.clock.offset.Add(int64(d)))
	for _, obj := range objects {
		e.Must(client.IgnoreNotFound(e.tryAnnotate(obj, steppedAnnotation, offset.String())))
	}
}
