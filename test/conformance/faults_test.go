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

// A fault is something that a scenario does to the provider.
type fault string

const (
	kill               fault = "kill -9"
	lostReply          fault = "lost reply"
	errorStorm         fault = "5xx storm"
	throttling         fault = "429 storm"
	hanging            fault = "hanging endpoint"
	lagging            fault = "lagging lists and watches"
	apiRestart         fault = "API server restart"
	failover           fault = "leader failover"
	splitBrain         fault = "two leaders at once"
	restore            fault = "restore"
	credentialSwap     fault = "credentials swapped"
	secondInstallation fault = "second control plane"
	namespaceDeletion  fault = "namespace deleted"
	foreign404         fault = "foreign 404"
	foreign200         fault = "foreign 200"
	swallowedDelete    fault = "DELETE swallowed"
	missingField       fault = "missing field"
	hiddenObject       fault = "object hidden from lists"
	strippedMarks      fault = "marks stripped"
	gitRestore         fault = "restore from Git at a write"
	staleRevoke        fault = "restore with an earlier revoke"
	restartKill        fault = "kill -9 at a workload's restart"
)

// faults are those that every schedule has.
var faults = []fault{
	kill, lostReply, errorStorm, throttling, hanging, lagging, apiRestart, failover, restore, credentialSwap, secondInstallation, namespaceDeletion,
	foreign404, foreign200, swallowedDelete, missingField, hiddenObject, strippedMarks, gitRestore, staleRevoke, restartKill,
}

// A faultPlan returns the injections for one kind in one phase.
type faultPlan func(k *kind) []*injection

func noFaults(*kind) []*injection { return nil }

// A faultFor returns an injection for a kind, or nil if the fault cannot befall it now.
type faultFor func(k *kind) *injection

// writes is about how many a kind makes in a phase. Each resource also writes itself, its status and its Secret.
func (s *stack) writes(k *kind) int { return k.writesPerPhase + 3*len(s.of(k)) }

// each plans n injections for each kind. Some of them may find no call left to hit.
func (s *stack) each(n int, choices ...faultFor) faultPlan {
	return func(k *kind) []*injection {
		var injections []*injection
		for range n {
			in := pick(s.random, choices...)(k)
			if in == nil {
				continue
			}
			in.external = pick(s.random, false, true)
			calls := s.writes(k)
			if in.external || in.hits != nil {
				calls = k.writesPerPhase
			}
			in.skip = s.random.IntN(calls)
			injections = append(injections, in)
		}
		return injections
	}
}

// shareOfWrites aims a fault at that share of each kind's writes. It stops after twice as many
// as a phase should take, so that the phase ends.
func (s *stack) shareOfWrites(share float64, f faultFor) faultPlan {
	return func(k *kind) []*injection {
		var injections []*injection
		for skip := range 2 * s.writes(k) {
			if s.random.Float64() < share {
				in := f(k)
				in.skip = skip
				injections = append(injections, in)
			}
		}
		return injections
	}
}

// inTurn gives each kind the next of the choices. It targets the first external call that
// the fault can hit, and so always finds one.
func (s *stack) inTurn(choices ...faultFor) faultPlan {
	turn := s.random.IntN(len(choices))
	return func(k *kind) []*injection {
		turn++
		armed := choices[turn%len(choices)](k)
		if armed == nil {
			return nil
		}
		armed.external = true
		return []*injection{armed}
	}
}

// together has the injections of all the plans.
func together(plans ...faultPlan) faultPlan {
	return func(k *kind) []*injection {
		var injections []*injection
		for _, plan := range plans {
			injections = append(injections, plan(k)...)
		}
		return injections
	}
}

// once limits a plan to one kind in each phase, and takes the kinds in turn.
func (s *stack) once(plan faultPlan) faultPlan {
	turn := s.random.IntN(len(s.kinds))
	return func(k *kind) []*injection {
		if k == s.kinds[0] {
			turn++
		}
		if k != s.kinds[turn%len(s.kinds)] {
			return nil
		}
		return plan(k)
	}
}

func (s *stack) delivery() delivery { return pick(s.random, never, atOnce, atOnce, late) }

func (s *stack) kill(*kind) *injection {
	return &injection{fault: kill, delivery: s.delivery(), action: func() {
		s.provider.kill()
		s.provider.start()
	}}
}

// killAtRestart hits the write that restarts an application.
func (s *stack) killAtRestart(k *kind) *injection {
	hits := func(c *call) bool { return s.restarts(c, k) }
	return &injection{fault: kill, hits: hits, delivery: s.delivery(), action: func() {
		totals.count(restartKill, nil, "")
		s.provider.kill()
		s.provider.start()
	}}
}

func (s *stack) loseReply(*kind) *injection {
	return &injection{fault: lostReply, delivery: pick(s.random, atOnce, atOnce, late)}
}

// failCalls may let the first call take effect, as behind a gateway that has timed out.
func (s *stack) failCalls(*kind) *injection {
	status := pick(s.random, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
	return &injection{fault: errorStorm, delivery: s.delivery(), status: status, storm: 2 + s.random.IntN(4)}
}

func (s *stack) throttle(*kind) *injection {
	return &injection{fault: throttling, delivery: never, status: http.StatusTooManyRequests, storm: 2 + s.random.IntN(4)}
}

func (s *stack) hang(d time.Duration) faultFor {
	return func(*kind) *injection { return &injection{fault: hanging, delivery: s.delivery(), hang: d} }
}

func (s *stack) killAndDelete(k *kind) *injection {
	return &injection{fault: kill, external: true, skip: s.random.IntN(k.writesPerPhase), delivery: pick(s.random, atOnce, late), action: func() {
		s.provider.kill()
		for _, r := range s.members {
			if r.kind == k || r.kind.target == k.name {
				s.delete(r)
			}
		}
		s.provider.start()
	}}
}

func (s *stack) restartAPIServer(*kind) *injection {
	return &injection{fault: apiRestart, delivery: pick(s.random, never, atOnce), action: func() {
		if err := s.cluster.RestartAPIServer(s.ctx()); err != nil {
			s.t.Error(err)
		}
	}}
}

// lag makes lists miss an object for longer than a restart takes, and caches fall behind.
func (s *stack) lag() {
	totals.count(lagging, nil, "")
	for _, system := range s.systems() {
		system.lag(s.environment, 4*time.Second)
	}
	s.proxy.watchLag.Store(int64(300 * time.Millisecond))
}

// An election is a leader with a standby.
type election struct {
	*stack

	lease  *coordinationv1.Lease
	leader string
	// shortenLease cuts a dead leader's lease short. Without it, the first failover waits for the whole lease.
	shortenLease bool
}

// elect adds a standby to a provider that runs with --leader-election.
func (s *stack) elect(shortenLease bool) *election {
	e := &election{stack: s, lease: &coordinationv1.Lease{}, shortenLease: shortenLease}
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
	e.provider.start()
	if !elected {
		e.findingLog.add(finding{notSettled, "no replica became the leader"})
	}
}

func (e *election) failover(*kind) *injection {
	return &injection{fault: kill, delivery: e.delivery(), action: func() {
		totals.count(failover, nil, "")
		e.provider.kill()
		if e.shortenLease {
			e.patch(e.lease.DeepCopy(), "spec: {leaseDurationSeconds: 1}")
		}
		e.shortenLease = true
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
