package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// skipEventRefresh makes the event of each lasting failure due for its refresh, which a slow test would
// otherwise count as a write at rest. The next refresh is then at least a minute away.
func skipEventRefresh(e *harness.Env) { e.Step(2 * time.Minute) }

func TestManyProfilesAtRestGoByTheirClustersList(t *testing.T) {
	e := newEKS(t)
	// The others count towards the config's profiles. They wait in one queue, and are rarely polled.
	busy := e.addCluster("busy")
	freeze(busy, true)
	for i := range 100 {
		e.profile(fmt.Sprint("other-", i), annotated(meta.AnnotationKeyPollInterval, "1000h"), inCluster("busy"))
	}
	usual := e.profile("usual")
	ownPoll := e.profile("own-poll", annotated(meta.AnnotationKeyPollInterval, "1s"))
	running := e.Start(harness.Poll(fastPoll))
	e.AwaitSettled(usual, ownPoll)

	describes := func(name string) int { return e.aws.Count(sim.Call{Op: opDescribe, Name: name}) }
	describesIn := func(reconciles int, name string) int {
		before := describes(name)
		running.AwaitReconciles(reconciles, name)
		return describes(name) - before
	}
	e.Eventually(func() string { return harness.Diff("describes in 5 polls", 0, describesIn(5, "usual")) })
	// The first of them may have had its describe already.
	e.Check(harness.Diff("describes in 11 polls", 1, min(1, describesIn(11, "usual"))))
	e.Check(harness.Diff("describes in 3 polls at its own interval", 2, min(2, describesIn(3, "own-poll"))))
	for range 2 {
		before := describes("usual")
		e.reconcileNow(usual)
		e.Check(harness.Diff("describes for a request", 1, min(1, describes("usual")-before)))
	}

	e.demo.Edit("usual", func(p *awssim.Profile) { delete(p.Tags, ownerTag) })
	e.Eventually(func() string { return harness.Diff("mark", e.mark("usual"), e.tags("usual")[ownerTag]) })
	e.demo.Remove("usual")
	e.awaitCalls(2, sim.Call{Op: opCreate, Name: "usual"})
	e.AwaitSettled(usual)
}

func TestTenantGetsNoCredentialOnASharedGrant(t *testing.T) {
	e := btpIn(allNamespaces(t))
	// Nothing is polled, and a grant may be shared for half an hour.
	e.Start(revokingAfter(time.Hour))
	use := e.grant(e.consumerAccount("default"))
	tenant, consumer := e.consumerTenant()
	db, app := e.instance("db"), tenant.binding("app", consumer)
	e.AwaitSettled(db, app)
	e.AwaitSettled(tenant.binding("neighbour", consumer))

	e.Delete(use)
	// This reaches the bindings through a watch, so neither counts as edited.
	cutOff(e.Env, db, v1alpha1.AnnotationRevokeBefore)
	e.Await(app, denied())
	e.checkCalls(2, sim.Call{Op: "Create", Scope: smsim.Bindings})
}

func TestRevocationsInBulkEndWithNewBindings(t *testing.T) {
	e := newBTP(t)
	e.Start()
	db := e.instance("db")
	var all []*binding
	// Beyond 20 at once, revocations go first.
	for i := range 30 {
		all = append(all, e.binding(fmt.Sprint("app-", i)))
	}
	var old []string
	var secrets []types.UID
	for _, b := range all {
		e.AwaitSettled(b)
		old = append(old, e.published(b))
		secrets = append(secrets, e.secretOf(b).UID)
	}

	cutOff(e.Env, db, v1alpha1.AnnotationRevokeBefore)
	for i, b := range all {
		e.awaitRotation(b, old[i])
		e.AwaitSettled(b)
		e.Check(harness.Diff("the UID of Secret "+b.Name, secrets[i], e.secretOf(b).UID))
	}
	e.checkCalls(len(all), sim.Call{Op: "Delete", Scope: smsim.Bindings})
	e.checkCalls(2*len(all), sim.Call{Op: "Create", Scope: smsim.Bindings})
}
