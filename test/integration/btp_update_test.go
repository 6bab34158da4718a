package integration

import (
	"net/http"
	"testing"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestFailedUpdateNeverCounts(t *testing.T) {
	t.Parallel()
	for field, edit := range map[string]func(*instance){
		"plan":   func(i *instance) { i.Spec.ForProvider.ServicePlanName = "large" },
		"name":   func(i *instance) { i.Spec.ForProvider.Name = "renamed" },
		"labels": func(i *instance) { i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} },
	} {
		t.Run(field, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(storingEarly)
			first := e.Start(harness.Poll(fastPoll))
			i, b := e.bound(func(b *binding) { b.Spec.ForProvider.RebindOnInstanceUpdate = true })
			original, secret := *i.Spec.ForProvider.DeepCopy(), e.secretOf(b)

			e.account.Set(refusing("update", http.StatusBadRequest, "Not for you."))
			e.Edit(i, func() { edit(i) })
			failure := []harness.Want{harness.Ready(), harness.Invalid("Not for you"), harness.Not(upToDate, "", field)}
			e.Await(i, failure...)
			first.Stop()
			e.Start(harness.Poll(fastPoll)).AwaitReconciles(3, "db", "app")
			e.Await(i, failure...)
			e.Check(harness.Diff("plan and name", []string{"small", "db"}, []string{i.Status.AtProvider.ServicePlanName, i.Status.AtProvider.Name}))

			// Reverting the edit clears the failure, though the broker still refuses updates.
			e.Edit(i, func() { i.Spec.ForProvider = original })
			e.AwaitSettled(i)
			e.Check(harness.Diff("Service Manager's plan", "postgres-small", e.external(i.Status.AtProvider.ID).PlanID))
			e.Check(harness.Diff("the Secret's version", secret.ResourceVersion, e.secretOf(b).ResourceVersion))
		})
	}
}

func TestFailedPlanChangeSurvivesLossOfAnnotations(t *testing.T) {
	e := newBTP(t)
	e.account.Set(storingEarly)
	first := e.Start()
	i, b := e.bound()
	e.account.Set(refusing("update", http.StatusBadRequest, "Not now."))
	e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
	e.Await(i, harness.Invalid("Not now"))

	first.Stop()
	i = e.restore(i, nil)
	e.Start()
	e.Await(i, harness.Invalid("Not now"), harness.Not(upToDate, "", "want large, have small"))
	e.Check(harness.Diff("the plan in the Secret", "small", string(e.secretOf(b).Data["plan"])))

	e.account.Set(accepting)
	e.AwaitSettled(i)
	e.Check(harness.Diff("the broker's plan", "postgres-large", e.external(i.Status.AtProvider.ID).BrokerPlanID))
	e.Eventually(func() string {
		return harness.Diff("the plan in the Secret", "large", string(e.secretOf(b).Data["plan"]))
	})
}

func TestReferenceInstanceIsRenamed(t *testing.T) {
	e := newBTP(t)
	e.account.Set(func(c *smsim.Conditions) { c.Offerings[1].Plans = append(c.Offerings[1].Plans, smsim.ReferencePlan) })
	shared := e.account.Seed(smsim.Instances, smsim.Object{Name: "shared", PlanID: "xsuaa-application", Shared: new(true)})
	e.Start()
	i := e.instance("auth", xsuaa, parameters(`{"referenced_instance_id":"`+shared.ID+`"}`), func(i *instance) {
		i.Spec.ForProvider.ServicePlanName = smsim.ReferencePlan
	})
	e.AwaitSettled(i)
	e.Edit(i, func() { i.Spec.ForProvider.Name = "renamed" })
	e.AwaitSettled(i)
	e.Check(harness.Diff("name", "renamed", e.external(i.Status.AtProvider.ID).Name))
}

func TestNumberThatWouldBeRoundedIsRefused(t *testing.T) {
	e := newBTP(t)
	e.Start()
	const document = `{"limits":[{"big":9007199254740993}]}`
	refusal := harness.Invalid(`"limits"`, "write it as a string")
	e.Await(e.instance("new", parameters(document)), refusal)
	i := e.instance("db")
	e.AwaitSettled(i)
	e.Await(e.binding("app", func(b *binding) { b.Spec.ForProvider.Parameters = raw(document) }), refusal)
	e.Edit(i, func() { parameters(document)(i) })
	e.Await(i, refusal)
	e.checkCalls(1, sim.Call{Op: "Create"})
	e.checkCalls(0, updateInstance)
}
