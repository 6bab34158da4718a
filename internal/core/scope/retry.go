package scope

import (
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	firstHoldOff = 5 * time.Second
	maxHoldOff   = time.Hour
	maxDoublings = 10
)

// A Retry spaces the tries of an operation that is refused, or that is accepted and
// then fails. The pacer takes an acceptance for a success, and stops at the poll.
type Retry struct {
	inputs   string
	failures int
	// holding says that the latest failure has been counted.
	holding bool
	until   time.Time
	refusal error
}

// HoldOff is called while the last try stands as failed. It reports whether the
// next must wait, and arranges the pass for it. Changed inputs are tried at once.
func (r *Retry) HoldOff(p *Pass, inputs string, now time.Time) bool {
	if now.Sub(r.until) > maxHoldOff && !r.holding {
		r.failures = 0
	}
	switch {
	case r.inputs != inputs && r.inputs != "":
		*r = Retry{holding: true}
	case !r.holding:
		r.holding, r.until = true, now.Add(min(firstHoldOff<<min(r.failures, maxDoublings), maxHoldOff))
		r.failures++
	}
	r.inputs = inputs
	if !now.Before(r.until) {
		return false
	}
	p.WakeAt(r.until)
	return true
}

// Tried notes a try with these inputs, and the answer to it.
func (r *Retry) Tried(inputs string, answer error) {
	if r.inputs != inputs {
		r.failures = 0
	}
	if r.inputs, r.holding, r.refusal = inputs, false, nil; fault.Is(answer, fault.Invalid) {
		r.refusal = answer
	}
}

// Refusal returns the answer that refused the last try, for as long as the next
// must wait. Returned by Observe, it costs no writes.
func (r *Retry) Refusal(p *Pass, inputs string, now time.Time) error {
	if r.refusal != nil && r.HoldOff(p, inputs, now) {
		return r.refusal
	}
	return nil
}
