package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// A run waits for settle, and settleEach for each resource, so that the last events and the
	// counts of a config's users and an instance's bindings are written.
	settle     = 3 * time.Second
	settleEach = 2 * time.Millisecond
	// profileFor is how much of a run a CPU profile covers.
	profileFor = "15"
)

// A run is one program bringing a workload to Ready.
type run struct {
	name, program string
	// ready is how long each resource took, in order.
	ready []time.Duration
	// busy is what was used until all were Ready. Its writes include those that came just after.
	busy reading
	// rest is what was used in restFor, if that is not zero.
	rest    reading
	restFor time.Duration
	// readyPeak is the peak memory until Ready. Unlike peak, it does not depend on restFor.
	readyPeak, peak float64
}

func (r *run) took() time.Duration { return r.ready[len(r.ready)-1] }

func (r *run) each(total float64) float64 { return total / float64(len(r.ready)) }

// bulk starts a program on n resources that exist already, and then watches it rest.
func (s *stage) bulk(ctx context.Context, name, program string, n int, rest time.Duration) (*run, *program, error) {
	if err := s.populate(ctx, n); err != nil {
		return nil, nil, err
	}
	before, err := s.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	p, err := s.start(ctx, program)
	if err != nil {
		return nil, nil, err
	}
	r := &run{name: name, program: program, restFor: rest}
	var g errgroup.Group
	g.Go(func() error { return s.profile(ctx, p, r) })
	g.Go(func() error { return s.measure(ctx, p, r, n, before) })
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	s.bench.add(r)
	if program != baseline {
		err = s.bench.saveProfile(ctx, http.DefaultClient, "http://"+p.pprof+"/debug/pprof/heap?gc=1", name+" heap")
	}
	return r, p, err
}

func (s *stage) measure(ctx context.Context, p *program, r *run, n int, before reading) error {
	if err := s.awaitReady(ctx, n); err != nil {
		return err
	}
	ready, err := s.read(ctx)
	if err != nil {
		return err
	}
	settled, err := s.readAfter(ctx, settle+time.Duration(n)*settleEach)
	if err != nil {
		return err
	}
	r.ready, r.busy = s.readiness.since(p.started), ready.minus(before)
	r.busy.writes = settled.minus(before).writes
	r.readyPeak, err = p.peak()
	if err != nil {
		return err
	}
	rested, err := s.readAfter(ctx, r.restFor)
	if err != nil {
		return err
	}
	r.rest = rested.minus(settled)
	r.peak, err = p.peak()
	return err
}

func (s *stage) readAfter(ctx context.Context, d time.Duration) (reading, error) {
	if err := sleep(ctx, d); err != nil {
		return reading{}, err
	}
	return s.read(ctx)
}

// profile samples the provider and the API server at the same time.
func (s *stage) profile(ctx context.Context, p *program, r *run) error {
	if r.program == baseline {
		return nil
	}
	if err := sleep(ctx, 2*time.Second); err != nil {
		return err
	}
	const path = "/debug/pprof/profile?seconds=" + profileFor
	var g errgroup.Group
	g.Go(func() error {
		return s.bench.saveProfile(ctx, http.DefaultClient, "http://"+p.pprof+path, fmt.Sprint(r.name, " ", ours))
	})
	g.Go(func() error {
		return s.bench.saveProfile(ctx, s.api, s.Admin.Host+path, fmt.Sprint(r.name, " ", apiServer))
	})
	return g.Wait()
}
