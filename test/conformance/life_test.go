package conformance

import (
	"slices"
	"time"
)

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
		if len(s.having(k)) == 0 || phaseOf(k) == "" {
			continue
		}
		totals.enter(k, phaseOf(k))
		for _, shot := range shots {
			shot.phase = phaseOf(k)
		}
		if len(shots) > 0 {
			s.t.Logf("%s: %s %v", k.name, phaseOf(k), shots)
		}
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
		s.step(v, round.phase, s.changing(round))
	}
}

func (s *stack) changing(in round) func(*resource) {
	return func(r *resource) { s.change(r, in.of(r)) }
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
