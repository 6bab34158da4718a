package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
)

// released names the provider of --release among the programs.
const released = "released"

// besideRelease runs each workload on a released provider with its own CRDs, and compares that with today's run.
func (b *bench) besideRelease(ctx context.Context) error {
	if b.Release == "" {
		log.Println("Skipped: it needs --release")
		return nil
	}
	if err := os.Symlink(filepath.Join(b.Release, "bin", ours), filepath.Join(b.bin, released)); err != nil {
		return err
	}
	for _, w := range workloads() {
		// Installing a CRD changes it, so each run loads its own.
		crds, err := sandbox.LoadCRDs(os.DirFS(filepath.Join(b.Release, "package", "crds")))
		if err != nil {
			return err
		}
		err = b.withCRDs(ctx, crds, w, func(s *stage) error {
			then, _, err := s.bulk(ctx, w.String()+", "+released, released, b.Size, 0)
			now := b.find(w.String())
			if now == nil || err != nil {
				return err
			}
			b.atMost(now.name+": our CPU, against the release", now.busy.cpu[ours]/then.busy.cpu[released], 0.6, "times")
			if _, isBindings := w.(*bindings); isBindings {
				b.atMost(now.name+": time to Ready, against the release", now.took().Seconds()/then.took().Seconds(), 0.8, "times")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
