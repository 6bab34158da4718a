package integration

import (
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestEditThatNeedsEscalateKeepsWhatWasGranted(t *testing.T) {
	t.Parallel()
	for _, credentialType := range []string{"User", "APIKey"} {
		t.Run(credentialType, func(t *testing.T) {
			e := searchWithOperators(allNamespaces(t))
			running := e.start(harness.Poll(fastPoll))
			_, server := e.logs(eck)
			use := e.grant(e.Namespace, "use", "searchclusters")
			tenant, consumer := e.consumerTenant()
			a := tenant.established("app", "credential: {type: "+credentialType+", "+consumerIndices+"}", consumer)
			granted := e.login(a)

			tenant.patch(a, `spec: {forProvider: {credential: {indices: [{patterns: ["$NS-consumer.*", "audit-*"], privileges: [read]}]}}}`)
			refused := harness.Invalid("may not escalate")
			e.Await(a, refused)
			e.Step(time.Hour, a)
			running.AwaitReconciles(3, "app")
			e.Await(a, refused, harness.Ready(), harness.Not(upToDate, ""))
			e.Check(harness.Diff("the Secret", granted, e.login(a)))
			e.awaitRead(granted, "$NS-consumer.x", http.StatusOK)

			// A new credential has the rights that were granted, and no more.
			revokeAndAwait(e.Env, a, "leak")
			e.Await(a, refused, harness.Ready())
			e.awaitRead(e.login(a), "$NS-consumer.x", http.StatusOK)
			e.awaitRead(e.login(a), "audit-1", http.StatusForbidden)

			e.Delete(use)
			e.Await(a, denied("may not use"))
			e.Step(time.Hour, a)
			e.awaitLeft(server, 0)
		})
	}
}

// renewKey gives the config another client of a subaccount.
func (e *btp) renewKey(account *smsim.Subaccount) {
	e.Helper()
	e.Edit(e.credentials, func() { e.credentials.StringData = e.login(account) })
}

func TestNewKeyEndsADeletion(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	i, b := e.bound()
	e.account.Set(func(c *smsim.Conditions) { c.Frozen = true })
	e.Delete(b)
	e.Await(b, harness.Waiting("to be deleted"))
	e.Delete(i)
	e.Await(i, harness.Waiting("the instance's bindings"))

	running.Stop()
	e.account.Remove(b.Status.AtProvider.ID)
	e.account.Remove(i.Status.AtProvider.ID)
	e.renewKey(e.subaccount())
	e.Start(harness.Poll(fastPoll))
	all := []resource.Managed{i, b}
	for _, mg := range all {
		e.Await(mg, harness.Invalid("belongs to account"))
	}
	e.renewKey(e.account)
	for _, mg := range all {
		skipWritesInFlight(e.Env, mg)
	}
}

func TestNewKeyEndsAFailingCreate(t *testing.T) {
	t.Parallel()
	cases := map[string]func(e *btp) (end func()){
		"Refused": func(e *btp) func() {
			return e.inject(sim.Fault{On: createInstance, Reply: smsim.Error(http.StatusServiceUnavailable, "ServiceUnavailable", "Not now.")})
		},
		"Unanswered": func(e *btp) func() {
			return e.inject(sim.Fault{On: createInstance, Reply: smsim.Error(http.StatusGatewayTimeout, "Timeout", "Not now.")})
		},
		"AcceptedAndFailed": func(e *btp) func() {
			e.account.Set(refusing("create", http.StatusBadRequest, "Not now."))
			return func() { e.account.Set(accepting) }
		},
	}
	for name, fail := range cases {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			end := fail(e)
			running := e.Start(harness.Poll(fastPoll))
			i := e.instance("db")
			e.Await(i, harness.Not(synced, "", "Not now"))

			running.Stop()
			end()
			for _, id := range e.ids(smsim.Instances) {
				e.account.Remove(id)
			}
			e.renewKey(e.account)
			e.Start(harness.Poll(fastPoll), func(o *provider.Options) { o.BrokerTimeout = time.Second })
			e.AwaitSettled(i)
			e.Check(harness.Diff("instances", []string{i.Status.AtProvider.ID}, e.ids(smsim.Instances)))
		})
	}
}

func TestObservedBindingIsNotTakenForOneThatLostItsMark(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	i := e.instance("db")
	e.AwaitSettled(i)
	foreign := e.account.Seed(smsim.Bindings, smsim.Object{Name: "foreign", InstanceID: i.Status.AtProvider.ID})
	b := e.binding("app", withAnnotation[*binding](meta.AnnotationKeyExternalName, foreign.ID), func(b *binding) { b.Spec.ManagementPolicies = policies("Observe") })
	e.AwaitSettled(b)

	e.Edit(b, func() {
		meta.RemoveAnnotations(b, meta.AnnotationKeyExternalName)
		b.Spec.ManagementPolicies = policies("*")
	})
	e.awaitRotation(b, foreign.ID)
	running.AwaitReconciles(2, "app")
	e.Delete(b)
	e.AwaitGone(b)
	e.Check(harness.Diff("bindings", []string{foreign.ID}, e.ids(smsim.Bindings)))
}
