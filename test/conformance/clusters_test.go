package conformance

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// An account is where credentials lead.
type account string

const (
	own account = "own"
	// other would accept the same objects, and must never get one.
	other account = "other"
)

// A clusterPair is two Kubernetes clusters. Search clusters and the mesh belong in the one
// called own. The provider can be installed in either.
type clusterPair struct {
	clusters  map[account]*sandbox.Cluster
	operators *operatorsim.Operators
	mesh      *meshsim.Cluster
}

func startClusterPair() (*clusterPair, error) {
	s := &clusterPair{clusters: map[account]*sandbox.Cluster{}}
	var (
		mu      sync.Mutex
		started sync.WaitGroup
		failure error
	)
	for _, name := range []account{own, other} {
		started.Go(func() {
			c, err := startCluster(context.Background())
			mu.Lock()
			defer mu.Unlock()
			failure = errors.Join(failure, err)
			if c != nil {
				s.clusters[name] = c
			}
		})
	}
	started.Wait()
	if failure == nil {
		s.operators, failure = operatorsim.Start(s.clusters[own].Admin, operatorsim.Options{StartTime: operationTime})
	}
	if failure == nil {
		s.mesh, failure = meshsim.Start(s.clusters[own].Admin, operationTime)
	}
	if failure != nil {
		s.stop()
		return nil, failure
	}
	return s, nil
}

func startCluster(ctx context.Context) (*sandbox.Cluster, error) {
	c, err := sandbox.StartBareCluster(ctx, harness.Kubernetes())
	if err != nil {
		return nil, err
	}
	err = errors.Join(c.Install(append(operatorsim.CRDs(), c.CRDs...)...), harness.ApplyRBAC(ctx, c))
	if err == nil {
		c.Collects, err = c.StartGarbageCollection(ctx)
	}
	return c, err
}

func (s *clusterPair) stop() {
	if s.mesh != nil {
		s.mesh.Stop()
	}
	if s.operators != nil {
		s.operators.Stop()
	}
	for _, c := range s.clusters {
		c.Stop()
	}
}

// A pool starts cluster pairs as they are needed, since each costs seconds of CPU.
type pool struct {
	mu   sync.Mutex
	idle []*clusterPair
}

var clusterPairs = &pool{}

// take returns a pair until the test ends. In the short schedule all tests share one.
// Istio's real CRDs outlast their test, so a pair that is to get them serves no other.
func (p *pool) take(t *testing.T, realCharts bool) *clusterPair {
	t.Helper()
	next := p.next
	if realCharts {
		next = startClusterPair
	}
	s, err := next()
	if err != nil {
		t.Fatal(err)
	}
	if *long {
		t.Cleanup(func() { p.release(s, t.Failed() || realCharts) })
	}
	if !s.clusters[own].Collects {
		harness.Missing(t, "kube-controller-manager is not installed")
	}
	return s
}

func (p *pool) next() (*clusterPair, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		s, err := startClusterPair()
		if err != nil {
			return nil, err
		}
		p.idle = append(p.idle, s)
	}
	s := p.idle[0]
	if *long {
		p.idle = p.idle[1:]
	}
	return s, nil
}

// release stops a pair that has leftovers, which would fail the next scenario.
func (p *pool) release(s *clusterPair, hasLeftovers bool) {
	if hasLeftovers {
		s.stop()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
}

func (p *pool) stop() {
	for _, s := range p.idle {
		s.stop()
	}
}
