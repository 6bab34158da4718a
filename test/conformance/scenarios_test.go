package conformance

import (
	"time"
)

// A scenario is a script for one environment.
type scenario struct {
	name  string
	run   func(*environment)
	times int
	kinds []*kind
}

// shortSchedule has every fault, in as few lifecycles as possible. Its scenarios share a pair of
// clusters, which has room for one mesh.
var shortSchedule = []scenario{
	{"Crashes", shortCrashes, 1, kinds},
	{"Disasters", shortDisasters, 1, without(controlPlane)},
}

// longSchedule has the slow scenarios first, so that all finish at about the same time.
var longSchedule = []scenario{
	{"Failovers", failovers, 1, kinds},
	{"LongHangs", longHangs, 1, kinds},
	{"LaggingLists", laggingLists, 1, kinds},
	{"Kills", kills, 3, kinds},
	{"BadNetwork", badNetwork, 1, kinds},
	{"APIRestarts", apiRestarts, 1, kinds},
	{"Haste", deletesDuringWork, 2, kinds},
	{"Restores", restores, 1, kinds},
	{"TwoLeaders", twoLeaders, 1, without(association)},
	{"Swaps", swaps, 1, kinds},
	{"Rivals", secondInstallations, 1, kinds},
	{"Wipes", namespaceDeletions, 2, kinds},
}

// startStack starts the first installation, and returns its stack.
func (env *environment) startStack(home account, flags ...string) *stack {
	s := env.newInstallation(firstOwner, home, flags...).newStack()
	s.provider.start()
	return s
}

// anyCluster picks the cluster of an installation: that of the workloads, or the other one.
func (env *environment) anyCluster() account { return pick(env.random, own, other) }

func shortCrashes(env *environment) {
	s := env.startStack(own, shortRevocationDelay)
	s.lag()
	s.createAll(s.each(1, s.kill))
	s.changeAll(s.each(1, s.kill, s.loseReply))
	s.deleteNamespaces(s.each(1, s.kill))
	s.tearDown()
}

func shortDisasters(env *environment) {
	s := env.startStack(other, "--leader-election")
	election := s.elect(true)
	s.createAll(s.inTurn(s.failCalls, s.throttle, s.hang(time.Second), s.loseReply, election.failover))
	old := s.backUp()
	rounds := s.rounds()
	s.whileSwapped(s.changing(rounds[0]))
	s.runSecondInstallation(true)
	election.end()
	s.restore(old)
	s.step(s.once(s.inTurn(s.restartAPIServer)), always(deletion), s.delete)
	s.tearDown()
}

func kills(env *environment) {
	s := env.startStack(env.anyCluster())
	s.runLifecycle(s.each(4, s.kill))
}

func badNetwork(env *environment) {
	s := env.startStack(env.anyCluster())
	s.runLifecycle(s.each(4, s.loseReply, s.loseReply, s.failCalls, s.failCalls, s.throttle, s.hang(time.Second)))
}

// longHangs outlast the provider's timeout for a read.
func longHangs(env *environment) {
	s := env.startStack(env.anyCluster())
	s.runLifecycle(s.once(s.inTurn(s.hang(17 * time.Second))))
}

func laggingLists(env *environment) {
	s := env.startStack(env.anyCluster())
	s.lag()
	s.runLifecycle(s.each(2, s.kill, s.loseReply))
}

func apiRestarts(env *environment) {
	s := env.startStack(env.anyCluster())
	s.runLifecycle(s.once(s.inTurn(s.restartAPIServer)))
}

func failovers(env *environment) {
	s := env.startStack(env.anyCluster(), "--leader-election")
	s.runLifecycle(s.once(s.inTurn(s.elect(false).failover)))
}

// deletesDuringWork kills the provider during a write, and deletes that kind's resources while it is down.
func deletesDuringWork(env *environment) {
	s := env.startStack(env.anyCluster())
	s.lag()
	rounds := s.rounds()
	deleteAt := map[string]int{}
	for _, k := range s.kinds {
		deleteAt[k.name] = s.random.IntN(1 + len(rounds))
		// A target goes no sooner than its dependents, which it would wait for.
		deleteAt[k.target] = max(deleteAt[k.target], deleteAt[k.name])
	}
	at := func(step int) faultPlan {
		return func(k *kind) []*injection {
			if deleteAt[k.name] != step {
				return nil
			}
			return []*injection{s.killAndDelete(k)}
		}
	}
	s.createAll(at(0))
	for i, round := range rounds {
		s.step(at(i+1), round.phase, s.changing(round))
	}
	s.deleteAll(noFaults)
	s.tearDown()
}

// restores erases the installation's objects in the middle of each change. They come back from Git,
// which has no annotations and no published Secret. The last restore is from an old backup.
func restores(env *environment) {
	s := env.startStack(env.anyCluster())
	s.createAll(noFaults)
	old := s.backUp()
	for _, round := range s.rounds() {
		s.startRound(round)
		s.restore(&backup{})
	}
	s.restore(old)
	s.deleteAll(noFaults)
	s.tearDown()
}

// twoLeaders is what follows when a leader stalls past its lease, and wakes up. Associations
// are left out: two leaders can give one user two passwords, which docs/guarantees.md admits.
func twoLeaders(env *environment) {
	s := env.startStack(env.anyCluster())
	s.provider.start()
	totals.count(splitBrain, nil, "")
	s.runLifecycle(s.each(1, s.loseReply))
}

func swaps(env *environment) {
	s := env.startStack(other)
	s.createAll(noFaults)
	s.whileSwapped(s.changing(s.rounds()[0]))
	s.whileSwapped(s.delete)
	s.tearDown()
}

func secondInstallations(env *environment) {
	s := env.startStack(env.anyCluster())
	s.createAll(noFaults)
	s.runSecondInstallation(false, true)
	s.deleteAll(noFaults)
	s.tearDown()
}

func namespaceDeletions(env *environment) {
	s := env.startStack(env.anyCluster(), shortRevocationDelay)
	s.createAll(noFaults)
	s.deleteNamespaces(s.each(2, s.kill, s.loseReply))
	s.tearDown()
}
