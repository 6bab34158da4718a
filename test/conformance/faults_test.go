package conformance

import (
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A fault is something that an episode does to the provider.
type fault string

const (
	kill       fault = "kill -9"
	lostReply  fault = "lost reply"
	errorStorm fault = "5xx storm"
	throttling fault = "429 storm"
	hanging    fault = "hanging endpoint"
	lagging    fault = "lagging lists and watches"
	apiRestart fault = "API server restart"
	failover   fault = "leader failover"
	splitBrain fault = "two leaders at once"
	restore    fault = "restore"
	swap       fault = "credentials swapped"
	rival      fault = "second control plane"
	wipe       fault = "namespace deleted"
)

// faults are those that every schedule has.
var faults = []fault{kill, lostReply, errorStorm, throttling, hanging, lagging, apiRestart, failover, restore, swap, rival, wipe}

// A volley returns the shots for one kind in one phase.
type volley func(k *kind) []*shot

func peace(*kind) []*shot { return nil }

// each is a volley of n shots for each kind, of which some may find no write left.
func (s *stack) each(n int, choices ...func() *shot) volley {
	return func(k *kind) []*shot {
		shots := make([]*shot, n)
		for i := range shots {
			shots[i] = pick(s.dice, choices...)()
			// Each resource also writes itself, its status and its Secret.
			if shots[i].outside = pick(s.dice, false, true); shots[i].outside {
				shots[i].skip = s.dice.IntN(k.reach)
			} else {
				shots[i].skip = s.dice.IntN(k.reach + 3*len(s.of(k)))
			}
		}
		return shots
	}
}

// inTurn gives each kind the next of the choices. It aims at the first write outside, and
// so is sure to find one.
func (s *stack) inTurn(choices ...func() *shot) volley {
	turn := s.dice.IntN(len(choices))
	return func(*kind) []*shot {
		turn++
		aimed := choices[turn%len(choices)]()
		aimed.outside = true
		return []*shot{aimed}
	}
}

// once keeps a volley to one kind in each phase, in turn.
func (s *stack) once(v volley) volley {
	turn := s.dice.IntN(len(s.kinds))
	return func(k *kind) []*shot {
		if k == s.kinds[0] {
			turn++
		}
		if k != s.kinds[turn%len(s.kinds)] {
			return nil
		}
		return v(k)
	}
}

func (s *stack) landing() landing { return pick(s.dice, never, atOnce, atOnce, late) }

func (s *stack) kill() *shot {
	return &shot{fault: kill, lands: s.landing(), strike: func() {
		s.provider.kill()
		s.provider.start()
	}}
}

func (s *stack) loseReply() *shot {
	return &shot{fault: lostReply, lands: pick(s.dice, atOnce, atOnce, late)}
}

// failCalls may let the first call take effect, as behind a gateway that has timed out.
func (s *stack) failCalls() *shot {
	status := pick(s.dice, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
	return &shot{fault: errorStorm, lands: s.landing(), status: status, storm: 2 + s.dice.IntN(4)}
}

func (s *stack) throttle() *shot {
	return &shot{fault: throttling, lands: never, status: http.StatusTooManyRequests, storm: 2 + s.dice.IntN(4)}
}

func (s *stack) hang(d time.Duration) func() *shot {
	return func() *shot { return &shot{fault: hanging, lands: s.landing(), hang: d} }
}

func (s *stack) killAndDelete(k *kind) *shot {
	return &shot{fault: kill, outside: true, skip: s.dice.IntN(k.reach), lands: pick(s.dice, atOnce, late), strike: func() {
		s.provider.kill()
		for _, r := range s.members {
			if r.kind == k || r.kind.target == k.name {
				s.delete(r)
			}
		}
		s.provider.start()
	}}
}

func (s *stack) restartAPIServer() *shot {
	return &shot{fault: apiRestart, lands: pick(s.dice, never, atOnce), strike: func() {
		if err := s.cluster.RestartAPIServer(s.ctx()); err != nil {
			s.t.Error(err)
		}
	}}
}

// lag makes lists miss an object for longer than a restart takes, and caches fall behind.
func (s *stack) lag() {
	totals.count(lagging, nil, "")
	for _, system := range s.systems() {
		system.lag(s.world, 4*time.Second)
	}
	s.wire.watchLag.Store(int64(300 * time.Millisecond))
}

// An election is a leader with a standby.
type election struct {
	*stack

	lease  *coordinationv1.Lease
	leader string
	// hurried cuts a dead leader's lease short. Otherwise the first is waited out in full.
	hurried bool
}

// elect adds a standby to a provider that runs with --leader-election.
func (s *stack) elect(hurried bool) *election {
	e := &election{stack: s, lease: &coordinationv1.Lease{}, hurried: hurried}
	e.lease.Namespace, e.lease.Name = controlplane.ProviderNamespace, "crossplane-leader-election-provider-appstack-"+owner.Hash(harness.Label+"="+s.namespace)
	e.addStandby()
	return e
}

// addStandby waits for a new leader first, so that the oldest replica is the leader.
func (e *election) addStandby() {
	elected := e.eventually(func() bool {
		now := &coordinationv1.Lease{}
		if e.cluster.Client.Get(e.ctx(), client.ObjectKeyFromObject(e.lease), now) != nil || *now.Spec.HolderIdentity == e.leader {
			return false
		}
		e.leader = *now.Spec.HolderIdentity
		return true
	})
	if e.provider.start(); !elected {
		e.ledger.add(finding{person, "no replica became the leader"})
	}
}

func (e *election) failover() *shot {
	return &shot{fault: kill, lands: e.landing(), strike: func() {
		totals.count(failover, nil, "")
		if e.provider.kill(); e.hurried {
			e.patch(e.lease.DeepCopy(), "spec: {leaseDurationSeconds: 1}")
		}
		e.hurried = true
		e.addStandby()
	}}
}

// end goes back to one replica with no lease.
func (e *election) end() {
	e.provider.kill()
	e.provider.kill()
	e.provider.flags = nil
	e.provider.start()
}
