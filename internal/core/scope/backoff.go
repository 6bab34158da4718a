package scope

import (
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	firstBackoff = 5 * time.Second
	maxBackoff   = time.Hour
	maxDoublings = 10
)

// A Backoff spaces out the tries of one operation that is rejected, or that is accepted and
// fails later. The reconciler's own backoff cannot do that: it resets when a request is
// accepted, and it never exceeds the poll interval.
type Backoff struct {
	inputs   string
	failures int
	// counted says that the latest failure is included in failures.
	counted   bool
	until     time.Time
	rejection error
}

// ShouldWait reports whether the next try must wait, and requeues the resource for it.
// Call it only while the last try has failed. A change of inputs ends the wait.
func (b *Backoff) ShouldWait(s *Scope, inputs string, now time.Time) bool {
	longQuiet := !b.counted && now.Sub(b.until) > maxBackoff
	if longQuiet {
		b.failures = 0
	}
	switch {
	case b.inputs != "" && b.inputs != inputs:
		*b = Backoff{counted: true}
	case !b.counted:
		b.counted = true
		b.until = now.Add(min(firstBackoff<<min(b.failures, maxDoublings), maxBackoff))
		b.failures++
	}
	b.inputs = inputs
	if !now.Before(b.until) {
		return false
	}
	s.RequeueAt(b.until)
	return true
}

// Tried records a try with these inputs, and its result.
func (b *Backoff) Tried(inputs string, result error) {
	if b.inputs != inputs {
		b.failures = 0
	}
	b.inputs = inputs
	b.counted = false
	b.rejection = nil
	if fault.Is(result, fault.Invalid) {
		b.rejection = result
	}
}

// LastRejection returns the Invalid fault of the last try, for as long as the next must wait.
// Observe reports it as Blocked, because an error from Create costs writes to the API server.
func (b *Backoff) LastRejection(s *Scope, inputs string, now time.Time) error {
	if b.rejection != nil && b.ShouldWait(s, inputs, now) {
		return b.rejection
	}
	return nil
}
