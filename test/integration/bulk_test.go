package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestWritesOfOneProfile(t *testing.T) {
	e := newEKS(t)
	running := e.Start()
	p := e.settled("apps")
	var methods []string
	for _, write := range writesTo(running.Writes(), "/fargateprofiles/apps") {
		methods = append(methods, strings.Fields(write)[0])
	}
	// Before and after the create, with the subnets; then Creating, and Ready.
	e.Check(harness.Diff("writes", []string{"PATCH", "PATCH", "PUT", "PUT"}, methods))
	e.Check(harness.Diff("subnets", []string{"subnet-0a", "subnet-0b"}, p.Spec.ForProvider.Subnets))
}

func TestAssociationIsReadyInItsFirstStatus(t *testing.T) {
	e := newSearch(t)
	e.externalCluster(searchsim.Elasticsearch)
	a := e.associate("app", toExt+"credential: {"+ownIndices+"}")
	running := e.start()
	e.AwaitSettled(a)

	e.Eventually(func() string {
		return harness.Diff("a second reconcile has ended", true, running.Reconciles("app") >= 2)
	})
	e.Check(harness.Diff("status writes", 1, len(writesTo(running.Writes(), "/app/status"))))
	e.Check(harness.Diff("a search with its Secret", 200, e.try(e.login(a), http.MethodGet, "/"+e.Namespace+".orders/_search")))
}

func TestFirstStatusIsNotGreenBeforeAFailure(t *testing.T) {
	e := newSearch(t)
	e.externalCluster(searchsim.Elasticsearch)
	a := e.associate("app", toExt+"credential: {"+ownIndices+`}, rotation: {windows: [{cron: "0 9 * * *", duration: 1h, timeZone: Berlin}]}`)
	changes := e.Watch(&searchv1alpha1.AssociationList{}, client.InNamespace(e.Namespace))
	// The first event has the present state, so the watch misses no later one.
	e.Check(harness.Diff("the first event", watch.Added, (<-changes).Type))
	e.start()
	e.Await(a, harness.Invalid("unknown timeZone"), harness.Ready())

	for change := range changes {
		if seen, ok := change.Object.(*association); ok && seen.GetCondition(ready).Status == corev1.ConditionTrue {
			e.Check(harness.Diff("Synced in the first status that is Ready", corev1.ConditionFalse, seen.GetCondition(synced).Status))
			return
		}
	}
	t.Error("the watch ended before a status was Ready")
}

func TestEditDuringCreateIsKept(t *testing.T) {
	e := newEKS(t)
	e.Start()
	e.inject(sim.Fault{On: sim.Call{Op: opCreate}, Times: 1, Delay: 3 * time.Second})
	p := e.profile("apps")
	e.awaitCalls(1, sim.Call{Op: opCreate})
	e.Edit(p, func() {
		p.Spec.ForProvider.Subnets, p.Spec.ForProvider.Tags = []string{"subnet-0b", "subnet-0a"}, v1alpha1.AWSTags{"team": "a"}
	})

	e.AwaitSettled(p)
	e.Check(harness.Diff("subnets", []string{"subnet-0b", "subnet-0a"}, p.Spec.ForProvider.Subnets))
	e.Check(harness.Diff("tag", "a", e.tags("apps")["team"]))
	e.checkCalls(1, sim.Call{Op: opCreate})
}

func TestBulkDefersOnlyProgressStatus(t *testing.T) {
	e := newEKS(t)
	const bulk = 110
	freeze(e.demo, true)
	for i := range bulk {
		e.profile(fmt.Sprint("queued-", i))
	}
	e.addCluster("idle")
	early := e.profile("early", inCluster("idle"))
	broken := e.profile("broken", func(p *profile) { p.Spec.ProviderConfigReference.Name = "absent" })
	// A status is deferred for only so long, and a busy machine may need longer.
	resume := e.StopClock()
	running := e.Start()

	e.AwaitSettled(early)
	e.Await(broken, harness.Invalid("does not exist"))
	e.Check(harness.Diff("status writes of one that was quick", 1, len(writesTo(running.Writes(), "/early/status"))))
	resume()
	e.Eventually(func() string {
		list := &eksv1alpha1.FargateProfileList{}
		e.Must(e.Client.List(e.Context(), list, client.InNamespace(e.Namespace)))
		silent := slices.DeleteFunc(list.Items, func(p profile) bool { return len(p.Status.Conditions) > 0 })
		return harness.Diff("profiles that never say what they wait for", 0, len(silent))
	})
}
