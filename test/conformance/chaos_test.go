package conformance

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	// leastKills is what the long schedule must reach.
	leastKills = 200
	// episodesAtOnce keeps two cores busy, since an episode spends half its time waiting.
	episodesAtOnce = 4
)

func TestChaos(t *testing.T) {
	schedule := shortSchedule
	if *long {
		schedule = longSchedule
	}
	var (
		running  sync.WaitGroup
		unplayed atomic.Int64
	)
	// Not t.Parallel, which would start them in any order.
	turns := make(chan struct{}, episodesAtOnce)
	for _, e := range schedule {
		for i := range e.times {
			turns <- struct{}{}
			unplayed.Add(1)
			running.Go(func() {
				defer func() { <-turns }()
				t.Run(fmt.Sprintf("%s%d", e.name, i+1), func(t *testing.T) {
					w := newWorld(t, e.kinds)
					defer w.conclude()
					e.play(w)
					unplayed.Add(-1)
				})
			})
		}
	}
	running.Wait()
	fmt.Printf("seed %d\n\n%s", *seed, totals)
	if unplayed.Load() == 0 {
		checkCoverage(t)
	}
}

func without(left *kind) []*kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return k == left })
}

// close stops the providers, and returns the findings once all that they said is in.
func (w *world) close() []finding {
	for _, r := range w.resources {
		r.stack.wire.calm()
	}
	w.eventually(func() bool { return !w.disturbed() })
	for _, r := range w.resources {
		r.stack.provider.end()
	}
	w.ledger.add(w.ears.leaks()...)
	return w.ledger.all()
}

func (w *world) conclude() {
	for _, f := range w.close() {
		totals.note(f)
		w.t.Errorf("%s: %s", f.check, f.text)
	}
	if silent := w.ears.silent(); len(silent) > 0 {
		w.t.Errorf("nothing was heard of these, so no leak could be found there: %v", silent)
	}
	if w.t.Failed() {
		w.t.Logf("to replay: go test ./test/conformance -run '%s$' -chaos=%t -seed=%d", w.t.Name(), *long, *seed)
	}
}

// checkCoverage fails a whole schedule that did less than it claims.
func checkCoverage(t *testing.T) {
	t.Helper()
	for _, f := range faults {
		if totals.faults[f] == 0 {
			t.Errorf("there was no %s", f)
		}
	}
	if !*long {
		return
	}
	for _, k := range kinds {
		for p, n := range totals.kills[k] {
			if n == 0 {
				t.Errorf("no kill hit the %s of a %s", p, k.name)
			}
		}
	}
	if totals.faults[kill] < leastKills {
		t.Errorf("there were %d kills, want %d", totals.faults[kill], leastKills)
	}
}
