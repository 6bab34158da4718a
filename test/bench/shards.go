package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
)

const shardCount = 4

// quotedName matches what nameOf returns, in JSON.
var quotedName = regexp.MustCompile(`"app-\d+"`)

func selectorOf(shard int) string { return fmt.Sprintf("--selector=%s=%d", shardLabel, shard) }

func (s *stage) startShards(ctx context.Context) ([]*program, error) {
	var shards []*program
	for i := range shardCount {
		p, err := s.start(ctx, ours, "--leader-election", selectorOf(i))
		if err != nil {
			return nil, err
		}
		shards = append(shards, p)
	}
	return shards, nil
}

// shards gives each of four leaders as many bindings as the size. Their instance is in the
// first one's shard. It then compares the memory of a shard and of an unsharded provider.
func (b *bench) shards(ctx context.Context) error {
	each := b.Size / perCluster * perCluster
	n := shardCount * each
	return b.withStage(ctx, newBindings(), func(s *stage) error {
		idle, err := s.peakOfStart(ctx, "idle", "serviceinstance", 1)
		if err != nil {
			return err
		}
		if err := s.createInShards(ctx, n); err != nil {
			return err
		}
		whole, err := s.peakOfStart(ctx, "unsharded", "servicebinding", n)
		if err != nil {
			return err
		}
		shard, err := s.peakOfStart(ctx, "one shard", "servicebinding", each, selectorOf(0))
		if err != nil {
			return err
		}
		b.atMost(fmt.Sprintf("shards: memory above idle with %d bindings, one shard's of an unsharded provider's", n), 100*(shard-idle)/(whole-idle), 35, "%")
		return nil
	})
}

// createInShards brings n resources to Ready, and stops the shards.
func (s *stage) createInShards(ctx context.Context, n int) error {
	if err := s.populate(ctx, n); err != nil {
		return err
	}
	shards, err := s.startShards(ctx)
	if err != nil {
		return err
	}
	if err := s.awaitReady(ctx, n); err != nil {
		return err
	}
	b := s.bench
	b.withoutTarget(fmt.Sprintf("shards: %d bindings to Ready", n), time.Since(shards[0].started).Seconds(), "s")

	handlers := map[string]int{}
	for i, p := range shards {
		peak, err := p.peak()
		if err != nil {
			return err
		}
		p.Stop(syscall.SIGTERM)
		handled := namesIn(p.Output())
		for name := range handled {
			handlers[name]++
		}
		b.withoutTarget(fmt.Sprintf("shards: bindings handled by shard %d", i), float64(len(handled)), "")
		b.withoutTarget(fmt.Sprintf("shards: peak memory of shard %d while it creates", i), peak, "MiB")
	}
	surplus := 0
	for _, count := range handlers {
		surplus += count - 1
	}
	b.atMost("shards: bindings handled by two", float64(surplus), 0, "")
	b.atMost("shards: creates beyond one each", float64(s.workload.wire().Count(s.workload.creates())-n), 0, "")
	return nil
}

// namesIn returns the resources in a log, which names one for every change and every failure.
func namesIn(log string) sets.Set[string] {
	return sets.New(quotedName.FindAllString(log, -1)...)
}

// peakOfStart runs a provider until it has reconciled n resources of a kind, and returns its peak memory.
func (s *stage) peakOfStart(ctx context.Context, title, kind string, n int, args ...string) (float64, error) {
	addresses, err := process.FreeAddresses(ctx, 1)
	if err != nil {
		return 0, err
	}
	p, err := s.start(ctx, ours, append(args, "--metrics-bind-address="+addresses[0])...)
	if err != nil {
		return 0, err
	}
	defer p.Stop(syscall.SIGTERM)
	err = wait.PollUntilContextTimeout(ctx, time.Second, waitTimeout, false, func(ctx context.Context) (bool, error) {
		_, exited := p.peak()
		return hasReconciled(ctx, addresses[0], kind, n), exited
	})
	if err != nil {
		return 0, errors.Wrap(err, "gave up waiting for the first reconciles")
	}
	if err := sleep(ctx, settle); err != nil {
		return 0, err
	}
	peak, err := p.peak()
	if err != nil {
		return 0, err
	}
	s.bench.withoutTarget("shards: peak memory of a start, "+title, peak, "MiB")
	return peak, s.bench.saveProfile(ctx, http.DefaultClient, "http://"+p.pprof+"/debug/pprof/heap?gc=1", "shards "+title+" heap")
}

// hasReconciled reports whether a kind's controller has made n reconciles, and has none waiting.
func hasReconciled(ctx context.Context, address, kind string, n int) bool {
	total := func(metric, label string) (total float64) {
		// The metrics are not served at once.
		samples, _ := scrape(ctx, http.DefaultClient, "http://"+address+"/metrics", metric)
		for _, sample := range samples {
			if strings.Contains(strings.ToLower(string(sample.Metric[model.LabelName(label)])), kind) {
				total += float64(sample.Value)
			}
		}
		return total
	}
	return total("controller_runtime_reconcile_total", "controller") >= float64(n) && total("appstack_passes_waiting", "kind") == 0
}
