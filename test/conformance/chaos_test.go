package conformance

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	// leastKills is what the long schedule must reach, so that three seeds give 2,000.
	leastKills = 670
	// scenariosAtOnce keeps two cores busy, since a scenario spends half its time waiting.
	scenariosAtOnce = 5
)

func TestChaos(t *testing.T) {
	schedule := shortSchedule
	if *long {
		schedule = longSchedule
	}
	var (
		running    sync.WaitGroup
		unfinished atomic.Int64
	)
	// t.Parallel would start the scenarios in any order.
	slots := make(chan struct{}, scenariosAtOnce)
	for _, e := range schedule {
		for i := range max(1, e.times) {
			slots <- struct{}{}
			unfinished.Add(1)
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(fmt.Sprintf("%s%d", e.name, i+1), func(t *testing.T) {
					env := newEnvironment(t, e)
					defer env.report()
					e.run(env)
					unfinished.Add(-1)
				})
			})
		}
	}
	running.Wait()
	fmt.Printf("seed %d\n\n%s", *seed, totals)
	if unfinished.Load() == 0 {
		checkCoverage(t)
	}
}

func without(left *kind) []*kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return k == left })
}

// close stops the providers and applications, and returns the findings once all their output is recorded.
func (env *environment) close() []finding {
	env.disarm()
	env.eventually(func() bool { return !env.faultInProgress() })
	for _, r := range env.resources {
		r.stack.provider.stop()
		if r.application != nil {
			r.application.stop()
		}
	}
	env.findingLog.add(env.recorder.leaks()...)
	return env.findingLog.all()
}

func (env *environment) report() {
	for _, f := range env.close() {
		totals.note(f)
		env.t.Errorf("%s: %s", f.check, f.text)
	}
	if emptyChannels := env.recorder.emptyChannels(); len(emptyChannels) > 0 {
		env.t.Errorf("nothing was recorded from these, so no leak could be found there: %v", emptyChannels)
	}
	if env.t.Failed() {
		env.t.Logf("to replay: go test ./test/conformance -run '%s$' -chaos=%t -seed=%d", env.t.Name(), *long, *seed)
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
	for _, f := range features {
		if totals.features[f] == 0 {
			t.Errorf("no resource reached a steady state with %s", f)
		}
	}
	for _, k := range kinds {
		for _, s := range []state{unseen, working, invalid, paused, deleting} {
			if totals.statuses[k][s] == 0 {
				t.Errorf("no status of a %s that is %s was judged", k.name, s)
			}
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
