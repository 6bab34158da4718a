package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The provider forgets a create that got no answer after 15 s, unless it knows that it was slow.
const longerThanListsLag = 17 * time.Second

func TestSlowCreateIsSentOnceAndNeverOrphaned(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		collection string
		begin      func(e *btp) (resource.Managed, func())
	}{
		"Instance": {smsim.Instances, func(e *btp) (resource.Managed, func()) {
			release := e.account.HoldBroker("create", smsim.Instances)
			return e.instance("db"), release
		}},
		"Binding": {smsim.Bindings, func(e *btp) (resource.Managed, func()) {
			e.AwaitSettled(e.instance("db"))
			release := e.account.HoldBroker("create", smsim.Bindings)
			return e.binding("app"), release
		}},
		"Rotation": {smsim.Bindings, func(e *btp) (resource.Managed, func()) {
			_, b := e.bound()
			release := e.account.HoldBroker("create", smsim.Bindings)
			e.Annotate(b, v1alpha1.AnnotationRotate, "1")
			return b, release
		}},
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(synchronous)
			first := e.Start()
			mg, release := tc.begin(e)
			defer release()
			creates := len(e.ids(tc.collection)) + 1
			e.Eventually(func() string { return harness.Diff("creates", creates, e.account.BrokerCalls("create", tc.collection)) })

			first.Stop()
			e.Start()
			e.Await(mg, harness.Waiting("waiting for the broker to answer"))
			e.Delete(mg)
			time.Sleep(longerThanListsLag)
			e.Await(mg, harness.Waiting("waiting for the broker to answer"))
			release()
			e.AwaitGone(mg)
			e.awaitIDs(tc.collection)
			e.checkCalls(creates, sim.Call{Op: "Create", Scope: tc.collection})
		})
	}
}

func TestCreateThatAGatewayGivesUpOnIsSentOnce(t *testing.T) {
	e := newBTP(t)
	deliver := e.inject(sim.Fault{On: createInstance, Times: 1, Withhold: true})
	running := e.Start()
	i := e.instance("db")
	e.Await(i, harness.Not(synced, "", "--broker-timeout"))
	running.AwaitReconciles(2, "db")
	deliver()
	e.AwaitSettled(i)
	e.checkCalls(1, createInstance)
}

func TestCreateThatNeverArrivedIsSentAgainAfterTheTimeout(t *testing.T) {
	e := newBTP(t)
	e.inject(sim.Fault{On: createInstance, Times: 1, Reply: smsim.Error(http.StatusGatewayTimeout, "", "")})
	e.Start(func(o *provider.Options) { o.BrokerTimeout = 2 * time.Second })
	e.AwaitSettled(e.instance("db"))
	e.checkCalls(2, createInstance)
}

func TestNoDeleteIsSentWhileOneIsScheduled(t *testing.T) {
	t.Parallel()
	for _, collection := range []string{smsim.Instances, smsim.Bindings} {
		t.Run(collection, func(t *testing.T) {
			e := newBTP(t)
			running := e.Start()
			var mg resource.Managed = e.instance("db")
			if collection == smsim.Bindings {
				mg = e.binding("app")
			}
			e.AwaitSettled(mg)
			e.account.Set(refusing("delete", http.StatusInternalServerError, "The broker fell over."))
			e.Delete(mg)
			e.Await(mg, harness.Invalid("The broker fell over", "itself asking the broker"))

			// These reconciles outlast the first backoff of a new process.
			running.Stop()
			running = e.Start(harness.Poll(time.Second))
			running.AwaitReconciles(7, mg.GetName())
			e.account.Set(accepting)
			e.AwaitGone(mg)
			e.checkCalls(1, sim.Call{Op: "Delete"})
		})
	}
}

func TestWarningHasTheCorrelationID(t *testing.T) {
	e := newBTP(t)
	e.account.Set(refusing("create", http.StatusBadRequest, "Not now."))
	e.Start()
	i := e.instance("db")
	e.Await(i, harness.Invalid("Not now"))
	id := e.external(i.Status.AtProvider.ID).LastOperation.CorrelationID
	if message := i.GetCondition(synced).Message; id == "" || strings.Contains(message, id) {
		t.Errorf("the ID is %q, and must not make Synced differ from try to try: %s", id, message)
	}
	e.Eventually(func() string {
		named := slices.ContainsFunc(e.Events(), func(event corev1.Event) bool { return strings.Contains(event.Message, "correlation ID "+id) })
		return harness.Diff("an event has the ID", true, named)
	})
}

func TestFailedCreateIsKeptWithoutTheDeletePolicy(t *testing.T) {
	e := newBTP(t)
	e.account.Set(refusing("create", http.StatusBadRequest, "Not now."))
	e.Start()
	i := e.instance("db", func(i *instance) { i.Spec.ManagementPolicies = policies("Observe", "Create", "Update") })
	e.Await(i, harness.Invalid("Not now", "allow Create, Update and Delete"))
	e.checkCalls(0, sim.Call{Op: "Delete"})

	e.account.Set(accepting)
	e.Edit(i, func() { i.Spec.ManagementPolicies = policies("*") })
	e.AwaitSettled(i)
}
