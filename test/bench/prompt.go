package main

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	// tries is how many samples are taken, of which the slowest is reported.
	tries = 10
	// longOperationTime outlasts the backoff.
	longOperationTime = 3 * time.Minute
)

// shortOperations makes resources one after another, on an otherwise idle provider.
func (b *bench) shortOperations(ctx context.Context) error {
	for _, w := range workloads() {
		err := b.withStage(ctx, w, func(s *stage) error {
			if _, err := s.start(ctx, ours); err != nil {
				return err
			}
			var slowest time.Duration
			for i := range tries {
				// The times differ, so that operations end at different points between two polls.
				w.take(operationTime + time.Duration(i)*70*time.Millisecond)
				late, err := s.lateness(ctx, w, i)
				if err != nil {
					return err
				}
				slowest = max(slowest, late)
			}
			b.atMost(fmt.Sprintf("%s: from the end of the operation to Ready, slowest of %d", w, tries), slowest.Seconds(), 1, "s")
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lateness creates resource i, and returns how long after its external object it was Ready.
func (s *stage) lateness(ctx context.Context, w timedWorkload, i int) (time.Duration, error) {
	if err := s.create(ctx, i, i+1, w.resource); err != nil {
		return 0, err
	}
	if err := s.awaitReady(ctx, i+1); err != nil {
		return 0, err
	}
	at, externalName := s.readiness.of(nameOf(i))
	return at.Sub(w.finished(i, externalName)), nil
}

// longOperation finds the longest time between two calls while a profile is being made.
func (b *bench) longOperation(ctx context.Context) error {
	w := &profiles{operationTime: longOperationTime}
	return b.withStage(ctx, w, func(s *stage) error {
		if err := s.populate(ctx, 1); err != nil {
			return err
		}
		if _, err := s.start(ctx, ours); err != nil {
			return err
		}
		var longest time.Duration
		calls, last := 0, time.Now()
		err := until(ctx, "the profile", func() bool {
			if now := w.wire().Count(sim.Call{}); now > calls {
				calls, last, longest = now, time.Now(), max(longest, time.Since(last))
			}
			return s.readiness.count() > 0
		})
		if err == nil {
			b.atMost(fmt.Sprintf("profiles: longest time between polls in %s", longOperationTime), longest.Round(100*time.Millisecond).Seconds(), 15, "s")
			b.withoutTarget(fmt.Sprintf("profiles: external calls in %s", longOperationTime), float64(calls), "")
		}
		return err
	})
}

// edit changes resource i, and returns how long that took to reach the external system.
func (s *stage) edit(ctx context.Context, w timedWorkload, i int) (time.Duration, error) {
	arrived, err := s.beginEdit(ctx, w, i)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	err = arrived()
	return time.Since(start), err
}

// beginEdit changes resource i, and returns a function that waits for that to reach the external system.
func (s *stage) beginEdit(ctx context.Context, w timedWorkload, i int) (func() error, error) {
	value := fmt.Sprint(time.Now().UnixNano())
	_, externalName := s.readiness.of(nameOf(i))
	err := s.Client.Patch(ctx, w.resource(i), client.RawPatch(types.MergePatchType, []byte(w.edit(value))))
	return func() error {
		return until(ctx, "an edit", func() bool { return w.edited(i, externalName, value) })
	}, err
}

// slowestEdit edits resources that are spread over the first n, from the last down.
func (s *stage) slowestEdit(ctx context.Context, w timedWorkload, n int) (slowest time.Duration, err error) {
	for try := range tries {
		took, err := s.edit(ctx, w, n-1-try*n/tries)
		if err != nil {
			return 0, err
		}
		slowest = max(slowest, took)
	}
	return slowest, nil
}

// failover stops each leader in turn, and times an edit that only the next can carry out.
func (b *bench) failover(ctx context.Context) error {
	const handovers = 5
	w := newBindings()
	return b.withStage(ctx, w, func(s *stage) error {
		if err := s.populate(ctx, b.Size); err != nil {
			return err
		}
		leader, err := s.start(ctx, ours, "--leader-election")
		if err != nil {
			return err
		}
		if err := s.awaitReady(ctx, b.Size); err != nil {
			return err
		}
		var slowest time.Duration
		for try := range handovers {
			standby, err := s.start(ctx, ours, "--leader-election")
			if err != nil {
				return err
			}
			// The wait differs, so that the leader stops at different points between the standby's tries for the lease.
			if err := sleep(ctx, settle+time.Duration(try)*700*time.Millisecond); err != nil {
				return err
			}
			stopped := time.Now()
			leader.Stop(syscall.SIGTERM)
			if _, err := s.edit(ctx, w, b.Size-1-try); err != nil {
				return err
			}
			leader, slowest = standby, max(slowest, time.Since(stopped))
		}
		b.atMost(fmt.Sprintf("bindings: from the leader's SIGTERM to an edit done, slowest of %d", handovers), slowest.Seconds(), 5, "s")
		return nil
	})
}
