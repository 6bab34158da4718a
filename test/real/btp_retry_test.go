//go:build real

package real_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

const (
	// retryWindow is long enough for a first retry, and for a dozen polls.
	retryWindow = 12 * time.Second
	// maxRetries is what delays of 1, 2 and 4 seconds would allow within it.
	maxRetries = 3
)

// checkBacksOff checks that a resource that has just failed says the same for a while,
// and sends few requests.
func (e *btp) checkBacksOff(mg resource.Managed, list client.ObjectList, pattern sim.Call) {
	e.Helper()
	describe := func(now resource.Managed) string {
		synced := now.GetCondition(xpv2.TypeSynced)
		return string(synced.Status) + ": " + synced.Message
	}
	first := describe(mg)
	messages, before := record(e, mg, list, describe), e.account.Wire.Count(pattern)
	time.Sleep(retryWindow)
	if retries := e.account.Wire.Count(pattern) - before; retries > maxRetries {
		e.Errorf("%d requests like %+v in %s, want at most %d", retries, pattern, retryWindow, maxRetries)
	}
	e.Check(harness.Diff("Synced", []string{first}, messages()))
}

// Service Manager answers each of these with a 502 whose text holds a new UUID.
func TestRefusedProvisionBacksOff(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusInternalServerError} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			e := newBTP(t)
			e.broker.Set(refusing(broker.Provision, status, noCapacity))
			e.Start(harness.Poll(time.Second))
			i := e.instance()
			e.Await(i, harness.Not(xpv2.TypeSynced, "", noCapacity))
			e.checkBacksOff(i, &btpv1alpha1.ServiceInstanceList{}, createInstance)

			e.broker.Set(accepting)
			e.AwaitSettled(i)
			e.awaitOnly([]string{i.Status.AtProvider.ID}, nil)
		})
	}
}

func TestRefusedBindBacksOff(t *testing.T) {
	e := newBTP(t)
	e.broker.Set(refusing(broker.Bind, http.StatusBadRequest, noCapacity))
	e.Start(harness.Poll(time.Second))
	i, b := e.instance(), e.binding("app")
	e.Await(b, harness.Not(xpv2.TypeSynced, "", noCapacity))
	e.checkBacksOff(b, &btpv1alpha1.ServiceBindingList{}, createBinding)

	e.broker.Set(accepting)
	e.awaitOnlyPublished(i, b)
}

// Service Manager answers 200, and never asks the broker.
func TestEditOfAnInstanceThatWasOnceSharedBacksOff(t *testing.T) {
	t.Parallel()
	for name, plan := range map[string]func(*instance){
		"ParametersCanBeRead":    onPlan("xsuaa", "application"),
		"ParametersCannotBeRead": onPlan("postgres", "small"),
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.Start(harness.Poll(time.Second))
			i := e.instance(plan, withParameters(`{"memory":32}`), sharing(true))
			e.AwaitSettled(i)
			e.Edit(i, func() { sharing(false)(i) })
			e.AwaitSettled(i)

			successes := e.recordSuccess(i)
			e.Edit(i, func() { withParameters(`{"memory":64}`)(i) })
			e.Await(i, harness.Ready(), harness.Not(xpv2.TypeSynced, "", "parameters"))
			e.checkBacksOff(i, &btpv1alpha1.ServiceInstanceList{}, updateInstance)
			e.Check(harness.Diff("reports of success", nil, successes()))
			e.Check(harness.Diff("parameters at the broker", `{"memory":32}`, string(e.running().Parameters)))
			e.deleteAll(i)
		})
	}
}

// After a broker's 500, Service Manager retries by itself. Each further DELETE would start another such loop.
func TestNoDeleteIsSentWhileOneIsScheduled(t *testing.T) {
	t.Parallel()
	const outage = "The broker is down"
	t.Run("Binding", func(t *testing.T) {
		e := newBTP(t)
		e.Start(harness.Poll(time.Second))
		i, b := e.bound()
		e.broker.Set(refusing(broker.Unbind, http.StatusInternalServerError, outage))
		e.Delete(b)
		e.Await(b, harness.Not(xpv2.TypeSynced, "", outage))
		time.Sleep(retryWindow)
		e.checkRequests(1, deleteBinding)

		e.broker.Set(accepting)
		e.Delete(i)
		e.awaitNothingLeft(b, i)
	})
	t.Run("Instance", func(t *testing.T) {
		e := newBTP(t)
		e.Start(harness.Poll(time.Second))
		i := e.instance()
		e.AwaitSettled(i)
		e.broker.Set(refusing(broker.Deprovision, http.StatusInternalServerError, outage))
		e.Delete(i)
		e.Await(i, harness.Not(xpv2.TypeSynced, "", outage))
		time.Sleep(retryWindow)
		e.checkRequests(1, deleteInstance)

		e.broker.Set(accepting)
		e.awaitNothingLeft(i)
	})
	t.Run("FailedCreate", func(t *testing.T) {
		e := newBTP(t)
		e.broker.Set(asynchronous)
		e.broker.Set(failing(broker.Provision))
		e.broker.Set(refusing(broker.Deprovision, http.StatusInternalServerError, outage))
		e.Start(harness.Poll(time.Second))
		i := e.instance()
		e.Await(i, harness.Not(xpv2.TypeSynced, "", noCapacity))
		e.Delete(i)
		time.Sleep(retryWindow)
		e.checkRequests(0, deleteInstance)

		e.broker.Set(accepting)
		e.awaitNothingLeft(i)
	})
}
