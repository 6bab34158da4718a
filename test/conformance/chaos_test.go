package conformance

import (
	"fmt"
	"slices"
	"testing"
)

// leastKills is what the long schedule must reach.
const leastKills = 200

// An episode is a script for one world.
type episode struct {
	name string
	play func(*world)
	// short and long are how often each schedule has it.
	short, long int
	// alone keeps other episodes of the short schedule off its site.
	alone bool
}

// episodes has the slow ones first, so that the long schedule ends evenly.
var episodes = []episode{
	{name: "Failovers", play: failovers, short: 1, long: 1},
	{name: "LongHangs", play: longHangs, long: 1},
	{name: "APIRestarts", play: apiRestarts, short: 1, long: 1, alone: true},
	{name: "Kills", play: kills, short: 1, long: 3},
	{name: "BadNetwork", play: badNetwork, short: 1, long: 1},
	{name: "LaggingLists", play: laggingLists, long: 1},
	{name: "Haste", play: haste, short: 1, long: 3},
	{name: "Restores", play: restores, short: 1, long: 1},
	{name: "Swaps", play: swaps, short: 1, long: 1},
	{name: "Rivals", play: rivals, short: 1, long: 1},
	{name: "Wipes", play: wipes, short: 1, long: 2},
}

func TestChaos(t *testing.T) {
	scheduled, played := 0, 0
	t.Cleanup(func() {
		fmt.Printf("seed %d\n\n%s", *seed, totals)
		if played == scheduled && !t.Failed() {
			checkCoverage(t)
		}
	})
	for _, e := range episodes {
		times, cast := e.long, kinds
		if !*long {
			times = e.short
		}
		// A cluster has room for one mesh, which also costs more CPU than all the rest.
		if !*long && e.name != "Kills" {
			cast = slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return k == controlPlane })
		}
		for i := range times {
			scheduled++
			t.Run(fmt.Sprintf("%s%d", e.name, i+1), func(t *testing.T) {
				if played++; *long || !e.alone {
					t.Parallel()
				}
				w := newWorld(t, cast)
				defer w.conclude()
				e.play(w)
			})
		}
	}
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
		if totals.faults[f] == 0 && *long {
			t.Errorf("there was no %s", f)
		}
	}
	if *long && totals.faults[kill] < leastKills {
		t.Errorf("there were %d kills, want %d", totals.faults[kill], leastKills)
	}
}
