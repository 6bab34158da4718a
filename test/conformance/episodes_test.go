package conformance

import (
	"time"
)

// An episode is a script for one world.
type episode struct {
	name  string
	play  func(*world)
	times int
	kinds []*kind
}

// shortSchedule has every fault, in as few lives as will hold them. Its episodes share a site,
// which has room for one mesh.
var shortSchedule = []episode{
	{"Crashes", crashesInBrief, 1, kinds},
	{"Disasters", disastersInBrief, 1, without(controlPlane)},
}

// longSchedule has the slow episodes first, so that it ends evenly.
var longSchedule = []episode{
	{"Failovers", failovers, 1, kinds},
	{"LongHangs", longHangs, 1, kinds},
	{"LaggingLists", laggingLists, 1, kinds},
	{"Kills", kills, 3, kinds},
	{"BadNetwork", badNetwork, 1, kinds},
	{"APIRestarts", apiRestarts, 1, kinds},
	{"Haste", haste, 2, kinds},
	{"Restores", restores, 1, kinds},
	{"TwoLeaders", twoLeaders, 1, without(association)},
	{"Swaps", swaps, 1, kinds},
	{"Rivals", rivals, 1, kinds},
	{"Wipes", wipes, 2, kinds},
}

// launch starts the first control plane, and returns its stack.
func (w *world) launch(home account, flags ...string) *stack {
	s := w.newPlane(firstOwner, home, flags...).newStack()
	s.provider.start()
	return s
}

// anywhere is a cluster for a control plane: that of the workloads, or another.
func (w *world) anywhere() account { return pick(w.dice, own, other) }

func crashesInBrief(w *world) {
	s := w.launch(own, soonRevoked)
	s.lag()
	s.createAll(s.each(1, s.kill))
	s.changeAll(s.each(1, s.kill, s.loseReply))
	s.wipe(s.each(1, s.kill))
	s.dismantle()
}

func disastersInBrief(w *world) {
	s := w.launch(other, "--leader-election")
	election := s.elect(true)
	s.createAll(s.inTurn(s.failCalls, s.throttle, s.hang(time.Second), s.loseReply, election.failover))
	old, rounds := s.backUp(), s.rounds()
	s.whileSwapped(s.changing(rounds[0]))
	s.rival(true)
	election.end()
	s.restore(old)
	s.step(s.once(s.inTurn(s.restartAPIServer)), always(deletion), s.delete)
	s.dismantle()
}

func kills(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.each(4, s.kill))
}

func badNetwork(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.each(4, s.loseReply, s.loseReply, s.failCalls, s.failCalls, s.throttle, s.hang(time.Second)))
}

// longHangs outlast the provider's timeout for a read.
func longHangs(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.once(s.inTurn(s.hang(17 * time.Second))))
}

func laggingLists(w *world) {
	s := w.launch(w.anywhere())
	s.lag()
	s.live(s.each(2, s.kill, s.loseReply))
}

func apiRestarts(w *world) {
	s := w.launch(w.anywhere())
	s.live(s.once(s.inTurn(s.restartAPIServer)))
}

func failovers(w *world) {
	s := w.launch(w.anywhere(), "--leader-election")
	s.live(s.once(s.inTurn(s.elect(false).failover)))
}

// haste deletes each kind's resources in the middle of their work, while the provider is dead.
func haste(w *world) {
	s := w.launch(w.anywhere())
	s.lag()
	rounds := s.rounds()
	doom := map[string]int{}
	for _, k := range s.kinds {
		doom[k.name] = s.dice.IntN(1 + len(rounds))
		// A target goes no sooner than its dependents, which it would wait for.
		doom[k.target] = max(doom[k.target], doom[k.name])
	}
	at := func(step int) volley {
		return func(k *kind) []*shot {
			if doom[k.name] != step {
				return nil
			}
			return []*shot{s.killAndDelete(k)}
		}
	}
	s.createAll(at(0))
	for i, round := range rounds {
		s.step(at(i+1), round.phase, s.changing(round))
	}
	s.deleteAll(peace)
	s.dismantle()
}

// restores loses the control plane's objects in the middle of each change. They come back from
// Git, which has no annotations and no published Secret. At last they come from an old backup.
func restores(w *world) {
	s := w.launch(w.anywhere())
	s.createAll(peace)
	old := s.backUp()
	for _, round := range s.rounds() {
		s.halfway(round)
		s.restore(&backup{})
	}
	s.restore(old)
	s.deleteAll(peace)
	s.dismantle()
}

// twoLeaders is what follows when a leader stalls past its lease, and wakes up. Associations
// are left out: two leaders can give one user two passwords, which docs/guarantees.md admits.
func twoLeaders(w *world) {
	s := w.launch(w.anywhere())
	s.provider.start()
	totals.count(splitBrain, nil, "")
	s.live(s.each(1, s.loseReply))
}

func swaps(w *world) {
	s := w.launch(other)
	s.createAll(peace)
	s.whileSwapped(s.changing(s.rounds()[0]))
	s.whileSwapped(s.delete)
	s.dismantle()
}

func rivals(w *world) {
	s := w.launch(w.anywhere())
	s.createAll(peace)
	s.rival(false, true)
	s.deleteAll(peace)
	s.dismantle()
}

func wipes(w *world) {
	s := w.launch(w.anywhere(), soonRevoked)
	s.createAll(peace)
	s.wipe(s.each(2, s.kill, s.loseReply))
	s.dismantle()
}
