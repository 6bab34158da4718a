package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

// revocation sets revoke-before on the instance of all bindings, under SAP's limits.
func (b *bench) revocation(ctx context.Context) error {
	w := &bindings{}
	return b.withStage(ctx, w, func(s *stage) error {
		if _, _, err := s.bulk(ctx, "bindings, before a revocation", ours, b.Size, 0); err != nil {
			return err
		}
		old := sets.New[string]()
		for _, o := range w.account.Objects(smsim.Bindings) {
			old.Insert(o.ID)
		}
		// The limits begin only now, so that the creates have used up none of them.
		w.account.Set(func(c *smsim.Conditions) { c.Limits = smsim.PublishedLimits() })

		report := b.countCalls(w.wire())
		start := time.Now()
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationRevokeBefore, start.UTC().Format(time.RFC3339))
		if err := s.Client.Patch(ctx, newInstance(namespace), client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
		isOld := func(o smsim.Object) bool { return old.Has(o.ID) }
		err := until(ctx, "the old bindings to be gone", func() bool {
			// Copying every binding takes CPU from the programs that are measured.
			_ = sleep(ctx, 250*time.Millisecond)
			return !slices.ContainsFunc(w.account.Objects(smsim.Bindings), isOld)
		})
		if err != nil {
			return err
		}
		floor := revocationFloor(b.Size)
		b.atMost(fmt.Sprintf("revoke-before: time over the floor of %s", floor), time.Since(start).Seconds()/floor.Seconds(), 1.3, "times")
		report()
		return nil
	})
}

// revocationFloor returns the time for n deletes and no other call. The last comes after every full window.
func revocationFloor(n int) time.Duration {
	var waited time.Duration
	for _, l := range smsim.PublishedLimits() {
		if l.On == (sim.Call{Scope: smsim.Bindings}) {
			waited = max(waited, time.Duration((n-1)/l.Calls)*l.Window)
		}
	}
	return waited + operationTime
}

// countCalls returns a function that records the calls to Service Manager since now.
func (b *bench) countCalls(wire *sim.Wire) (report func()) {
	calls := []struct {
		name    string
		pattern sim.Call
		before  int
	}{
		{name: "deletes", pattern: sim.Call{Op: "Delete", Scope: smsim.Bindings}},
		{name: "creates", pattern: sim.Call{Op: "Create", Scope: smsim.Bindings}},
		{name: "lists", pattern: sim.Call{Op: "List", Scope: smsim.Bindings}},
		{name: "calls in all"},
		{name: "calls refused", pattern: sim.Call{Status: http.StatusTooManyRequests}},
	}
	for i, c := range calls {
		calls[i].before = wire.Count(c.pattern)
	}
	return func() {
		for _, c := range calls {
			b.withoutTarget("revoke-before: "+c.name, float64(wire.Count(c.pattern)-c.before), "")
		}
	}
}
