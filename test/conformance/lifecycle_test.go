package conformance

import (
	"slices"
	"time"
)

// step arms a plan, acts on each resource, and waits for a steady state.
func (s *stack) step(plan faultPlan, phaseOf func(*kind) phase, act func(*resource)) {
	s.t.Helper()
	s.arm(plan, phaseOf)
	for _, r := range s.members {
		if !r.expected().deleted {
			act(r)
		}
	}
	s.mustSettle()
}

func (s *stack) arm(plan faultPlan, phaseOf func(*kind) phase) {
	for _, k := range s.kinds {
		injections := plan(k)
		if len(s.having(k)) == 0 || phaseOf(k) == "" {
			continue
		}
		totals.enter(k, phaseOf(k))
		for _, injection := range injections {
			injection.phase = phaseOf(k)
		}
		s.t.Logf("%s: %s, with %d faults armed", k.name, phaseOf(k), len(injections))
		s.proxy.arm(k, injections...)
	}
}

// mustSettle fails the scenario if the environment reaches no steady state.
func (s *stack) mustSettle(more ...func() []finding) {
	s.t.Helper()
	settled := s.settle(more...)
	s.proxy.disarm()
	s.provider.sample()
	if !settled {
		s.t.FailNow()
	}
	s.t.Logf("%s settled", now())
}

func always(p phase) func(*kind) phase { return func(*kind) phase { return p } }

func (s *stack) createAll(plan faultPlan) {
	s.t.Helper()
	s.step(plan, always(create), s.create)
}

// atRest lets the faults hit the calls of a poll.
func (s *stack) atRest(plan faultPlan) {
	s.t.Helper()
	for _, k := range s.kinds {
		s.proxy.arm(k, plan(k)...)
	}
	time.Sleep(poll + time.Second)
	s.mustSettle()
}

// changeAll takes each kind through its changes, in a random order.
func (s *stack) changeAll(plan faultPlan) {
	s.t.Helper()
	for _, round := range s.rounds() {
		s.step(plan, round.phase, s.changing(round))
	}
}

func (s *stack) changing(in round) func(*resource) {
	return func(r *resource) { s.change(r, in.of(r)) }
}

// A round has one phase for each kind that has any left.
type round map[*kind]phase

func (r round) phase(k *kind) phase { return r[k] }

func (r round) of(member *resource) change {
	changes := member.changes(member.stack.pass)
	if at := slices.IndexFunc(changes, func(c change) bool { return c.phase == r[member.kind] }); at >= 0 {
		return changes[at]
	}
	return change{}
}

// rounds begins the next pass, and returns its rounds.
func (s *stack) rounds() []round {
	s.pass++
	var all []round
	for _, k := range s.kinds {
		changes := s.of(k)[0].changes(s.pass)
		for i, at := range s.random.Perm(len(changes)) {
			if i == len(all) {
				all = append(all, round{})
			}
			all[i][k] = changes[at].phase
		}
	}
	return all
}

// deleteAll deletes everything at once, or the dependents first. Deleting their targets would
// hide what they leave behind.
func (s *stack) deleteAll(plan faultPlan) {
	s.t.Helper()
	if pick(s.random, false, true) {
		s.step(plan, always(deletion), func(r *resource) {
			if r.kind.target != "" {
				s.delete(r)
			}
		})
	}
	s.step(plan, always(deletion), s.delete)
}

// tearDown deletes the prerequisites, which no finalizer may hold any more.
func (s *stack) tearDown() {
	s.t.Helper()
	for _, u := range s.prerequisites {
		s.remove(u.DeepCopy())
	}
	s.mustSettle(s.checkGone(s.prerequisites...), s.checkNoUsages)
}

// runLifecycle creates, changes and deletes a stack, with faults in each phase.
func (s *stack) runLifecycle(plan faultPlan) {
	s.t.Helper()
	s.createAll(plan)
	s.changeAll(plan)
	s.deleteAll(plan)
	s.tearDown()
}
