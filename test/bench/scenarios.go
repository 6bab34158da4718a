package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

type scenario struct {
	name string
	run  func(*bench, context.Context) error
}

// scenarios are in order: a later one compares itself with the earlier ones that ran.
func scenarios() []scenario {
	return []scenario{
		{"profiles", func(b *bench, ctx context.Context) error {
			return b.plain(ctx, newProfiles(), budget{writes: 4, calls: 8})
		}},
		{"bindings", func(b *bench, ctx context.Context) error {
			return b.plain(ctx, newBindings(), budget{writes: 5, calls: 2.5})
		}},
		{"release", (*bench).besideRelease},
		{"limits", (*bench).rateLimited},
		{"revocation", (*bench).revocation},
		{"profiles-at-rest", (*bench).profilesAtRest},
		{"reviews", (*bench).reviews},
		{"secrets", (*bench).besideSecrets},
		{"pods", (*bench).besidePods},
		{"short", (*bench).shortOperations},
		{"failover", (*bench).failover},
		{"shards", (*bench).shards},
		{"meshes", (*bench).meshesAtRest},
		{"render", (*bench).render},
		{fleet, (*bench).fleet},
		{"churn-profiles", func(b *bench, ctx context.Context) error { return b.churn(ctx, newProfiles()) }},
		{"churn-bindings", func(b *bench, ctx context.Context) error { return b.churn(ctx, newBindings()) }},
		{"elasticsearch", func(b *bench, ctx context.Context) error { return b.associations(ctx, onElasticsearch()) }},
		{"opensearch", func(b *bench, ctx context.Context) error { return b.associations(ctx, onOpenSearch()) }},
		{"search-clusters", (*bench).searchClusters},
		{"search-baseline", (*bench).searchBaseline},
		{"commands", (*bench).commands},
		{"scale", (*bench).scale},
		{"baseline", (*bench).baseline},
	}
}

func workloads() []timedWorkload { return []timedWorkload{newProfiles(), newBindings()} }

// A budget is the most that one resource should cost.
type budget struct{ writes, calls float64 }

func (b *bench) plain(ctx context.Context, w workload, each budget) error {
	return b.withStage(ctx, w, func(s *stage) error {
		_, isBindings := w.(*bindings)
		rest := b.Rest
		if isBindings {
			// Lists come in bursts a poll apart, so their rate needs a longer look.
			rest *= 2
		}
		r, _, err := s.bulk(ctx, w.String(), ours, b.Size, rest)
		if err != nil {
			return err
		}
		b.atMost(r.name+": API writes each", r.each(sum(r.busy.writes)), each.writes, "")
		b.atMost(r.name+": external calls each", r.each(float64(r.busy.calls)), each.calls, "")
		b.atMost(r.name+": peak memory", r.peak, 90, "MiB")
		if !isBindings {
			b.atMost(r.name+": time over the floor", r.took().Seconds()/(perCluster*operationTime).Seconds(), 1.2, "times")
		}
		if b.Rest == 0 {
			return nil
		}
		b.atMost(r.name+": API writes at rest", sum(r.rest.writes), 0, "")
		if isBindings {
			b.atMost(r.name+": calls a minute at rest, per 1,000", 1000*r.each(float64(r.rest.calls))/r.restFor.Minutes(), 10, "")
		}
		return nil
	})
}

// baseline runs both workloads and our long operation at once, since all three mostly wait.
func (b *bench) baseline(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return b.longOperation(ctx) })
	for _, w := range workloads() {
		g.Go(func() error {
			return b.withStage(ctx, w, func(s *stage) error {
				slow, _, err := s.bulk(ctx, w.String()+", "+baseline, baseline, b.Size, b.Rest)
				if fast := b.find(w.String()); fast != nil && err == nil {
					b.atLeast(fast.name+": sooner than the baseline", slow.took().Seconds()/fast.took().Seconds(), 10, "times")
				}
				return err
			})
		})
	}
	return g.Wait()
}

func (b *bench) rateLimited(ctx context.Context) error {
	w := &bindings{limits: smsim.PublishedLimits()}
	return b.withStage(ctx, w, func(s *stage) error {
		r, _, err := s.bulk(ctx, "bindings, SAP's limits", ours, b.Size, 0)
		if err != nil {
			return err
		}
		// The instance comes first, and the last binding after every full window of creates.
		floor := 2 * operationTime
		for _, l := range w.limits {
			if l.On == (sim.Call{Scope: smsim.Bindings}) {
				floor = max(floor, 2*operationTime+time.Duration((b.Size-1)/l.Calls)*l.Window)
			}
		}
		b.atMost(fmt.Sprintf("%s: time over the floor of %s", r.name, floor), r.took().Seconds()/floor.Seconds(), 1.5, "times")
		b.withoutTarget(r.name+": calls refused", float64(w.wire().Count(sim.Call{Status: http.StatusTooManyRequests})), "")
		return nil
	})
}

func (b *bench) besideSecrets(ctx context.Context) error {
	w := newBindings()
	return b.withStage(ctx, w, func(s *stage) error {
		err := s.create(ctx, 0, 10*b.Size, func(i int) client.Object {
			data := make([]byte, 10<<10)
			_, _ = rand.Read(data) // It cannot fail.
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: nameOf(i)}, Data: map[string][]byte{"data": data}}
			// kubectl apply repeats the data in the metadata.
			secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: base64.StdEncoding.EncodeToString(data)}
			return secret
		})
		if err != nil {
			return err
		}
		r, _, err := s.bulk(ctx, "bindings, beside Secrets", ours, b.Size, 0)
		if alone := b.find(w.String()); alone != nil && err == nil {
			b.atMost(fmt.Sprintf("bindings: more memory beside %d Secrets", 10*b.Size), r.readyPeak-alone.readyPeak, 30, "MiB")
		}
		return err
	})
}
