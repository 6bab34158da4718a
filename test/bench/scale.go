package main

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

// scale runs ten times the usual size, and then edits.
func (b *bench) scale(ctx context.Context) error {
	n := 10 * b.Size
	for _, w := range workloads() {
		err := b.withStage(ctx, w, func(s *stage) error {
			r, p, err := s.bulk(ctx, fmt.Sprintf("%s, %d", w, n), ours, n, b.Rest)
			if err != nil {
				return err
			}
			if small := b.find(w.String()); small != nil {
				b.atMost(r.name+": time over that of a tenth", r.took().Seconds()/small.took().Seconds(), 11, "times")
				b.atMost(r.name+": memory over that of a tenth", r.peak/small.readyPeak, 12, "times")
			}
			b.atLeast(r.name+": events each", r.each(r.busy.writes["POST events"]), 1, "")
			if b.Rest > 0 {
				b.atMost(r.name+": API writes at rest", sum(r.rest.writes), 0, "")
			}
			slowest, err := s.slowestEdit(ctx, w, n)
			if err != nil {
				return err
			}
			b.atMost(fmt.Sprintf("%s: an edit, slowest of %d", r.name, tries), slowest.Seconds(), 1, "s")
			return s.restart(ctx, w, p, r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// restart times an edit made while no provider runs, and those that follow it at once.
func (s *stage) restart(ctx context.Context, w timedWorkload, p *program, r *run) error {
	n := len(r.ready)
	p.Stop(syscall.SIGTERM)
	arrived, err := s.beginEdit(ctx, w, n/2+1)
	if err != nil {
		return err
	}
	p, err = s.start(ctx, ours)
	if err != nil {
		return err
	}
	if err := arrived(); err != nil {
		return err
	}
	s.bench.withoutTarget(r.name+": from a restart to the first edit done", time.Since(p.started).Seconds(), "s")
	slowest, err := s.slowestEdit(ctx, w, n)
	if err != nil {
		return err
	}
	s.bench.atMost(fmt.Sprintf("%s: an edit just after that, slowest of %d", r.name, tries), slowest.Seconds(), 1, "s")
	peak, err := p.peak()
	s.bench.withoutTarget(r.name+": peak memory of the restart", peak, "MiB")
	return err
}
