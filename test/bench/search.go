package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const (
	// resourcesPerSearchCluster makes a run of SearchClusters that much smaller than others.
	resourcesPerSearchCluster = 5
	// openSearchWrite is how long the simulator takes to store a user, beside the call's latency.
	openSearchWrite = 10 * time.Millisecond
)

func (b *bench) associations(ctx context.Context, w *associations) error {
	return b.withStage(ctx, w, func(s *stage) error {
		r, _, err := s.bulk(ctx, w.String(), ours, b.Size, b.Rest)
		if err != nil {
			return err
		}
		if w.engine == searchsim.OpenSearch {
			// It stores all users in one document, so they are written one at a time.
			floor := time.Duration(b.Size) * (latency + openSearchWrite)
			b.atMost(fmt.Sprintf("%s: time over the floor of %s", r.name, floor), r.took().Seconds()/floor.Seconds(), 1.2, "times")
		}
		if b.Rest > 0 {
			b.atMost(r.name+": calls a minute at rest", float64(r.rest.calls)/r.restFor.Minutes(), 300, "")
			b.atMost(r.name+": API writes at rest", sum(r.rest.writes), 0, "")
		}
		return nil
	})
}

func (b *bench) searchClusters(ctx context.Context) error {
	w := &searchClusters{}
	return b.withStage(ctx, w, func(s *stage) error {
		_, _, err := s.bulk(ctx, w.String(), ours, b.Size/resourcesPerSearchCluster, 0)
		return err
	})
}

// searchBaseline runs the three workloads at once, since they mostly wait.
func (b *bench) searchBaseline(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return b.runBaseline(ctx, onElasticsearch(), b.Size) })
	g.Go(func() error { return b.runBaseline(ctx, onOpenSearch(), b.Size) })
	g.Go(func() error { return b.runBaseline(ctx, &searchClusters{}, b.Size/resourcesPerSearchCluster) })
	return g.Wait()
}

// runBaseline records the baseline's time, and compares it with the provider's if that has run.
func (b *bench) runBaseline(ctx context.Context, w workload, n int) error {
	return b.withStage(ctx, w, func(s *stage) error {
		slow, _, err := s.bulk(ctx, w.String()+", "+baseline, baseline, n, 0)
		if fast := b.find(w.String()); fast != nil && err == nil {
			b.atLeast(fast.name+": sooner than the baseline", slow.took().Seconds()/fast.took().Seconds(), 10, "times")
		}
		return err
	})
}
