package integration

import (
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// secondShard runs a provider for what inSecondShard labels. It revokes at once, so
// that the test fails if it takes a target for deleted.
func secondShard(o *provider.Options) {
	o.Selector += "-second"
	o.RevocationDelay, o.Poll, o.PollStateMetric = 0, time.Second, fastPoll
}

func inSecondShard[T metav1.Object](o T) { o.GetLabels()[harness.Label] += "-second" }

func TestSelectorFlag(t *testing.T) {
	e := newEKS(t)
	e.Start()
	elsewhere := e.profile("elsewhere", inSecondShard)
	e.settled("here")
	e.checkCalls(0, sim.Call{Name: "elsewhere"})
	e.Edit(elsewhere, func() { elsewhere.Labels[harness.Label] = e.Namespace })
	e.AwaitSettled(elsewhere)
}

func TestBindingInAnotherShardThanItsInstance(t *testing.T) {
	e := newBTP(t)
	first, second := e.Start(), e.Start(secondShard)
	db, app := e.bound(inSecondShard)
	mover := e.binding("mover")
	e.AwaitSettled(mover)
	id := e.published(mover)
	e.Check(harness.Diff("reconciles of the other shard's resources", 0, first.Reconciles("app")+second.Reconciles("db")+second.Reconciles("mover")))

	e.Edit(mover, func() { inSecondShard(mover) })
	second.AwaitReconciles(2, "mover")
	left := first.Reconciles("mover")
	e.Edit(mover, func() { mover.Spec.ForProvider.SecretKey = "all" })
	e.AwaitSettled(mover)
	e.Check(harness.Diff("reconciles of the shard that it left", left, first.Reconciles("mover")))
	e.Check(harness.Diff("its binding", id, mover.Status.AtProvider.ID))
	e.checkCalls(2, createBinding)
	e.Eventually(func() string {
		return harness.Diff("the second shard's gauges", []string{
			`{gvk="btp.appstack.crossplane.io/v1alpha1, Kind=ServiceBinding"} 2`,
			`{gvk="btp.appstack.crossplane.io/v1alpha1, Kind=ServiceInstance"} 0`,
		}, writesTo(second.Series("crossplane_managed_resource_exists"), "btp."))
	})

	e.Delete(db)
	e.Await(db, harness.Waiting("ServiceBinding "+e.Namespace+"/app"))
	e.Delete(app)
	e.Delete(mover)
	e.AwaitGone(db)
	e.awaitIDs(smsim.Bindings)
}

func TestAssociationInAnotherShardThanItsCluster(t *testing.T) {
	e := newSearch(t)
	first, second := e.start(), e.start(secondShard)
	cluster, _ := e.logs(eck)
	app := e.established("app", "credential: {"+ownIndices+"}", inSecondShard)
	issued := e.login(app)
	second.AwaitReconciles(2, "app")
	e.Check(harness.Diff("the Secret", issued, e.login(app)))
	e.awaitRead(issued, e.Namespace+".orders", http.StatusOK)
	e.Check(harness.Diff("reconciles of the other shard's resources", 0, first.Reconciles("app")+second.Reconciles("logs")))

	e.Delete(cluster)
	e.Await(cluster, harness.Waiting("app"))
	e.Delete(app)
	e.AwaitGone(cluster)
}
