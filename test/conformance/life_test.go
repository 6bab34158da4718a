package conformance

import (
	"net/http"
	"slices"
	"time"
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
	restore    fault = "restore"
	swap       fault = "credentials swapped"
	rival      fault = "second control plane"
	wipe       fault = "namespace deleted"
)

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

// step aims a volley, does something to each resource, and waits for the world to rest.
func (s *stack) step(v volley, phaseOf func(*kind) phase, act func(*resource)) {
	s.t.Helper()
	s.aim(v, phaseOf)
	for _, r := range s.members {
		if !r.expected().deleted {
			act(r)
		}
	}
	s.rest()
}

func (s *stack) aim(v volley, phaseOf func(*kind) phase) {
	for _, k := range s.kinds {
		shots := v(k)
		if len(s.having(k)) == 0 {
			continue
		}
		for _, shot := range shots {
			shot.phase = phaseOf(k)
		}
		s.t.Logf("%s: %s %v", k.name, phaseOf(k), shots)
		s.wire.aim(k, shots...)
	}
}

// rest ends the episode if the world does not settle.
func (s *stack) rest(more ...func() []finding) {
	s.t.Helper()
	settled := s.settle(more...)
	s.wire.calm()
	if s.provider.sample(); !settled {
		s.t.FailNow()
	}
	s.t.Logf("%s at rest", time.Now().Format("15:04:05.000"))
}

func always(p phase) func(*kind) phase { return func(*kind) phase { return p } }

func (s *stack) createAll(v volley) {
	s.t.Helper()
	s.step(v, always(create), s.create)
}

// changeAll takes each kind through its changes, in a drawn order.
func (s *stack) changeAll(v volley) {
	s.t.Helper()
	for _, round := range s.rounds() {
		s.step(v, round.phase, func(r *resource) { s.change(r, round.of(r)) })
	}
}

// A round has one phase for each kind that has any left.
type round map[*kind]phase

func (r round) phase(k *kind) phase { return r[k] }

func (r round) of(member *resource) change {
	if at := slices.IndexFunc(member.changes, func(c change) bool { return c.phase == r[member.kind] }); at >= 0 {
		return member.changes[at]
	}
	return change{}
}

func (s *stack) rounds() []round {
	var all []round
	for _, k := range s.kinds {
		changes := s.of(k)[0].changes
		for i, at := range s.dice.Perm(len(changes)) {
			if i == len(all) {
				all = append(all, round{})
			}
			all[i][k] = changes[at].phase
		}
	}
	return all
}

// deleteAll deletes all at once, or dependents first: what they leave would go with their targets.
func (s *stack) deleteAll(v volley) {
	s.t.Helper()
	if pick(s.dice, false, true) {
		s.step(v, always(deletion), func(r *resource) {
			if r.kind.target != "" {
				s.delete(r)
			}
		})
	}
	s.step(v, always(deletion), s.delete)
}

// dismantle deletes the groundwork, which nothing may hold any more.
func (s *stack) dismantle() {
	s.t.Helper()
	for _, u := range s.groundwork {
		s.remove(u.DeepCopy())
	}
	s.rest(s.checkGone(s.groundwork...))
}

// live takes a stack from its creation to its end, under fire.
func (s *stack) live(v volley) {
	s.t.Helper()
	s.createAll(v)
	s.changeAll(v)
	s.deleteAll(v)
	s.dismantle()
}
