package conformance

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/owner"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// launch starts the first control plane, and returns its stack.
func (w *world) launch(home account, flags ...string) *stack {
	s := w.newPlane(firstOwner, home, flags...).newStack()
	s.provider.start()
	return s
}

// anywhere is a cluster for a control plane: that of the workloads, or another.
func (w *world) anywhere() account { return pick(w.dice, own, other) }

// effort is how many shots a kind gets in a phase.
func effort(inLong int) int {
	if *long {
		return inLong
	}
	return 1
}

func kills(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.each(effort(3), s.kill))
}

func badNetwork(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.each(effort(4), s.loseReply, s.loseReply, s.failCalls, s.throttle, s.hang(time.Second)))
}

// longHangs outlast the provider's timeout for a read.
func longHangs(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.once(s.each(1, s.hang(17*time.Second))))
}

// lag makes lists miss an object for longer than a restart takes, and caches fall behind.
func (s *stack) lag() {
	totals.count(lagging, nil, "")
	for _, system := range s.systems() {
		system.lag(4 * time.Second)
	}
	s.wire.watchLag.Store(int64(300 * time.Millisecond))
}

func laggingLists(w *world) {
	s := w.launch(w.anywhere())
	s.lag()
	s.live(s.each(effort(2), s.kill, s.loseReply))
}

// haste deletes each kind's resources in the middle of their work, while the provider is dead.
func haste(w *world) {
	s := w.launch(w.anywhere())
	s.lag()
	rounds := s.rounds()
	doom := map[*kind]int{}
	for _, k := range s.kinds {
		doom[k] = s.dice.IntN(1 + len(rounds))
	}
	// A target goes no sooner than its dependents, which it would wait for.
	for _, k := range s.kinds {
		if at := slices.IndexFunc(s.kinds, func(target *kind) bool { return target.name == k.target }); at >= 0 {
			doom[s.kinds[at]] = max(doom[s.kinds[at]], doom[k])
		}
	}
	at := func(step int) volley {
		return func(k *kind) []*shot {
			if doom[k] != step {
				return nil
			}
			return []*shot{s.killAndDelete(k)}
		}
	}
	s.createAll(at(0))
	for i, round := range rounds {
		s.step(at(i+1), round.phase, func(r *resource) { s.change(r, round.of(r)) })
	}
	s.deleteAll(peace)
	s.dismantle()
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

func apiRestarts(w *world) {
	s := w.launch(w.anywhere())
	left := effort(3)
	restart := s.once(s.each(1, func() *shot {
		return &shot{fault: apiRestart, lands: pick(s.dice, never, atOnce), strike: func() {
			if err := s.cluster.RestartAPIServer(s.ctx()); err != nil {
				s.t.Error(err)
			}
		}}
	}))
	s.live(func(k *kind) []*shot {
		shots := restart(k)
		if left -= len(shots); left < 0 {
			return nil
		}
		return shots
	})
}

// failovers kill the leader of two replicas. Its lease is then cut short, except for the
// first time in the long schedule, which waits out the full minute.
func failovers(w *world) {
	s := w.launch(w.anywhere(), "--leader-election")
	lease := &coordinationv1.Lease{}
	lease.Namespace, lease.Name = controlplane.ProviderNamespace, "crossplane-leader-election-provider-appstack-"+owner.Hash(harness.Label+"="+s.namespace)
	leader := ""
	// The standby starts after the election, so that the oldest replica is the leader.
	addStandby := func() {
		elected := s.eventually(func() bool {
			now := &coordinationv1.Lease{}
			if s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(lease), now) != nil || *now.Spec.HolderIdentity == leader {
				return false
			}
			leader = *now.Spec.HolderIdentity
			return true
		})
		if s.provider.start(); !elected {
			s.ledger.add(finding{person, "no replica became the leader"})
		}
	}
	addStandby()
	cut := !*long
	s.live(s.once(s.each(effort(2), func() *shot {
		shot := &shot{fault: kill, lands: s.landing()}
		shot.strike = func() {
			totals.count(failover, nil, "")
			if s.provider.kill(); cut {
				s.patch(lease.DeepCopy(), "spec: {leaseDurationSeconds: 1}")
			}
			cut = true
			addStandby()
		}
		return shot
	})))
}
