package conformance

import (
	"time"
)

// A scenario is a script for one environment.
type scenario struct {
	name string
	run  func(*environment)
	// times is how often it runs, if that is more than once.
	times    int
	kinds    []*kind
	features []feature
	// realCharts asks for Istio's own, which cost each start of the provider a second more than the stand-in.
	realCharts bool
}

// shortSchedule has every fault, in as few lifecycles as possible. Its scenarios share a pair of
// clusters, which has room for one mesh.
var shortSchedule = []scenario{
	{name: "Crashes", run: shortCrashes, kinds: kinds, features: []feature{meshRevisions}},
	{name: "Disasters", run: shortDisasters, kinds: without(controlPlane)},
	{name: "Oddities", run: shortOddities, kinds: without(controlPlane), features: moreSamples},
	{name: "Leaks", run: shortLeaks, kinds: []*kind{serviceInstance, serviceBinding}},
	{name: "Rollouts", run: shortRollouts, kinds: []*kind{serviceInstance, serviceBinding}, features: []feature{restartedPods}},
}

// credentialKinds are the kinds that hold a credential, and their targets.
var credentialKinds = []*kind{serviceInstance, serviceBinding, searchCluster, association}

// longSchedule has the slow scenarios first, so that all finish at about the same time.
var longSchedule = []scenario{
	{name: "Churn", run: churn(210, 0.7), times: 2, kinds: without(controlPlane)},
	{name: "WideChurn", run: churn(120, 0.4), kinds: without(controlPlane), features: moreSamples},
	{name: "RolloutChurn", run: rolloutChurn, times: 2, kinds: credentialKinds, features: []feature{restartedPods}},
	{name: "Rollouts", run: rollouts, kinds: credentialKinds, features: []feature{restartedPods}},
	{name: "Kills", run: kills, kinds: kinds, realCharts: true},
	{name: "Failovers", run: failovers, kinds: kinds},
	{name: "LongHangs", run: longHangs, kinds: kinds},
	{name: "MeshChurn", run: churn(60, 0.4), kinds: []*kind{controlPlane}, features: []feature{meshRevisions}},
	{name: "Gateways", run: gateways, kinds: kinds, features: moreSamples},
	{name: "Revocations", run: revocations, kinds: without(controlPlane), features: moreSamples},
	{name: "Tampering", run: tampering, kinds: kinds, features: moreSamples},
	{name: "LaggingLists", run: laggingLists, kinds: kinds},
	{name: "BadNetwork", run: badNetwork, kinds: kinds},
	{name: "APIRestarts", run: apiRestarts, kinds: kinds},
	{name: "Haste", run: deletesDuringWork, kinds: kinds},
	{name: "Restores", run: restores, kinds: kinds},
	{name: "GitRestores", run: gitRestores, kinds: kinds, features: moreSamples},
	{name: "TwoLeaders", run: twoLeaders, kinds: kinds},
	{name: "Swaps", run: swaps, kinds: kinds},
	{name: "Rivals", run: secondInstallations, kinds: kinds},
	{name: "Health", run: health, kinds: kinds},
	{name: "Wipes", run: namespaceDeletions, kinds: kinds},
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
	s := env.startStack(own, shortRevocationDelay, shortWait)
	s.lag()
	s.createAll(s.each(1, s.kill))
	s.goThroughStates()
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

func shortOddities(env *environment) {
	s := env.startStack(other)
	s.restoreAtWrite(always(create), s.create)
	first := s.rounds()[0]
	s.step(together(s.inTurn(s.answerNotFound, s.answerOK), s.inTurn(omitFirstField)), first.phase, s.changing(first))
	s.rotateOnSchedule(1, noFaults)
	s.step(together(s.inTurn(s.strip), s.inTurn(s.swallowDelete)), always(deletion), s.delete)
	s.tearDown()
}

func shortLeaks(env *environment) {
	s := env.startStack(own)
	s.createAll(noFaults)
	s.restoreEarlierRevoke(together(s.inTurn(s.swallowDelete), s.inTurn(s.hide(2*time.Second))))
	s.step(noFaults, always(deletion), s.delete)
	s.tearDown()
}

func shortRollouts(env *environment) {
	s := env.startStack(own)
	s.createAll(noFaults)
	s.rotateByCutoff(s.inTurn(s.killAtRestart))
	s.revokeByCutoff(noFaults)
	s.step(noFaults, always(deletion), s.delete)
	s.tearDown()
}

// rolloutChurn switches the Secrets of applications in each way, under kills.
func rolloutChurn(env *environment) {
	s := env.startStack(env.anyCluster(), shortBrokerTimeout)
	plan := together(s.shareOfWrites(0.2, s.kill), s.inTurn(s.killAtRestart))
	s.createAll(s.each(1, s.kill))
	s.changeAll(plan)
	s.rotateByCutoff(plan)
	s.revokeByCutoff(plan)
	s.deleteAll(noFaults)
	s.tearDown()
}

// rollouts also switches the Secrets again before the pods have the last credential.
func rollouts(env *environment) {
	s := env.startStack(env.anyCluster(), shortBrokerTimeout)
	plan := together(s.each(2, s.kill, s.loseReply, s.failCalls), s.inTurn(s.killAtRestart))
	s.createAll(noFaults)
	s.rotateDuringRollout(plan)
	s.rotateOnSchedule(2, plan)
	s.revokeBoth(plan)
	s.deleteAll(noFaults)
	s.tearDown()
}

// shortBrokerTimeout suits kills. Only a late write is under way when the provider starts again,
// so a lost create need not be awaited for long.
var shortBrokerTimeout = "--broker-timeout=" + (2*lateBy + time.Second).String()

// churn kills the provider at a share of its writes, and goes on changing the stack until it has
// done so about n times. It spreads the cost of one environment, and of each wait, over many kills.
func churn(n int64, share float64) func(*environment) {
	return func(env *environment) {
		s := env.startStack(env.anyCluster(), shortBrokerTimeout)
		plan := s.shareOfWrites(share, s.kill)
		s.createAll(plan)
		// The deletion takes about as many kills as the creation.
		beforeDeletion := n - s.proxy.injected.Load()
		wantsMore := func() bool { return s.proxy.injected.Load() < beforeDeletion }
		s.goThroughPass(plan, func() bool { return true })
		for wantsMore() {
			s.goThroughPass(plan, wantsMore)
		}
		s.deleteAll(plan)
		s.tearDown()
	}
}

// goThroughPass makes each change and then revokes the credentials, for as long as goOn holds.
func (s *stack) goThroughPass(plan faultPlan, goOn func() bool) {
	s.t.Helper()
	for _, round := range s.rounds() {
		if goOn() {
			s.step(plan, round.phase, s.changing(round))
		}
	}
	if goOn() && len(s.credentials()) > 0 {
		s.revokePublished(plan)
	}
}

// gateways answer in the external systems' place, or damage their replies. The provider runs in the
// other cluster, so that the workloads' API server is one of those systems.
func gateways(env *environment) {
	s := env.startStack(other)
	plan := together(s.each(4, s.answerNotFound, s.answerOK, s.omitField), s.each(1, s.swallowDelete))
	s.createAll(plan)
	s.changeAll(plan)
	s.rotateOnSchedule(1, plan)
	s.deleteAll(together(plan, s.inTurn(s.swallowDelete)))
	s.tearDown()
}

func revocations(env *environment) {
	s := env.startStack(other)
	s.createAll(noFaults)
	s.revokeBoth(together(s.inTurn(s.swallowDelete), s.each(2, s.swallowDelete, s.answerNotFound, s.answerOK)))
	s.rotateOnSchedule(2, s.each(2, s.kill, s.loseReply))
	s.restoreEarlierRevoke(together(s.inTurn(s.hide(longestHiding)), s.each(2, s.hide(longestHiding), s.kill)))
	s.deleteAll(noFaults)
	s.tearDown()
}

// tampering strips objects' marks and hides objects from lists: at rest, in each change, and in the deletion.
func tampering(env *environment) {
	s := env.startStack(env.anyCluster())
	s.createAll(noFaults)
	plan := together(s.inTurn(s.strip), s.each(2, s.strip, s.hide(longestHiding), s.kill))
	s.atRest(s.inTurn(s.strip))
	s.changeAll(plan)
	s.deleteAll(plan)
	s.tearDown()
}

func kills(env *environment) {
	s := env.startStack(env.anyCluster())
	s.runLifecycle(s.each(4, s.kill))
}

func health(env *environment) {
	s := env.startStack(env.anyCluster(), shortWait)
	s.createAll(noFaults)
	s.goThroughStates()
	s.deleteAll(noFaults)
	s.tearDown()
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

// gitRestores brings the stack back from Git at a random write of its creation, and of each change.
func gitRestores(env *environment) {
	s := env.startStack(env.anyCluster())
	s.restoreAtWrite(always(create), s.create)
	for _, round := range s.rounds() {
		s.restoreAtWrite(round.phase, s.changing(round))
	}
	s.deleteAll(noFaults)
	s.tearDown()
}

// twoLeaders is what follows when a leader stalls past its lease, and wakes up.
func twoLeaders(env *environment) {
	s := env.startStack(env.anyCluster())
	s.provider.start()
	totals.count(splitBrain, nil, "")
	plan := s.each(1, s.loseReply)
	s.createAll(plan)
	s.changeAll(plan)
	// The two race for each new credential, and few of those races are close.
	for range 6 {
		s.rotateAll(s.each(2, s.loseReply))
	}
	s.deleteAll(plan)
	s.tearDown()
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
