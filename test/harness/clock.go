package harness

import (
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// steppedAnnotation means nothing to the provider, so a change to it starts a reconcile
// and, unlike Crossplane's reconcile request, clears no backoff.
const steppedAnnotation = "example.test/clock-offset"

// A clock runs with real time, ahead of it by the sum of a test's steps.
type clock struct{ offset atomic.Int64 }

func (c *clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

func (c *clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Now returns the time that the controllers of Start's providers read.
func (e *Env) Now() time.Time { return e.clock.Now() }

// Step moves that time forward. The work queues' timers are real, so it also annotates
// the objects to have them reconciled. Clients, simulators and StartBinary keep real time.
func (e *Env) Step(d time.Duration, objects ...client.Object) {
	e.Helper()
	offset := time.Duration(e.clock.offset.Add(int64(d)))
	for _, obj := range objects {
		e.Must(client.IgnoreNotFound(e.tryAnnotate(obj, steppedAnnotation, offset.String())))
	}
}
