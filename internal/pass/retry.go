package pass

import "time"

const (
	firstHoldOff = 5 * time.Second
	maxHoldOff   = time.Hour
	maxDoublings = 10
)

// A Retry spaces the tries of an operation that is accepted and then fails. The
// pacer cannot, since it sees each acceptance as a success.
type Retry struct {
	inputs   string
	failures int
	// holding says that the latest failure has been counted.
	holding bool
	until   time.Time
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

// Trying says that a try with these inputs is being sent.
func (r *Retry) Trying(inputs string) {
	if r.inputs != inputs {
		r.failures = 0
	}
	r.inputs, r.holding = inputs, false
}
