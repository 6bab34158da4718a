//go:build real

package real_test

import (
	"encoding/json"
	"testing"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

func TestLifecycle(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		i, b := e.bound(withParameters(`{"memory":32}`), func(i *instance) {
			i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}, "env": {"prod"}}
		})
		id := i.Status.AtProvider.ID
		e.awaitOnlyPublished(i, b)
		e.checkRunning("postgres-small", `{"memory":32}`)
		e.checkSecret(b, "db", "small")
		e.Check(harness.Diff("subaccount", e.account.ID, i.Status.AtProvider.SubaccountID))

		e.Edit(i, func() {
			withParameters(`{"memory":64}`)(i)
			p := &i.Spec.ForProvider
			p.Name, p.ServicePlanName, p.Labels = "renamed", "large", btpv1alpha1.Labels{"team": {"b"}}
		})
		e.AwaitSettled(i)
		e.checkRunning("postgres-large", `{"memory":64}`)
		stored := e.storedInstance(id)
		e.Check(harness.Diff("name", "renamed", stored.Name))
		e.Check(harness.Diff("label team", []string{"b"}, stored.Labels["team"]))
		e.Check(harness.Diff("label env", nil, stored.Labels["env"]))
		e.awaitPublishedPlan(b, "large")

		old := e.published(b)["clientid"]
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.awaitRotation(i, b, old)
		e.checkSecret(b, "renamed", "large")

		e.deleteAll(i, b)
		e.checkBrokerCalls(1, broker.Provision)
		e.checkBrokerCalls(2, broker.Bind)
	})
}

// checkRunning checks the plan and the parameters that the broker runs.
func (e *btp) checkRunning(plan, parameters string) {
	e.Helper()
	running := e.running()
	e.Check(harness.Diff("plan at the broker", plan, running.PlanID))
	e.Check(harness.Diff("parameters at the broker", parameters, string(running.Parameters)))
}

func (e *btp) awaitPublishedPlan(b *binding, plan string) {
	e.Helper()
	e.Eventually(func() string { return harness.Diff("plan in the Secret", plan, e.published(b)["plan"]) })
}

// checkSecret checks that b's Secret holds the credentials of the broker's only binding, to a postgres.
func (e *btp) checkSecret(b *binding, instanceName, plan string) {
	e.Helper()
	issued := e.broker.Bindings()[0]
	want := map[string]string{
		"instance_guid": issued.InstanceID, "instance_name": instanceName,
		"label": "postgres", "type": "postgres", "plan": plan, "tags": `["sql"]`,
	}
	e.Must(json.Unmarshal(issued.Credentials, &want))
	got := e.published(b)
	delete(got, ".metadata")
	e.Check(harness.Diff("Secret", want, got))
}
