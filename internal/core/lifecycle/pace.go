package lifecycle

import (
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// While something is in progress, the delay is a tenth of the time that it
	// has taken, so its end is noticed at most a tenth late.
	progressShare    = 10
	minProgressDelay = 650 * time.Millisecond
	maxProgressDelay = 15 * time.Second

	// Behind a backlog, polls of progress would only take workers from it.
	delayPerAhead   = 2 * time.Millisecond
	maxBacklogDelay = 5 * time.Second

	firstRetryDelay = time.Second
	maxRetryDelay   = time.Minute
	maxDoublings    = 20

	minPoll = time.Second
)

// An outcome is what a pass means for the timing of the next.
type outcome struct {
	err error
	// refused says that err came from a call that tried to change something.
	refused bool
	// progress names what is in progress outside, if anything is.
	progress   string
	generation int64
	poll, took time.Duration
	// ahead is how many passes wait for the same workers.
	ahead int
}

// A pacer turns one resource's outcomes into delays.
type pacer struct {
	progress string
	since    time.Time

	generation int64
	failures   int
}

// next returns the delay before the next pass, and whether that is a mere poll.
func (p *pacer) next(o outcome, now time.Time) (delay time.Duration, atRest bool) {
	f := fault.Of(o.err)
	if f.Class == fault.Waiting && !o.refused {
		o.err, o.progress = nil, o.err.Error()
	}
	if o.progress != p.progress || o.generation != p.generation {
		p.progress, p.since = o.progress, now
	}
	if o.err == nil || o.generation != p.generation {
		p.generation, p.failures = o.generation, 0
	}

	switch {
	case o.err != nil:
		delay = min(firstRetryDelay<<min(p.failures, maxDoublings), o.poll)
		p.failures++
		switch f.Class {
		case fault.Invalid:
			// Retried at all because the cure may lie outside, as with a quota.
			return delay, delay == o.poll
		case fault.Waiting:
			return min(delay, maxProgressDelay), false
		default:
			return max(min(delay, maxRetryDelay), f.RetryAfter), false
		}
	case o.progress == "" || f.Woken:
		return o.poll, true
	default:
		least := max(minProgressDelay, min(time.Duration(o.ahead)*delayPerAhead, maxBacklogDelay))
		return min(max(now.Sub(p.since)/progressShare, least), max(maxProgressDelay-o.took, minProgressDelay), o.poll), false
	}
}
