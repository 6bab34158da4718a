package searchcluster

import (
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A write that has been undone maxUndone times, each within quietPeriod of the last, must wait.
const (
	maxUndone   = 3
	quietPeriod = 2 * time.Minute
)

// writeBackoff spaces out writes that are rejected, or that another controller keeps undoing.
// Package lifecycle does not see the latter, because it forgets a write once a read confirms it.
type writeBackoff struct {
	backoff scope.Backoff
	// inputs identify the write, and repeats is how often it has succeeded.
	inputs  string
	repeats int
	// allowedAt is when a write was last allowed, and waiting says that the next one was not.
	allowedAt time.Time
	waiting   bool
}

// check returns why a write must wait, or nil.
func (w *writeBackoff) check(s *scope.Scope, inputs string, now time.Time) error {
	if err := w.backoff.LastRejection(s, inputs, now); err != nil {
		return err
	}
	quiet := w.repeats > 0 && !w.waiting && now.Sub(w.allowedAt) > quietPeriod
	if w.inputs != inputs || quiet {
		*w = writeBackoff{inputs: inputs}
	}
	w.waiting = w.repeats >= maxUndone && w.backoff.ShouldWait(s, inputs, now)
	if w.waiting {
		return fault.Invalidf("another controller, a webhook or a default keeps undoing this change, which is tried less and less often; stop that, or make the spec agree with it")
	}
	w.allowedAt = now
	return nil
}

// tried records the result of the write that check has allowed.
func (w *writeBackoff) tried(result error) {
	w.backoff.Tried(w.inputs, result)
	if result == nil {
		w.repeats++
	}
}
